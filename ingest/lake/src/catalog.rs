//! Which runs the lake holds.

use std::collections::HashMap;
use std::fmt::{self, Display};

use crate::error::{Error, Result};
use crate::lake::Lake;
use crate::layout::{self, RecordKey};
use crate::record::{EditRecord, Entry};
use crate::records::{self, Record, Records};
use crate::snapshot;
use crate::store::Store;

/// Reading fewer objects than this one by one costs less than a new snapshot.
const WORTH_FOLDING: usize = 16;
/// Parsing fewer manifests than this is not worth a thread.
const MANIFESTS_PER_THREAD: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// In history order.
    pub runs: Vec<Entry>,
    pub(crate) removed: Vec<Entry>,
    pub unreadable: Vec<Unreadable>,
}

/// A manifest or edit that could not be understood. It displays as a whole warning.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub key: String,
    pub error: Error,
    /// Otherwise the run is listed as if the edit had not been made.
    pub hides_run: bool,
}

impl Display for Unreadable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}; that {} is left out", self.error, if self.hides_run { "run" } else { "edit" })
    }
}

impl Lake {
    pub async fn catalog(&self) -> Result<Catalog> {
        let (records, _) = records::read_all(&self.store).await?;
        self.fold_with_copies(records).await
    }

    /// Folds all manifests and edits into one snapshot, if enough are outside the last. Returns how many were.
    pub async fn compact(&self, only_if_it_pays: bool) -> Result<usize> {
        let (records, unfolded) = records::read_all(&self.store).await?;
        if unfolded < if only_if_it_pays { WORTH_FOLDING } else { 1 } {
            return Ok(0);
        }
        let bodies = records.iter().map(|(key, record)| (key.as_str(), &record.body[..])).collect();
        snapshot::write(&self.store, bodies).await?;
        Ok(unfolded)
    }

    /// The run under one key, be it removed, at a cost that does not depend on the lake's size.
    pub(crate) async fn entry(&self, run_key: &str) -> Result<Option<Entry>> {
        let key = layout::manifest(run_key);
        let Some(body) = self.store.get_if_exists(&key).await? else { return Ok(None) };
        let edits = records::list(&self.store, &layout::edits_of(run_key)).await?;
        let mut records = records::fetch(&self.store, edits).await?;
        records.insert(key, Record { body, written: None });
        let mut catalog = self.fold_with_copies(records).await?;
        match catalog.unreadable.into_iter().find(|record| record.hides_run) {
            Some(record) => Err(record.error),
            None => Ok(catalog.runs.pop().or(catalog.removed.pop())),
        }
    }

    /// A record that cannot be understood gives way to its copy.
    async fn fold_with_copies(&self, mut records: Records) -> Result<Catalog> {
        let catalog = Catalog::fold(&self.store, &records);
        if catalog.unreadable.is_empty() {
            return Ok(catalog);
        }
        // An unreadable manifest hides its edits, which may be unreadable too.
        let is_affected =
            |key: &&String| catalog.unreadable.iter().any(|record| run_key_of(&record.key) == run_key_of(key));
        let keys: Vec<String> = records.keys().filter(is_affected).cloned().collect();
        let copies = records::read_copies(&self.store, &keys).await?;
        for (key, copy) in keys.iter().zip(copies) {
            if let Some((record, body)) = records.get_mut(key).zip(copy) {
                record.body = body;
            }
        }
        Ok(Catalog::fold(&self.store, &records))
    }
}

impl Catalog {
    /// Applies each run's edits to its manifest.
    pub(crate) fn fold(store: &Store, records: &Records) -> Self {
        let manifests: Vec<(&str, &Record)> = records
            .iter()
            .filter_map(|(key, record)| match RecordKey::parse(key)? {
                RecordKey::Manifest { run_key } => Some((run_key, record)),
                RecordKey::Edit { .. } => None,
            })
            .collect();
        let fold_share = |manifests: &[(&str, &Record)]| {
            let mut share = Self::default();
            manifests.iter().for_each(|(run_key, manifest)| share.add_run(store, records, run_key, manifest));
            share
        };
        let mut catalog = Self::default();
        for share in in_parallel(&manifests, fold_share) {
            catalog.runs.extend(share.runs);
            catalog.removed.extend(share.removed);
            catalog.unreadable.extend(share.unreadable);
        }
        catalog.runs.sort_by_cached_key(|entry| (entry.manifest.time, entry.manifest.ingested));
        catalog.follow_new_ids();
        catalog
    }

    /// Removed runs too.
    pub(crate) fn all_entries(&self) -> impl Iterator<Item = &Entry> {
        self.runs.iter().chain(&self.removed)
    }

    fn add_run(&mut self, store: &Store, records: &Records, run_key: &str, manifest: &Record) {
        let mut complain = |key: &str, cause: serde_json::Error, hides_run| {
            self.unreadable.push(Unreadable { key: key.to_owned(), error: store.damaged(key, cause), hides_run });
        };
        let mut entry = match serde_json::from_slice(&manifest.body) {
            Ok(manifest) => Entry::new(run_key.to_owned(), manifest),
            Err(cause) => return complain(&layout::manifest(run_key), cause, true),
        };
        for (key, record) in records.range(layout::edits_of(run_key) + "/"..) {
            let name = match RecordKey::parse(key) {
                Some(RecordKey::Edit { run_key: edited, name }) if edited == run_key => name,
                _ => break,
            };
            match serde_json::from_slice::<EditRecord>(&record.body) {
                Ok(edit) => {
                    let written = record.written.unwrap_or(edit.time);
                    entry.apply_record(name, edit, written);
                }
                // A newer poplake wrote it, and without it the run could be misread.
                Err(cause) if is_edit_of_unknown_kind(&record.body) => return complain(key, cause, true),
                Err(cause) => complain(key, cause, false),
            }
        }
        if entry.removed { self.removed.push(entry) } else { self.runs.push(entry) }
    }

    /// Keeps a simulation linked to a measured run that has been read again.
    fn follow_new_ids(&mut self) {
        let mut current_ids = HashMap::new();
        for manifest in self.runs.iter().map(|entry| &entry.manifest) {
            current_ids.extend(manifest.former_ids.iter().map(|former| (former.clone(), manifest.run_id.clone())));
        }
        for measured in self.runs.iter_mut().filter_map(|entry| entry.manifest.replay_of.as_mut()) {
            if let Some(current) = current_ids.get(measured) {
                measured.clone_from(current);
            }
        }
    }
}

fn run_key_of(key: &str) -> Option<&str> {
    RecordKey::parse(key).map(RecordKey::run_key)
}

fn is_edit_of_unknown_kind(body: &[u8]) -> bool {
    serde_json::from_slice::<serde_json::Value>(body).is_ok_and(|record| record.get("edit").is_some())
}

/// Plain threads: rayon's workers may all be waiting for the async runtime that this call blocks.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = items.len().div_ceil(cores).max(MANIFESTS_PER_THREAD);
    let (own, others) = items.split_at(share.min(items.len()));
    std::thread::scope(|scope| {
        let workers: Vec<_> = others.chunks(share).map(|items| scope.spawn(|| work(items))).collect();
        let mut results = vec![work(own)];
        for worker in workers {
            results.push(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}
