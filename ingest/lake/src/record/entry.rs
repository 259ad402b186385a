//! A run as it stands: its manifest with the edits applied.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use poplake_model::Diagnostic;

use super::manifest::{Acceptance, DataFile, Edit, EditRecord, Manifest, Results};
use super::reading::{Difference, Reading};
use crate::layout::{self, DataKey};
use crate::schema;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// `<content hash>-<generation>`. A run that is removed and ingested again gets the next generation.
    pub key: String,
    pub manifest: Manifest,
    /// It is the new normal for all metrics.
    pub accepted: bool,
    /// Those acceptances that name a metric or give a reason.
    pub acceptances: Vec<Acceptance>,
    pub excluded: bool,
    pub intervals_dropped: bool,
    pub removed: bool,
    /// Files that edits have given up, and when.
    pub(crate) retired: Vec<(String, DateTime<Utc>)>,
    /// The edits that go with the run into another lake, by name.
    pub(crate) annotations: BTreeMap<String, EditRecord>,
    /// The greatest order among its edits.
    pub(crate) last_order: u64,
}

impl Entry {
    pub fn new(key: String, mut manifest: Manifest) -> Self {
        let marks = std::mem::take(&mut manifest.marks);
        let ingested = manifest.ingested;
        let mut entry = Self { key, manifest, ..Self::default() };
        marks.into_iter().for_each(|mark| entry.apply(mark, ingested));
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

    /// How a new reading of the same content departs from the stored one.
    pub fn differences(&self, new: &Reading) -> Vec<Difference> {
        new.differences(self.manifest.reading.as_ref(), self.manifest.time)
    }

    /// Changes this value only; `Lake::edit` changes the lake.
    pub fn apply(&mut self, edit: Edit, time: DateTime<Utc>) {
        let mut given_up = Vec::new();
        match edit {
            Edit::Label(changes) => self.relabel(changes),
            Edit::Give(numbers) => self.manifest.given.extend(numbers),
            Edit::Accept(true) => self.accepted = true,
            Edit::Accept(false) => {
                self.accepted = false;
                self.acceptances.clear();
            }
            Edit::AcceptChange(acceptance) => {
                self.accepted |= acceptance.metric.is_none();
                self.acceptances.retain(|earlier| earlier.metric != acceptance.metric);
                self.acceptances.push(acceptance);
            }
            Edit::Unaccept(metric) => self.acceptances.retain(|earlier| earlier.metric.as_ref() != Some(&metric)),
            Edit::Exclude(excluded) => self.excluded = excluded,
            Edit::LinkReplay(measured) => self.manifest.replay_of = Some(measured),
            Edit::DropIntervals => given_up = self.drop_intervals(),
            Edit::Recompute(results) => given_up = self.take_results(results),
            Edit::Replace(manifest) => given_up = self.take_reading(*manifest),
            Edit::Remove => self.removed = true,
        }
        if self.removed {
            given_up.append(&mut self.manifest.files);
            given_up.append(&mut self.manifest.results.files);
        }
        self.retired.extend(given_up.into_iter().map(|file| (file.path, time)));
    }

    /// Applies a stored edit, which the store received at `written`.
    pub(crate) fn apply_record(&mut self, name: &str, record: EditRecord, written: DateTime<Utc>) {
        self.last_order = self.last_order.max(layout::edit_order(name).unwrap_or(0));
        if record.edit.is_annotation() {
            self.annotations.insert(name.to_owned(), record.clone());
        }
        self.apply(record.edit, written);
    }

    /// The edits that give a new entry this one's marks.
    pub(crate) fn marks(&self) -> Vec<Edit> {
        let flags = [
            self.accepted.then_some(Edit::Accept(true)),
            self.excluded.then_some(Edit::Exclude(true)),
            self.intervals_dropped.then_some(Edit::DropIntervals),
        ];
        flags.into_iter().flatten().chain(self.acceptances.iter().cloned().map(Edit::AcceptChange)).collect()
    }

    fn relabel(&mut self, changes: BTreeMap<String, Option<String>>) {
        for (key, value) in changes {
            match value {
                Some(value) => self.manifest.labels.insert(key, value),
                None => self.manifest.labels.remove(&key),
            };
        }
    }

    fn drop_intervals(&mut self) -> Vec<DataFile> {
        self.intervals_dropped = true;
        self.manifest.files.extract_if(.., |file| schema::grows_with_trace(file.table())).collect()
    }

    /// Returns the files that are given up. A `recompute` may have raced with a new reading, and then it loses.
    fn take_results(&mut self, results: Results) -> Vec<DataFile> {
        let mut keys = results.files.iter().filter_map(|file| DataKey::parse(&file.path));
        if keys.any(|key| key.run_id != self.manifest.run_id) {
            return results.files;
        }
        std::mem::replace(&mut self.manifest.results, results).files
    }

    /// Returns the files that are given up.
    fn take_reading(&mut self, mut manifest: Manifest) -> Vec<DataFile> {
        self.intervals_dropped = std::mem::take(&mut manifest.marks).contains(&Edit::DropIntervals);
        manifest.inherit(&self.manifest);
        let before = std::mem::replace(&mut self.manifest, manifest);
        [before.files, before.results.files].concat()
    }
}
