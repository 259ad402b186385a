//! All that compares runs, as Polars lazy plans over their stored metrics.

pub mod check;
pub mod detect;
pub mod diff;
mod frames;
pub mod history;
mod projection;
pub mod series;
pub mod thresholds;
