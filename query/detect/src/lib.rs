//! Finds changes of level in noisy series: night by night for `check`, and in hindsight for `history`.
//!
//! A private part of poplake. It knows numbers only, and nothing of runs or commits.

mod baseline;
mod change_points;
mod rule;
mod scale;
mod statistics;
#[cfg(test)]
mod tests;
mod tracker;

pub use change_points::{LevelChange, change_points};
pub use rule::Rule;
pub use scale::{Scale, relative_change};
pub use statistics::median;
pub use tracker::{Call, Judgement, Tracker};
