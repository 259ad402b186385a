//! The records as they are stored. A new field needs a default, so that older lakes keep opening.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use poplake_model::{Diagnostic, Facts};
use serde::{Deserialize, Serialize};

use super::reading::Reading;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub run_id: String,
    pub name: String,
    pub content_hash: String,
    /// The input's path as it was given.
    pub source: String,
    /// The run's place in a history.
    pub time: DateTime<Utc>,
    pub ingested: DateTime<Utc>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub arrival: Arrival,
    /// `None` for a run of release 1, which did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reading: Option<Reading>,
    /// The ids that the run had before it was read again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_ids: Vec<String>,
    pub facts: Facts,
    pub labels: BTreeMap<String, String>,
    /// Numbers from outside the input, such as energy or a residual.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub given: BTreeMap<String, f64>,
    /// The measured run that this one simulates, if the user named it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay_of: Option<String>,
    /// What a copy inherits from its original. Here, and not only in edits, so that it never shows without them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Edit>,
    pub diagnostics: Vec<Diagnostic>,
    pub files: Vec<DataFile>,
    pub results: Results,
}

impl Manifest {
    /// Makes this new reading of an input the successor of the stored one: all that does not come from reading stays.
    pub fn inherit(&mut self, stored: &Self) {
        if self.reading.as_ref().is_none_or(|reading| reading.time.is_none()) {
            self.time = stored.time;
        }
        self.name.clone_from(&stored.name);
        self.ingested = stored.ingested;
        self.arrival = stored.arrival;
        self.labels.clone_from(&stored.labels);
        self.given.clone_from(&stored.given);
        self.replay_of.clone_from(&stored.replay_of);
        for id in stored.former_ids.iter().chain([&stored.run_id]) {
            if !self.former_ids.contains(id) {
                self.former_ids.push(id.clone());
            }
        }
    }

    /// Whether the run has or once had this id.
    pub fn answers_to(&self, run_id: &str) -> bool {
        self.run_id == run_id || self.former_ids.iter().any(|former| former == run_id)
    }
}

/// How a run came into the lake.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arrival {
    #[default]
    Unstated,
    /// A CI job measured it at this time, whatever the time of its commit.
    Live(DateTime<Utc>),
    /// It was measured in the past.
    Backfilled,
}

/// What the SQL library made of a run. `recompute` replaces it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// The version of the definitions.
    pub version: u32,
    /// The metrics that apply. One without a value has a note.
    pub metrics: BTreeMap<String, Option<f64>>,
    pub notes: BTreeMap<String, String>,
    pub quantities: BTreeMap<String, f64>,
    pub diagnostics: Vec<Diagnostic>,
    pub files: Vec<DataFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataFile {
    pub path: String,
    pub bytes: u64,
    /// XXH3-128 of the file.
    pub checksum: String,
}

impl DataFile {
    pub fn table(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// `None` takes a label away.
    Label(BTreeMap<String, Option<String>>),
    /// Adds numbers from outside the input.
    Give(BTreeMap<String, f64>),
    /// The run is the new normal of its history. `false` withdraws every acceptance.
    Accept(bool),
    /// Takes the place of an earlier acceptance of the same metric.
    AcceptChange(Acceptance),
    /// Withdraws the acceptance of one metric.
    Unaccept(String),
    /// The run is left out of histories.
    Exclude(bool),
    LinkReplay(String),
    /// Gives up the tables that grow with the trace, and keeps the results.
    DropIntervals,
    Recompute(Results),
    /// The same content, read again.
    Replace(Box<Manifest>),
    Remove,
}

impl Edit {
    /// It says something about the run and touches none of its files, so it holds in any lake.
    pub(crate) fn is_annotation(&self) -> bool {
        !matches!(self, Self::DropIntervals | Self::Recompute(_) | Self::Replace(_) | Self::Remove)
    }
}

/// A run is the new normal of its history.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Acceptance {
    /// `None` for all metrics.
    pub metric: Option<String>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EditRecord {
    /// By the writer's clock, so nothing is decided by it.
    pub time: DateTime<Utc>,
    pub edit: Edit,
}

pub fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("the lake's records have string keys only")
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
