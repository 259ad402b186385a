//! What the regression gate finds.

use serde::{Deserialize, Serialize};

use crate::history::{Acceptance, HistoryKey};
use crate::metric::Unit;

/// The verdict on one metric at the newest point of one history.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    pub key: HistoryKey,
    pub metric: String,
    pub status: Status,
    pub run_id: String,
    pub value: Option<f64>,
    pub baseline: Option<f64>,
    pub baseline_points: usize,
    /// Relative to the baseline, and the size from which it counts. A baseline of zero has neither.
    pub change: Option<f64>,
    pub threshold: Option<f64>,
    /// Empty but for a regression.
    #[serde(flatten)]
    pub origin: Origin,
    /// It passes for now, but is worse by enough that another such night or a repeat will make it a regression.
    pub suspect: bool,
    /// Other benchmarks have run since this point, and this one has not.
    pub missed_a_night: bool,
    /// The points that it takes to judge.
    pub needed_points: usize,
    /// The newest point is itself the new normal.
    pub accepted: Option<Acceptance>,
    /// Why the gate cannot vouch for this history.
    pub obstacle: Option<Obstacle>,
    /// The metric's.
    pub label: String,
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pass,
    Improved,
    TooLittleHistory,
    Regression,
    /// The verdict's obstacle says why.
    NotJudged,
}

/// When a regression began, and what explains most of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// The first bad commit.
    pub commit: Option<String>,
    pub first_run_id: Option<String>,
    pub factor: Option<String>,
    pub region: Option<String>,
    pub phase: Option<String>,
    pub first_run_name: Option<String>,
    pub last_good_commit: Option<String>,
    /// `GOOD..BAD`, if the code changed there.
    pub range: Option<String>,
    /// The first bad commit had been good before, so the change came from outside the code.
    pub without_commit: bool,
    /// It crept in, so its beginning is only roughly known.
    pub is_drift: bool,
    /// Labels that differ between the last good and the first bad point, as `compiler: gcc12 -> gcc13`.
    pub label_changes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Obstacle {
    /// The newest run, of this time, is older than allowed.
    TooOld { time: String },
    /// The newest run is young enough, but the benchmark used to run every night and has missed the last.
    MissedNight { time: String },
    /// Earlier points have the metric, and the newest has not, perhaps for a known reason.
    MetricVanished { note: Option<String> },
    /// No run of the application meets the baseline's conditions. Its runs are on these branches.
    NoBaseline { conditions: Vec<String>, branches: Vec<String> },
}

/// Something about a gate's set-up that may keep it from working.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// The history's newest point is of this time, and its companions have newer ones.
    MissedNight { key: HistoryKey, time: String },
    /// A custom metric gates, and nothing says whether lower or higher is better.
    NoDirection { metric: String },
    /// A metric gates that no run in question has.
    NeverMeasured { metric: String },
    /// No run of this history's application meets the baseline's conditions, though other applications' do.
    NoBaseline { key: HistoryKey },
    /// Runs that differ in this label are lastingly unlike, so they were given histories of their own.
    SetApart { label: String },
    /// The runs of the newest point differ too much to be repeats: in this metric by this ratio, and in this label.
    UnlikeRepeats { key: HistoryKey, metric: &'static str, ratio: f64, label: Option<String> },
}

/// Two releases or commits, over all benchmarks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Comparison {
    /// The conditions that picked each side's runs.
    pub before: String,
    pub after: String,
    /// The geometric mean of the changes in runtime, over the benchmarks that both sides have.
    pub runtime_change: Option<f64>,
    pub rows: Vec<ComparedMetric>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ComparedMetric {
    /// Without a branch: releases may lie on different ones.
    pub key: HistoryKey,
    pub metric: String,
    pub label: String,
    pub unit: Unit,
    /// The medians of each side's runs.
    pub before: Option<f64>,
    pub after: Option<f64>,
    pub runs_before: usize,
    pub runs_after: usize,
    pub change: Option<f64>,
    pub outcome: Outcome,
    /// The factor that explains most of a change in runtime.
    pub factor: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Worse,
    Better,
    /// Within the least effect, or the noise of its history.
    #[default]
    Same,
    OnlyBefore,
    OnlyAfter,
}
