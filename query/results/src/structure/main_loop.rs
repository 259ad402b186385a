//! The main loop and its iterations.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MainLoop {
    /// The call, region or kernel that comes once in each iteration.
    pub marker: String,
    pub iterations: u32,
    pub start_ns: i64,
    pub end_ns: i64,
    /// The length of the median iteration.
    pub typical_ns: i64,
    /// How many iterations at the start are markedly longer than the rest.
    pub warm_up: u32,
    /// How much longer the last iterations are than the first, as a fraction, if the change is steady and large.
    pub drift: Option<f64>,
    /// How many later iterations are markedly longer than their neighbours.
    pub outliers: u32,
    /// For display: all iterations, or of a long loop the longest of each of 500 groups.
    pub shown: Vec<Iteration>,
}

/// A row of the table `iterations`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Iteration {
    /// From 1.
    pub iteration: u32,
    pub start_ns: i64,
    pub end_ns: i64,
    pub useful_total_ns: i64,
    pub useful_max_ns: i64,
    pub parallel_efficiency: Option<f64>,
    pub load_balance: Option<f64>,
    pub communication_efficiency: Option<f64>,
    pub ipc: Option<f64>,
    pub remark: Option<Remark>,
}

impl Iteration {
    pub fn length_ns(&self) -> i64 {
        self.end_ns - self.start_ns
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remark {
    WarmUp,
    Outlier,
}

/// Why a run has no iterations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoLoop {
    NoCalls,
    NothingRepeats,
    /// What repeats is too small a part of the run.
    OnlyMinorLoops,
    /// The marker that the user named comes less than twice.
    MarkerNotFound(String),
    /// What repeats, or the marker, comes too often to be kept.
    TooManyCalls,
}

impl std::fmt::Display for NoLoop {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NoCalls => write!(out, "the trace has no calls, regions or kernels to find a loop by"),
            Self::NothingRepeats => write!(out, "no sequence of calls, regions or kernels repeats regularly"),
            Self::OnlyMinorLoops => write!(out, "what repeats is too small a part of the run to be its main loop"),
            Self::MarkerNotFound(marker) => write!(out, "the loop marker {marker} comes less than twice"),
            Self::TooManyCalls => write!(out, "its calls repeat too often to be searched; an event can mark the loop"),
        }
    }
}
