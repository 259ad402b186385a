//! Numbers with a unit.
//!
//! The tables are ours because scripts rely on them: `k` is 1,024 while `kB` is 1,000, a year has 365 days, and
//! `1e9ns` is a time.

use chrono::TimeDelta;

type Units = [(&'static str, f64)];

const KI: f64 = 1024.0;
pub(super) const BYTES: &Units = &[
    ("", 1.0),
    ("B", 1.0),
    ("k", KI),
    ("KiB", KI),
    ("kB", 1e3),
    ("M", KI * KI),
    ("MiB", KI * KI),
    ("MB", 1e6),
    ("G", KI * KI * KI),
    ("GiB", KI * KI * KI),
    ("GB", 1e9),
    ("T", KI * KI * KI * KI),
    ("TiB", KI * KI * KI * KI),
    ("TB", 1e12),
];
/// The micro sign and the Greek mu look alike, and keyboards give either.
const NANOSECONDS: &Units = &[
    ("ns", 1.0),
    ("us", 1e3),
    ("\u{b5}s", 1e3),
    ("\u{3bc}s", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
    ("min", 6e10),
    ("h", 3.6e12),
];
const DAY_MS: f64 = 8.64e7;
const MILLISECONDS: &Units = &[
    ("ms", 1.0),
    ("s", 1e3),
    ("m", 6e4),
    ("min", 6e4),
    ("h", 3.6e6),
    ("d", DAY_MS),
    ("w", 7.0 * DAY_MS),
    ("mo", 30.0 * DAY_MS),
    ("y", 365.0 * DAY_MS),
];

pub fn nanoseconds(text: &str) -> Result<i64, String> {
    Amount::split(text).in_units(NANOSECONDS, "250ns, 40ms or 1.5s")
}

/// A time that is not zero.
pub fn length(text: &str) -> Result<i64, String> {
    match nanoseconds(text)? {
        0 => Err("must be at least 1ns".to_owned()),
        ns => Ok(ns),
    }
}

pub fn age(text: &str) -> Result<TimeDelta, String> {
    let amount = Amount::split(text);
    if amount.unit == "M" {
        return Err("M is ambiguous: write `mo` for months of 30 days, or `min` for minutes".to_owned());
    }
    let milliseconds = amount.in_units(MILLISECONDS, "30s, 12h or 90d")?;
    TimeDelta::try_milliseconds(milliseconds).ok_or_else(|| "too large".to_owned())
}

pub fn bytes(text: &str) -> Result<u64, String> {
    Amount::split(text).in_units(BYTES, "32768, 32k or 2GB").map(|bytes| bytes as u64)
}

pub fn positive(text: &str) -> Result<f64, String> {
    match text.trim().parse::<f64>() {
        Ok(number) if number.is_finite() && number > 0.0 => Ok(number),
        _ => Err("expected a number above 0".to_owned()),
    }
}

pub(super) struct Amount<'a> {
    pub number: &'a str,
    pub unit: &'a str,
}

impl<'a> Amount<'a> {
    pub fn split(text: &'a str) -> Self {
        let text = text.trim();
        let number = text.trim_end_matches(char::is_alphabetic);
        Self { number: number.trim(), unit: &text[number.len()..] }
    }

    /// In the unit whose factor is 1. Letter case means nothing, and zero needs no unit.
    pub fn in_units(&self, units: &Units, examples: &str) -> Result<i64, String> {
        let expected = || format!("expected a number with a unit, as in {examples}");
        let number: f64 = self.number.parse().map_err(|_| expected())?;
        if number < 0.0 {
            return Err(expected());
        }
        if number == 0.0 && self.unit.is_empty() {
            return Ok(0);
        }
        let (_, factor) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(self.unit)).ok_or_else(expected)?;
        let scaled = match self.number.parse::<i64>() {
            // Whole numbers stay exact beyond the 53 bits of a float.
            Ok(whole) => whole.checked_mul(*factor as i64),
            Err(_) => (number * factor < 9e18).then(|| (number * factor).round() as i64),
        };
        scaled.ok_or_else(|| "too large".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("250ns", 250)]
    #[case(" 40 MS ", 40_000_000)]
    #[case("1.5s", 1_500_000_000)]
    #[case("1e3\u{3bc}s", 1_000_000)]
    #[case("0", 0)]
    #[case("9007199254740993ns", (1 << 53) + 1)]
    fn times_scale(#[case] text: &str, #[case] ns: i64) {
        assert_eq!(nanoseconds(text), Ok(ns));
    }

    #[rstest]
    fn bare_negative_and_huge_times_are_refused(#[values("5", "-1ms", "1e30s", "ms", "NaNs", "inf s")] text: &str) {
        assert!(nanoseconds(text).is_err());
    }

    #[test]
    fn a_bare_prefix_is_binary() {
        assert_eq!(["32k", "32kB", "2GB", "7"].map(|text| bytes(text).unwrap()), [32_768, 32_000, 2_000_000_000, 7]);
    }
}
