//! All that compares runs, as Polars lazy plans over their stored metrics.

pub mod diff;
pub(crate) mod frames;
pub mod history;
pub mod series;
