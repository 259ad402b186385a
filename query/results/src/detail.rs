//! Where and when one run loses its time, binned to a size that does not grow with the trace.
//! Tasks count from 1; MPI rank = task - 1. A table that does not apply is empty.

use serde::{Deserialize, Serialize};

use crate::metric::Measure;
use crate::network::NetworkStudy;
use crate::structure::Structure;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Detail {
    pub timeline: Option<Timeline>,
    pub usage: Vec<Usage>,
    pub code_usage: Vec<CodeUsage>,
    pub windows: Vec<Window>,
    /// The most costly first.
    pub regions: Vec<RegionResult>,
    pub calls: Vec<CallProfile>,
    pub matrix: Vec<Traffic>,
    pub waits: Vec<WaitState>,
    pub blame: Vec<Blame>,
    pub critical_path: Vec<PathShare>,
    pub bursts: Vec<BurstBin>,
    pub io_operations: Vec<IoOperation>,
    pub io_sizes: Vec<IoSizeBin>,
    pub io_files: Vec<IoFile>,
    pub io_patterns: Vec<IoPattern>,
    pub hotspots: Vec<Hotspot>,
    pub hints: Vec<RankedHint>,
    pub replays: Vec<ReplayResult>,
    /// A study moves it to the run's result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structure: Option<Structure>,
    /// Stored only for a long run. Otherwise each report makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkStudy>,
    /// Likewise, for a small run: its cells lie between the edges of all its intervals, and it has no profile.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact_timeline: Option<Timeline>,
}

/// At most 64 evenly spread threads by at most 512 time bins.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Timeline {
    /// One more than there are bins.
    pub edges_ns: Vec<i64>,
    pub lanes: Vec<String>,
    /// The run's threads, of which the lanes may be a sample.
    pub threads: u32,
    /// `state`, `call` (runtime calls, and user functions where no call is open) and `region`.
    pub layers: Vec<Layer>,
    /// The time of all lanes by activity, per bin.
    pub profile: Vec<Band>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layer {
    pub name: String,
    pub legend: Vec<LegendEntry>,
    /// Per lane, (legend index or -1 for nothing, number of bins) pairs in a row: what fills most of each bin.
    pub runs: Vec<Vec<i32>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LegendEntry {
    pub name: String,
    /// `region`, or one of the activities of [`Band`].
    pub kind: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Band {
    /// `Useful`, `MPI`, `I/O`, `Flush`, `Threading`, `GPU calls`, `Transfer`, `Other` or `Idle`.
    pub activity: String,
    /// Per bin, the fraction of the lanes' time.
    pub shares: Vec<f32>,
}

/// The mean time in one activity of a thread, or of a group of neighbouring threads where there are over 128.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    pub threads: String,
    pub activity: String,
    pub time_ns: f64,
}

/// The same by function or entry method, for profiles and Charm++ runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CodeUsage {
    pub threads: String,
    pub name: String,
    /// Of the name by its time in the whole run, from 1.
    pub place: i64,
    pub time_ns: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Window {
    pub start_ns: i64,
    pub end_ns: i64,
    pub metrics: Vec<Measure>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RegionResult {
    pub name: String,
    /// The region's runtime less its mean useful time.
    pub lost_ns: Option<f64>,
    pub metrics: Vec<Measure>,
}

impl RegionResult {
    pub fn value(&self, metric: &str) -> Option<f64> {
        self.metrics.iter().find(|measure| measure.metric == metric)?.value
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallProfile {
    /// As `calls.kind`: `mpi`, `mpi_io`, `openmp`, `kernel` and so on.
    pub kind: String,
    pub name: String,
    pub calls: i64,
    pub total_ns: i64,
    pub mean_ns: f64,
    pub max_ns: i64,
}

/// Messages between two tasks, or between blocks of `block` tasks, named by their first, where there are over 64.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Traffic {
    pub sender: u32,
    pub receiver: u32,
    pub block: u32,
    pub messages: i64,
    pub bytes: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WaitState {
    /// `late sender`, `late receiver` or `wait at collective`.
    pub cause: String,
    pub call: Option<String>,
    pub region: Option<String>,
    pub observed_ns: i64,
    /// What a perfect network would leave.
    pub ideal_ns: i64,
}

/// How long a task waited, and how long it made others wait. The 64 most blamed tasks are kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Blame {
    pub task: u32,
    pub waited_ns: i64,
    pub caused_ns: i64,
    pub ideal_waited_ns: i64,
    pub ideal_caused_ns: i64,
}

/// A task's part of the critical path. `task` is `None` for all beyond the 64 largest together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PathShare {
    pub task: Option<u32>,
    pub pieces: i64,
    pub ideal_ns: i64,
    pub share: f64,
}

/// Useful bursts of at least `min_ns`, and under twice that.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BurstBin {
    pub min_ns: i64,
    pub bursts: i64,
    pub total_ns: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IoOperation {
    /// `posix` or `mpi`.
    pub api: String,
    /// `read`, `write`, `open`, `close`, `seek`, `control` or `other`.
    pub operation: String,
    pub calls: i64,
    pub time_ns: i64,
    pub bytes: Option<f64>,
    pub bytes_per_second: Option<f64>,
}

/// Requests of at least `min_bytes`, and under twice that (no bound from 2 GiB).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IoSizeBin {
    pub api: String,
    pub operation: String,
    pub min_bytes: i64,
    pub requests: i64,
    pub time_ns: i64,
    pub bytes: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IoFile {
    /// `None` for descriptors that no traced open names.
    pub file: Option<String>,
    pub tasks: i64,
    pub opens: i64,
    pub time_ns: i64,
    pub read_requests: i64,
    pub read_bytes: f64,
    pub read_ns: i64,
    pub reading_tasks: i64,
    pub write_requests: i64,
    pub write_bytes: f64,
    pub write_ns: i64,
    pub writing_tasks: i64,
    pub main_task_bytes: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IoPattern {
    pub operation: String,
    /// `first`, `consecutive`, `strided`, `forward`, `backward` or `unknown`.
    pub pattern: String,
    pub requests: i64,
    pub bytes: f64,
    pub time_ns: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hotspot {
    /// `function` or `loop`.
    pub kind: String,
    pub name: String,
    pub module: Option<String>,
    pub source: Option<String>,
    /// Exclusive time over all threads, and of the thread with the most.
    pub total_ns: f64,
    pub max_ns: f64,
    /// Of the time in all functions.
    pub share: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RankedHint {
    pub target: String,
    pub source: Option<String>,
    pub change: String,
    pub speedup: f64,
    /// The fraction of the runtime that the change would save.
    pub saving: Option<f64>,
    pub vectorisation_ratio: Option<f64>,
    pub vectorisation_efficiency: Option<f64>,
}

/// One estimate of the ideal runtime: `builtin`, or the name of a linked Dimemas replay.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ReplayResult {
    pub source: String,
    pub ideal_runtime_ns: f64,
    pub serialization: Option<f64>,
    pub transfer: Option<f64>,
    /// The metrics use this one.
    pub used: bool,
}
