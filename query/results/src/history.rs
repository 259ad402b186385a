//! Runs compared over time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::RunSummary;

/// What the runs of one history share.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct HistoryKey {
    pub app: Option<String>,
    pub machine: Option<String>,
    /// Model, size and any further labels, such as `MPI 4 input=small`.
    pub configuration: String,
    pub branch: Option<String>,
}

impl std::fmt::Display for HistoryKey {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.app.as_deref().unwrap_or("(no app)"))?;
        if let Some(machine) = &self.machine {
            write!(out, " on {machine}")?;
        }
        write!(out, ", {}", self.configuration)?;
        self.branch.iter().try_for_each(|branch| write!(out, ", branch {branch}"))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    pub key: HistoryKey,
    /// Oldest first.
    pub points: Vec<HistoryPoint>,
    pub trends: Vec<Trend>,
}

/// One night: the repeats of one commit that were measured together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HistoryPoint {
    /// RFC 3339.
    pub time: String,
    pub commit: Option<String>,
    pub run_ids: Vec<String>,
    /// Labels that differ from the previous point's, as `compiler: gcc12 -> gcc13`.
    pub label_changes: Vec<String>,
    /// Accepted as the new normal.
    pub accepted: bool,
    /// Those acceptances that name a metric or give a reason.
    #[serde(default)]
    pub acceptances: Vec<Acceptance>,
    /// When a CI job measured it, which may be long after `time`. RFC 3339.
    pub measured: Option<String>,
}

/// Someone has declared a point the new normal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Acceptance {
    /// `None` for all metrics.
    pub metric: Option<String>,
    pub reason: Option<String>,
}

/// One metric over a history's points.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trend {
    pub metric: String,
    /// Per point, the median, least and largest of its repeats.
    pub median: Vec<Option<f64>>,
    pub min: Vec<Option<f64>>,
    pub max: Vec<Option<f64>>,
    pub changes: Vec<ChangePoint>,
}

impl Trend {
    pub fn change_at(&self, point: usize) -> Option<&ChangePoint> {
        let found = self.changes.binary_search_by_key(&point, |change| change.point);
        found.ok().map(|index| &self.changes[index])
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ChangePoint {
    /// The index of the first point at the new level.
    pub point: usize,
    pub before: f64,
    pub after: f64,
    /// Relative to `before`, unless that is zero.
    pub change: Option<f64>,
}

/// Why run `after` takes longer or less long than run `before`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Diff {
    pub before: RunSummary,
    pub after: RunSummary,
    pub runtime: Change,
    /// By table: `factor` (these sum to the change in runtime), `phase`, `region`, `call` and `rank`.
    /// Largest change first.
    pub tables: BTreeMap<String, Vec<Change>>,
    /// The focus has picked different numbers of iterations in the two, so all times are those of one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_per_iteration: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    pub before_ns: f64,
    pub after_ns: f64,
    pub change_ns: f64,
}
