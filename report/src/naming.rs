//! What metrics, their groups, times and commits are called in every output.

use poplake_results::{Definition, HistoryPoint, Unit};

/// A metric's label and unit, also where its definition is gone.
pub fn naming<'a>(definitions: &'a [Definition], metric: &'a str) -> (&'a str, Unit) {
    match definitions.iter().find(|definition| definition.name == metric) {
        Some(definition) => (&definition.label, definition.unit),
        None => (metric, Unit::Ratio),
    }
}

pub fn group_title(group: &str) -> &str {
    match group {
        "overview" => "General figures",
        "raw" => "Raw quantities",
        "application" => "Application efficiency",
        "hybrid" => "Efficiency by runtime",
        "nodes" => "Load balance by node",
        "openmp" => "OpenMP efficiency",
        "host" => "Host efficiency",
        "device" => "Device efficiency",
        "gpu_counters" => "GPU hardware counters",
        "io" => "I/O efficiency",
        "custom" => "Custom metrics",
        other => other,
    }
}

/// An RFC 3339 time to the minute. An offset other than UTC's is kept.
pub fn short_time(time: &str) -> String {
    match time.get(..16) {
        Some(minute) if time.ends_with('Z') || time.ends_with("+00:00") => minute.replace('T', " "),
        _ => time.into(),
    }
}

pub fn short_commit(point: &HistoryPoint) -> &str {
    abbreviated_commit(point.commit.as_deref().unwrap_or_default())
}

/// Hashes are abbreviated; tags and other names are not.
pub fn abbreviated_commit(commit: &str) -> &str {
    if commit.len() > 12 && commit.bytes().all(|byte| byte.is_ascii_hexdigit()) { &commit[..10] } else { commit }
}
