//! The regression gate.

pub mod check;
mod detect;
pub mod thresholds;
