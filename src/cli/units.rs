//! Values with units, checked before anything is opened.

use chrono::{DateTime, NaiveDate, NaiveDateTime, TimeDelta, Utc};

/// A decimal number and what follows it.
fn amount(text: &str) -> Result<(f64, &str), String> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(|c: char| c.is_alphabetic() || c == '/').len());
    let number = number.trim().parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
    Ok((number.ok_or("expected a number that is not negative")?, unit))
}

fn scaled(text: &str, units: &[(&str, f64)], example: &str) -> Result<i64, String> {
    let complaint = || format!("expected a number with a unit, as in {example}");
    let (number, unit) = amount(text).map_err(|_| complaint())?;
    let factor = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)).map(|(_, factor)| *factor);
    let factor = factor.or((number == 0.0 && unit.is_empty()).then_some(1.0)).ok_or_else(complaint)?;
    // Whole numbers stay exact beyond the 53 bits of a float.
    let whole = text
        .trim()
        .trim_end_matches(unit)
        .trim()
        .parse::<i64>()
        .ok()
        .and_then(|whole| whole.checked_mul(factor as i64));
    whole
        .or(Some(number * factor).filter(|value| *value < 9e18).map(|value| value.round() as i64))
        .ok_or_else(|| "too large".to_owned())
}

pub fn nanoseconds(text: &str) -> Result<i64, String> {
    scaled(
        text,
        &[("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("ms", 1e6), ("s", 1e9), ("min", 6e10), ("h", 3.6e12)],
        "250ns, 40ms or 1.5s",
    )
}

pub fn length(text: &str) -> Result<i64, String> {
    Some(nanoseconds(text)?).filter(|ns| *ns > 0).ok_or_else(|| "must be at least 1ns".to_owned())
}

pub fn age(text: &str) -> Result<TimeDelta, String> {
    if amount(text).is_ok_and(|(_, unit)| unit == "M") {
        return Err("M is ambiguous: write `mo` for months of 30 days, or `min` for minutes".to_owned());
    }
    let units = [
        ("ms", 1.0),
        ("s", 1e3),
        ("m", 6e4),
        ("min", 6e4),
        ("h", 3.6e6),
        ("d", 8.64e7),
        ("w", 6.048e8),
        ("mo", 2.592e9),
        ("y", 3.1536e10),
    ];
    TimeDelta::try_milliseconds(scaled(text, &units, "30s, 12h or 90d")?).ok_or_else(|| "too large".to_owned())
}

const BYTES: [(&str, f64); 14] = {
    const K: f64 = 1024.0;
    [
        ("", 1.0),
        ("B", 1.0),
        ("k", K),
        ("KiB", K),
        ("kB", 1e3),
        ("M", K * K),
        ("MiB", K * K),
        ("MB", 1e6),
        ("G", K * K * K),
        ("GiB", K * K * K),
        ("GB", 1e9),
        ("T", K * K * K * K),
        ("TiB", K * K * K * K),
        ("TB", 1e12),
    ]
};

pub fn bytes(text: &str) -> Result<u64, String> {
    scaled(text, &BYTES, "32768, 32k or 2GB").map(|bytes| bytes as u64)
}

/// In bytes per second.
pub fn bandwidth(text: &str) -> Result<f64, String> {
    if text == "inf" {
        return Ok(f64::INFINITY);
    }
    let rate = scaled(text.trim_end_matches("/s"), &BYTES[1..], "12.5GB/s, 100MiB/s or inf")?;
    Some(rate as f64).filter(|rate| *rate > 0.0).ok_or_else(|| "must be above 0; `inf` is no limit".to_owned())
}

pub fn positive(text: &str) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number > 0.0)
        .ok_or_else(|| "expected a number above 0".to_owned())
}

/// Without a zone, UTC.
pub fn date(text: &str) -> Result<DateTime<Utc>, String> {
    let zoned = DateTime::parse_from_rfc3339(text).map(|time| time.to_utc());
    let plain = || {
        text.parse::<NaiveDateTime>().or_else(|_| text.parse::<NaiveDate>().map(Into::into)).map(|time| time.and_utc())
    };
    zoned.or_else(|_| plain()).map_err(|_| "expected a date as in 2025-03-01 or 2025-03-01T12:00:00Z".to_owned())
}

pub fn label(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').map(|(key, value)| (key.trim(), value.trim()));
    let pair = pair.filter(|(key, _)| !key.is_empty() && !key.ends_with('!'));
    pair.map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or_else(|| "expected KEY=VALUE".to_owned())
}

pub fn thresholds(text: &str) -> Result<(f64, f64), String> {
    let pair =
        text.split_once(',').and_then(|(critical, attention)| positive(critical).ok().zip(positive(attention).ok()));
    let ordered = pair.filter(|(critical, attention)| critical < attention && *attention <= 100.0);
    ordered
        .map(|(critical, attention)| (critical / 100.0, attention / 100.0))
        .ok_or_else(|| "expected two rising percentages, as in 60,85".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_scale_and_bare_times_are_refused() {
        assert_eq!(
            ["250ns", "40ms", "1.5s", "0", "9007199254740993ns"].map(|text| nanoseconds(text).unwrap()),
            [250, 40_000_000, 1_500_000_000, 0, (1 << 53) + 1]
        );
        assert!(["5", "-1ms", "1e30s", "ms", "NaNs"].iter().all(|text| nanoseconds(text).is_err()));
        assert_eq!((bytes("32k"), bytes("2GB"), bandwidth("1GB/s")), (Ok(32_768), Ok(2_000_000_000), Ok(1e9)));
    }
}
