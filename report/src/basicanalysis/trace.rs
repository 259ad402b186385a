//! What is known of one trace beside the study's metrics.

use std::collections::BTreeMap;

use poplake_results::legacy::IoBreakdown;
use poplake_results::{Definition, RunResult};
use serde::{Deserialize, Serialize};

use super::io_records::{Records, records};

/// The groups of metrics that cannot be computed again from BasicAnalysis's raw data.
const CARRIED_GROUPS: [&str; 2] = ["io", "gpu_counters"];

#[derive(Clone, Debug)]
pub struct Trace {
    /// As it was typed.
    pub path: String,
    /// `None` if the file is not at hand.
    pub size_bytes: Option<u64>,
    pub shape: Shape,
    pub details: Details,
}

/// A run's programming model and resources.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// Such as `Detailed+MPI`.
    pub mode: String,
    /// Outermost first.
    pub runtimes: Vec<String>,
    pub is_hybrid: bool,
    pub uses_gpu: bool,
    /// Host threads and streams.
    pub processes: u32,
    pub ranks: u32,
    /// Host threads of the largest task.
    pub threads: u32,
    pub host_threads: u32,
    pub streams: u32,
    pub devices: u32,
    pub nodes: u32,
}

impl Shape {
    pub(super) fn uses(&self, runtime: &str) -> bool {
        self.runtimes.iter().any(|used| used == runtime)
    }
}

/// The results that the staged scripts' JSON must carry, because they do not follow from its raw data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// By metric, or by `operation.column` of `io_by_operation`.
    pub(super) figures: BTreeMap<String, Option<f64>>,
    pub(super) records: Records,
}

impl Details {
    pub fn new(definitions: &[Definition], result: &RunResult, io: &IoBreakdown) -> Self {
        let carried = definitions.iter().filter(|metric| CARRIED_GROUPS.contains(&metric.group.as_str()));
        let metrics = carried.filter_map(|metric| Some((metric.name.clone(), result.measure(&metric.name)?.value)));
        let operations = io.operations.iter().map(|(name, value)| (name.clone(), Some(*value)));
        Self { figures: metrics.chain(operations).collect(), records: records(io) }
    }
}
