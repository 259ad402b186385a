//! Looking after the lake.

mod copy;
mod files;
mod recompute;

pub use copy::Copied;
pub use files::{Garbage, Verified};
pub use recompute::Recomputed;
