//! Runs over time: listings, the badge and the static site.

mod badge;
mod listing;
mod site;

pub use badge::badge;
pub use listing::{csv, histories, key_fields};
use poplake_results::{ChangePoint, Definition, HistoryPoint, Trend, Unit};
pub use site::site;

/// A metric's label and unit, also where its definition is gone.
pub fn naming<'a>(definitions: &'a [Definition], metric: &'a str) -> (&'a str, Unit) {
    match definitions.iter().find(|definition| definition.name == metric) {
        Some(definition) => (&definition.label, definition.unit),
        None => (metric, crate::verdicts::unit_of(metric)),
    }
}

pub fn at(values: &[Option<f64>], point: usize) -> Option<f64> {
    values.get(point).copied().flatten()
}

fn change_at(trend: &Trend, point: usize) -> Option<&ChangePoint> {
    trend.changes.iter().find(|change| change.point == point)
}

/// An RFC 3339 time to the minute. An offset other than UTC's is kept.
pub fn short_time(time: &str) -> String {
    match time.get(..16) {
        Some(minute) if time.ends_with('Z') || time.ends_with("+00:00") => minute.replace('T', " "),
        _ => time.into(),
    }
}

/// Hashes are abbreviated; tags and other names are not.
pub fn short_commit(point: &HistoryPoint) -> &str {
    let commit = point.commit.as_deref().unwrap_or_default();
    if commit.len() > 12 && commit.bytes().all(|byte| byte.is_ascii_hexdigit()) { &commit[..10] } else { commit }
}
