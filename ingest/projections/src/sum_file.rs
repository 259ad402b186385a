//! One PE's `.sum` file.

use std::iter::repeat_n;
use std::path::Path;

use poplake_model::{Error, Result};

const MAX_BINS: usize = 10_000_000;

pub struct Summary {
    pub bin_ns: i64,
    /// Percent of each bin.
    pub useful: Vec<u64>,
    /// Likewise; empty before version 7.1.
    pub idle: Vec<u64>,
    pub entry_us: Vec<u64>,
    pub entry_calls: Vec<u64>,
    pub cut_off: bool,
}

impl Summary {
    pub fn parse(path: &Path, text: &str, limit_ns: i64, allow_partial: bool) -> Result<Self> {
        let lines: Vec<(&str, u64)> =
            text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty()).collect();
        let (header, header_line) = lines.first().copied().unwrap_or(("", 1));
        let field = |key: &str| header.split_whitespace().find_map(|word| word.strip_prefix(key));
        let count = |key| field(key).and_then(|count| count.parse::<usize>().ok());
        let (Some(bins), Some(entries), Some(bin_ns)) =
            (count("count:"), count("ep:"), field("interval:").and_then(nanoseconds))
        else {
            return Err(Error::at_line(path, header_line, "expected a header with count:, ep: and interval:"));
        };
        if bins.max(entries) > MAX_BINS || bin_ns.checked_mul(bins as i64).is_none_or(|ns| ns > limit_ns) {
            let cause =
                format!("the header is beyond the limit of {MAX_BINS} bins or entry methods, or of {limit_ns} ns");
            return Err(Error::at_line(path, header_line, cause));
        }

        let last_line = lines.last().map_or(1, |&(_, number)| number);
        let mut cut_off = false;
        let mut values = |line: Option<&(&str, u64)>, expected: usize, what: &str| {
            let (text, number) = line.copied().unwrap_or(("", last_line));
            let values = expand(text, expected).map_err(|cause| Error::at_line(path, number, cause))?;
            if values.len() < expected {
                let evidence = format!("{} of {expected} {what}", values.len());
                if number < last_line {
                    return Err(Error::at_line(path, number, format!("the line has only {evidence}")));
                } else if !allow_partial {
                    return Err(Error::cut_off(path, number, format!("it has {evidence}")));
                }
                cut_off = true;
            }
            Ok(values)
        };
        let useful = values(lines.get(1), bins, "bins")?;
        let entry_us = values(lines.get(2), entries, "entry method times")?;
        let entry_calls = values(lines.get(3), entries, "call counts")?;
        let has_idle = field("ver:").and_then(|version| version.parse::<f64>().ok()) >= Some(7.1);
        let idle_line = lines.iter().find(|(line, _)| line.starts_with("IdlePercent:"));
        let idle = if has_idle { values(idle_line, bins, "idle bins")? } else { Vec::new() };
        Ok(Self { bin_ns, useful, idle, entry_us, entry_calls, cut_off })
    }
}

/// The numbers after any label, where `v+n` stands for n times v.
fn expand(line: &str, limit: usize) -> Result<Vec<u64>, String> {
    let mut values = Vec::new();
    for word in line.split_whitespace().skip_while(|word| word.starts_with(char::is_alphabetic)) {
        let (value, repeats) = word.split_once('+').unwrap_or((word, "1"));
        let (Ok(value), Ok(repeats)) = (value.parse::<u64>(), repeats.parse::<usize>()) else {
            return Err(format!("expected a whole number, found {word:?}"));
        };
        if repeats > limit - values.len() {
            return Err(format!("the line has more than the {limit} values that the header declares"));
        }
        values.extend(repeat_n(value, repeats));
    }
    Ok(values)
}

pub fn nanoseconds(seconds: &str) -> Option<i64> {
    seconds.parse::<f64>().ok().map(|seconds| (seconds * 1e9).round() as i64).filter(|&ns| ns > 0)
}
