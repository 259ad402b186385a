//! What the lake records about a run: its manifest, and the edits made since.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use poplake_model::{Diagnostic, Facts};
use serde::{Deserialize, Serialize};

/// The pseudo-table of each run's binned results for the report.
pub const SUMMARY: &str = "_summaries";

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
    pub facts: Facts,
    pub labels: BTreeMap<String, String>,
    /// The measured run that this one simulates, if the user named it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay_of: Option<String>,
    /// What a copy inherits from its original. Here, and not in later edits, so that it never shows without them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Edit>,
    pub diagnostics: Vec<Diagnostic>,
    pub files: Vec<DataFile>,
    pub results: Results,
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
    /// The run is the new normal of its history.
    Accept(bool),
    /// The run is left out of histories.
    Exclude(bool),
    LinkReplay(String),
    /// Gives up the tables that grow with the trace, and keeps the results.
    DropIntervals,
    Recompute(Results),
    Remove,
}

/// A run as it stands: its manifest with the edits applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// `<content hash>-<generation>`. A run that is removed and ingested again gets the next generation.
    pub key: String,
    pub manifest: Manifest,
    pub accepted: bool,
    pub excluded: bool,
    pub intervals_dropped: bool,
    pub removed: bool,
    /// Files that edits have given up, and when.
    pub(crate) retired: Vec<(String, DateTime<Utc>)>,
}

impl Entry {
    pub fn new(key: String, mut manifest: Manifest) -> Self {
        let (marks, time) = (std::mem::take(&mut manifest.marks), manifest.ingested);
        let mut entry = Self { key, manifest, ..Self::default() };
        marks.into_iter().for_each(|mark| entry.apply(mark, time));
        entry
    }

    pub fn files(&self) -> impl Iterator<Item = &DataFile> {
        self.manifest.files.iter().chain(&self.manifest.results.files)
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.manifest.diagnostics.iter().chain(&self.manifest.results.diagnostics)
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.manifest.labels.get(key).map(String::as_str)
    }

    pub fn apply(&mut self, edit: Edit, time: DateTime<Utc>) {
        let manifest = &mut self.manifest;
        let mut retired = Vec::new();
        match edit {
            Edit::Label(changes) => changes.into_iter().for_each(|(key, value)| match value {
                Some(value) => drop(manifest.labels.insert(key, value)),
                None => drop(manifest.labels.remove(&key)),
            }),
            Edit::Accept(accepted) => self.accepted = accepted,
            Edit::Exclude(excluded) => self.excluded = excluded,
            Edit::LinkReplay(measured) => manifest.replay_of = Some(measured),
            Edit::DropIntervals => {
                self.intervals_dropped = true;
                retired.extend(manifest.files.extract_if(.., |file| crate::schema::grows_with_trace(file.table())));
            }
            Edit::Recompute(results) => retired = std::mem::replace(&mut manifest.results, results).files,
            Edit::Remove => self.removed = true,
        }
        if self.removed {
            retired.extend(manifest.files.drain(..).chain(manifest.results.files.drain(..)));
        }
        self.retired.extend(retired.into_iter().map(|file| (file.path, time)));
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct EditRecord {
    pub time: DateTime<Utc>,
    pub edit: Edit,
}

pub(crate) fn random_id() -> String {
    format!("{:016x}", random_bits())
}

/// The standard hasher's keys come from the system's randomness, so parallel jobs do not collide.
pub(crate) fn random_bits() -> u64 {
    use std::hash::BuildHasher;
    std::hash::RandomState::new().hash_one(std::time::SystemTime::now())
}

pub(crate) fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("the lake's records have string keys only")
}
