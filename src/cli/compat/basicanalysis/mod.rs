//! `modelfactors.py`, and the three scripts that do its work in stages.

mod console;
mod direct;
mod flags;
mod inputs;
mod results;
mod staged;

pub use direct::ModelFactors;
pub use staged::{AnalyzeTrace, ComputeMetrics, Merge};
