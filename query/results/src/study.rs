//! The metrics of a selection of runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::detail::Detail;
use crate::focus::Focus;
use crate::metric::{Definition, Measure};
use crate::structure::{Cause, Finding, Structure};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Study {
    /// The part of each run that was measured.
    #[serde(default)]
    pub focus: Focus,
    /// Every known metric, parents before their children.
    pub definitions: Vec<Definition>,
    /// Series by series, each in scaling order.
    pub runs: Vec<RunResult>,
    pub series: Vec<Series>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunResult {
    pub run: RunSummary,
    /// The metrics that apply, in the order of the definitions.
    pub metrics: Vec<Measure>,
    /// The sums behind the metrics, named as in the `quantities` view.
    pub quantities: BTreeMap<String, f64>,
    pub health: Vec<Health>,
    /// What an expert would look at first comes first. A healthy run has none.
    pub findings: Vec<Finding>,
    /// Its loop and phases, if it has a timeline.
    pub structure: Option<Structure>,
    /// The metrics of the main loop alone, where much of a run of its series lies outside that.
    pub loop_metrics: Vec<Measure>,
    /// Loaded for a limited number of runs.
    pub detail: Option<Detail>,
}

impl RunResult {
    pub fn measure(&self, metric: &str) -> Option<&Measure> {
        self.metrics.iter().find(|measure| measure.metric == metric)
    }

    pub fn value(&self, metric: &str) -> Option<f64> {
        self.measure(metric)?.value
    }

    /// Whether start-up or the tracer take so much time that the whole run's figures mislead.
    pub fn lies_much_outside_its_loop(&self) -> bool {
        let is_outside = |finding: &Finding| {
            !finding.in_loop && matches!(finding.cause, Cause::StartUp | Cause::Untraced | Cause::Tracer)
        };
        self.findings.iter().any(is_outside)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunSummary {
    pub run_id: String,
    pub name: String,
    /// The input's path as it was given.
    pub source: String,
    pub format: String,
    /// Such as `MPI+OpenMP`.
    pub model: String,
    pub ranks: u32,
    /// Host threads of the largest task.
    pub threads: u32,
    pub host_threads: u32,
    pub streams: u32,
    pub devices: u32,
    pub nodes: u32,
    /// Host threads and streams: the x axis of scaling.
    pub processes: u32,
    /// Such as `4`, `4x2` or `4x1+4 GPUs`.
    pub configuration: String,
    /// RFC 3339.
    pub time: String,
    pub labels: BTreeMap<String, String>,
    pub burst_mode: bool,
    /// The input was cut off.
    pub partial: bool,
}

/// A diagnostic of the trace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Health {
    pub kind: String,
    pub is_warning: bool,
    pub count: u64,
    pub first_line: Option<u64>,
    pub message: String,
    /// The names of the run's metrics that it puts in doubt.
    pub doubts: Vec<String>,
}

/// The runs that share an `app` label.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Series {
    pub app: Option<String>,
    pub run_ids: Vec<String>,
    pub reference: String,
    /// `strong`, `weak` or `workload`; `None` for one run, or for runs that cannot be scaled against each other.
    pub scaling: Option<String>,
    /// `strong` or `weak`.
    pub detected: Option<String>,
    pub note: Option<String>,
    /// One per configuration and metric, in scaling order. The metric `ideal_speedup` is the ideal line.
    pub points: Vec<Point>,
    /// Extrapolated factors; empty below three sizes.
    pub projection: Vec<Projected>,
}

/// The repeats of one configuration.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Point {
    pub configuration: String,
    pub processes: u32,
    pub metric: String,
    pub repeats: u32,
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Projected {
    pub metric: String,
    pub processes: u64,
    pub value: f64,
}
