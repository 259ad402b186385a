//! Replays a run afresh: on the ideal network, on other machines, and with a better program.

mod options;
mod predictions;
mod questions;
mod store;
mod verb;

pub use options::{Ignored, ReplayOptions};
pub(crate) use predictions::{Predictions, WhatIf};
pub use verb::Replayed;
