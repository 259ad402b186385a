//! What a metric is, and its value for one run.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    pub label: String,
    /// `overview`, `raw`, `application`, `hybrid`, `nodes`, `openmp`, `host`, `device`, `gpu_counters`, `io` or `custom`.
    pub group: String,
    /// The metric of the same group that this one is a factor of.
    pub parent: Option<String>,
    pub unit: Unit,
    pub meaning: String,
    pub formula: String,
    /// The view that computes it; `None` for the metrics that compare runs.
    pub sql: Option<String>,
    #[serde(default)]
    pub tags: BTreeSet<Tag>,
}

impl Definition {
    pub fn has(&self, tag: Tag) -> bool {
        self.tags.contains(&tag)
    }

    /// Unless a tag says otherwise, amounts and shares are costs, and efficiencies and rates are not.
    pub fn is_lower_better(&self) -> bool {
        let is_cost = self.unit.is_amount() || self.unit == Unit::Share;
        self.has(Tag::LowerIsBetter) || is_cost && !self.has(Tag::HigherIsBetter)
    }
}

/// How a metric behaves. The `@metric` line that defines it lists its tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tag {
    /// It is an efficiency of one of the POP trees.
    Factor,
    /// It is no factor, but is given for each time window as they are.
    OverTime,
    /// It is an amount that adds up over iterations, so runs with different numbers of them compare it per iteration.
    Cumulative,
    HigherIsBetter,
    LowerIsBetter,
    /// It comes from hardware counters. This tag and the next four say which diagnostics put it in doubt.
    Counters,
    /// It comes from the replay.
    Replay,
    /// It comes from OpenMP's regions.
    Openmp,
    /// It belongs to the host's or the devices' tree of a GPU run.
    Devices,
    /// It comes from file calls.
    Io,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// A fraction whose ideal is 1.
    Efficiency,
    /// A fraction that is neither good nor bad.
    Share,
    Ns,
    Count,
    Bytes,
    BytesPerSecond,
    Ghz,
    #[default]
    Ratio,
}

impl Unit {
    pub fn is_amount(self) -> bool {
        matches!(self, Self::Ns | Self::Count | Self::Bytes)
    }
}

/// A metric that applies to a run: its value, or the reason in `note`. A value may have a note too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub metric: String,
    pub value: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}
