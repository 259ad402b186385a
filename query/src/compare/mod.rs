//! All that compares runs, as Polars lazy plans over their stored metrics.

mod change_points;
pub mod diff;
pub(crate) mod frames;
pub mod history;
pub mod series;
pub(crate) mod statistics;
