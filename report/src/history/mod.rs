//! Runs over time: listings, the badge and the static site.

mod badge;
mod listing;
mod site;

pub use badge::badge;
pub use listing::{csv, histories, key_fields};
use poplake_results::{ChangePoint, Trend};
pub use site::site;

pub fn at(values: &[Option<f64>], point: usize) -> Option<f64> {
    values.get(point).copied().flatten()
}

fn change_at(trend: &Trend, point: usize) -> Option<&ChangePoint> {
    trend.changes.iter().find(|change| change.point == point)
}
