//! How a run's length depends on its network, as replays predict it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NetworkStudy {
    pub measured_runtime_ns: i64,
    /// The length of the stretch from which all runtimes were scaled up, unless the whole run was replayed.
    pub sampled_ns: Option<i64>,
    pub fit: NetworkFit,
    /// In bytes per second, at the fitted latency.
    pub by_bandwidth: Sweep,
    /// In ns, at the fitted bandwidth.
    pub by_latency: Sweep,
}

/// The network on which a replay comes nearest to the measured run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NetworkFit {
    pub latency_ns: i64,
    /// In bytes per second; `None` if the run shows no cost that grows with size.
    pub bandwidth: Option<f64>,
    /// It lacks the time in calls that only set things up, which no network explains.
    pub runtime_ns: i64,
    /// How much longer the replay takes from `MPI_Init` to `MPI_Finalize`, as a share of the measured time.
    pub span_error: f64,
    /// The share of the measured time in communication calls by which the replay's differs, by rank and kind of call.
    pub call_error: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sweep {
    /// From the worst network to the best.
    pub points: Vec<SweepPoint>,
    /// The runtime with infinite bandwidth, or with no latency.
    pub limit_ns: i64,
    /// The point past which a better network gains under 5 %. `None` if it lies beyond the best point.
    pub knee: Option<SweepPoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepPoint {
    pub value: f64,
    pub runtime_ns: i64,
}
