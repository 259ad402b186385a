//! Numbers as people read them. `assets/js/format.js` does the same for plots.

use poplake_results::Unit;

/// Stands where a value applies but is not known.
pub const UNAVAILABLE: &str = "n/a";

/// Nanoseconds to three significant digits, in the unit that suits them.
pub fn duration(ns: f64) -> String {
    scaled(ns, 1000.0, &["ns", "µs", "ms", "s"])
}

/// A metric's value with its unit.
pub fn format_value(value: f64, unit: Unit) -> String {
    if !value.is_finite() {
        return UNAVAILABLE.into();
    }
    match unit {
        Unit::Efficiency | Unit::Share => format!("{:.2} %", value * 100.0),
        Unit::Ns => duration(value),
        Unit::Count => grouped(value),
        Unit::Bytes => scaled(value, 1000.0, &["B", "kB", "MB", "GB", "TB", "PB"]),
        Unit::BytesPerSecond => scaled(value, 1000.0, &["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]),
        Unit::Ghz => format!("{value:.2} GHz"),
        Unit::Ratio if value != 0.0 && !(0.01..1e9).contains(&value.abs()) => format!("{value:.2e}"),
        Unit::Ratio => format!("{value:.2}"),
    }
}

pub fn format_optional(value: Option<f64>, unit: Unit) -> String {
    value.map_or_else(|| UNAVAILABLE.into(), |value| format_value(value, unit))
}

/// A power of two of bytes, such as `64 KiB`.
pub fn binary_size(bytes: f64) -> String {
    let (value, unit) = reduce(bytes, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"]);
    format!("{value:.0} {unit}")
}

/// A relative change with its sign, such as `+4.2 %`.
pub fn signed_percent(fraction: f64) -> String {
    if fraction.is_finite() { format!("{:+.1} %", fraction * 100.0) } else { UNAVAILABLE.into() }
}

pub fn signed_duration(ns: f64) -> String {
    format!("{}{}", if ns > 0.0 { "+" } else { "" }, duration(ns))
}

/// Every digit of a value and no exponent; empty if there is no finite value.
pub fn exact(value: Option<f64>) -> String {
    // Adding zero turns -0 into 0.
    value.filter(|value| value.is_finite()).map(|value| (value + 0.0).to_string()).unwrap_or_default()
}

/// `1 run`, `2 runs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as f64), if count == 1 { "" } else { "s" })
}

fn scaled(value: f64, step: f64, units: &[&'static str]) -> String {
    if !value.is_finite() {
        return UNAVAILABLE.into();
    }
    let (value, unit) = reduce(value + 0.0, step, units);
    let decimals = match value.abs() {
        size if size >= 99.95 || (unit == units[0] && size.fract() == 0.0) => 0,
        size if size >= 9.995 => 1,
        _ => 2,
    };
    format!("{value:.decimals$} {unit}")
}

fn reduce(mut value: f64, step: f64, units: &[&'static str]) -> (f64, &'static str) {
    let mut unit = 0;
    while value.abs() >= step - 0.5 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    (value, units[unit])
}

fn grouped(value: f64) -> String {
    if value.fract() != 0.0 && value.abs() < 1000.0 {
        return format!("{value:.2}");
    }
    let digits = format!("{:.0}", value.abs());
    let mut text = String::from(if value < 0.0 { "-" } else { "" });
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_keep_three_digits_across_unit_boundaries() {
        let cases = [
            (0.0, "0 ns"),
            (12.5, "12.5 ns"),
            (999.0, "999 ns"),
            (999.6, "1.00 µs"),
            (9_996.0, "10.0 µs"),
            (99_960_000.0, "100 ms"),
            (-1.5e9, "-1.50 s"),
            (7.2e12, "7200 s"),
            (f64::NAN, "n/a"),
        ];
        for (ns, text) in cases {
            assert_eq!(duration(ns), text);
        }
    }

    #[test]
    fn values_carry_their_units() {
        assert_eq!(format_value(0.8125, Unit::Efficiency), "81.25 %");
        assert_eq!(format_value(1_234_567.0, Unit::Count), "1,234,567");
        assert_eq!(format_value(2.5e6, Unit::BytesPerSecond), "2.50 MB/s");
        assert_eq!(format_value(0.0004, Unit::Ratio), "4.00e-4");
        assert_eq!(binary_size(65536.0), "64 KiB");
    }

    #[test]
    fn exact_values_have_no_exponent_and_round_trip() {
        assert_eq!(exact(Some(1e21)), "1000000000000000000000");
        assert_eq!(exact(Some(0.1 + 0.2)), "0.30000000000000004");
        assert_eq!(exact(Some(-0.0)), "0");
        assert_eq!(exact(Some(f64::INFINITY)), "");
    }
}
