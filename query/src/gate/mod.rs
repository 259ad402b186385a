//! The regression gate: tonight's runs against those before them.

mod attendance;
mod cases;
mod check;
mod derived;
mod explain;
mod judge;
mod releases;
mod thresholds;

pub use check::{CheckOptions, Checked, check};
pub use derived::{add_derived_metrics, narrow_recent};
pub use releases::compare_releases;
pub use thresholds::Thresholds;
