//! Compares every manifest and edit with what else the lake knows of it. `verify` reports the outcome, and `gc` goes
//! by it, since the catalog alone cannot tell a lost run from one that never was.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use arrow::array::AsArray;
use bytes::Bytes;
use chrono::{DateTime, Utc};
use object_store::ObjectMeta;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::layout::{self, COPIES, DataKey, RecordKey};
use crate::records::{self, Record, Records};
use crate::schema::RUNS;
use crate::snapshot;
use crate::store::Store;

#[derive(Default)]
pub struct Audit {
    /// The runs as they were committed.
    pub catalog: Catalog,
    pub flaws: Vec<Flaw>,
    /// Records that seem sound and have no copy yet, by key.
    pub uncopied: BTreeMap<String, Bytes>,
    /// The snapshot holds a record otherwise than it was written.
    pub has_false_snapshot: bool,
}

/// A record that is lost or altered.
pub struct Flaw {
    pub key: String,
    pub error: Error,
    /// What was written, if a copy or the snapshot tells.
    pub true_body: Option<Bytes>,
}

/// A run whose files are complete, and which no record names.
pub struct Unrecorded {
    pub run_id: String,
    /// Its file of the `runs` table, which is the last that a writer puts.
    pub key: String,
    /// `None` if that file cannot be understood.
    pub origin: Option<Origin>,
}

pub struct Origin {
    pub content_hash: String,
    pub source: String,
}

impl Audit {
    pub async fn of(store: &Store) -> Result<Self> {
        let mut folded = snapshot::read(store).await?;
        let listed = records::list_all(store).await?;
        let keys = expected_keys(&folded, &listed, &store.list(COPIES).await?);
        // A copy is written after its record, so it is read before it.
        let copies = records::read_copies(store, &keys).await?;
        let originals = store.get_all(&keys).await?;
        let times: BTreeMap<&str, DateTime<Utc>> =
            listed.iter().map(|object| (object.location.as_ref(), object.last_modified)).collect();

        let mut audit = Self::default();
        let mut records = Records::new();
        for ((key, original), copy) in keys.into_iter().zip(originals).zip(copies) {
            let in_snapshot = folded.remove(&key);
            if let Some(body) = audit.compare(store, &key, original, copy, in_snapshot) {
                let written = times.get(key.as_str()).copied();
                records.insert(key, Record { body, written });
            }
        }
        audit.catalog = Catalog::fold(store, &records);
        for record in &audit.catalog.unreadable {
            audit.uncopied.remove(&record.key);
            audit.flaws.push(Flaw { key: record.key.clone(), error: record.error.clone(), true_body: None });
        }
        Ok(audit)
    }

    /// The runs among `files` that look committed although no record names them. One whose content the lake holds
    /// as another run is not among them: it lost a race, or has been ingested again.
    pub async fn unrecorded_runs(&self, store: &Store, files: &[ObjectMeta]) -> Result<Vec<Unrecorded>> {
        let manifests = || self.catalog.all_entries().map(|entry| &entry.manifest);
        let known_ids: HashSet<&str> = manifests()
            .flat_map(|manifest| manifest.former_ids.iter().chain([&manifest.run_id]))
            .map(String::as_str)
            .collect();
        let held: HashSet<&str> = self.catalog.runs.iter().map(|entry| entry.manifest.content_hash.as_str()).collect();
        let mut runs = Vec::new();
        for key in files.iter().map(|file| file.location.as_ref()).filter(|key| !store.is_unfinished(key)) {
            let Some(DataKey { table, run_id, .. }) = DataKey::parse(key) else { continue };
            if table != RUNS.name || known_ids.contains(run_id) {
                continue;
            }
            let Some(bytes) = store.get_if_exists(key).await? else { continue };
            let origin = Origin::read(bytes);
            if origin.as_ref().is_none_or(|origin| !held.contains(origin.content_hash.as_str())) {
                runs.push(Unrecorded { run_id: run_id.to_owned(), key: key.to_owned(), origin });
            }
        }
        Ok(runs)
    }

    /// Notes what is wrong with one record, and returns the body to believe.
    fn compare(
        &mut self,
        store: &Store,
        key: &str,
        original: Option<Bytes>,
        copy: Option<Bytes>,
        in_snapshot: Option<Bytes>,
    ) -> Option<Bytes> {
        let has_copy = copy.is_some();
        self.has_false_snapshot |= has_copy && in_snapshot.is_some() && in_snapshot != copy;
        let true_body = copy.or(in_snapshot).or_else(|| original.clone());
        let error = match &original {
            None => Some(store.missing(key)),
            Some(_) if original != true_body => Some(store.damaged(key, "it was altered after it was written")),
            Some(_) => None,
        };
        self.flaws.extend(error.map(|error| Flaw { key: key.to_owned(), error, true_body: true_body.clone() }));
        if !has_copy && let Some(body) = &true_body {
            self.uncopied.insert(key.to_owned(), body.clone());
        }
        true_body
    }
}

impl Origin {
    fn read(parquet: Bytes) -> Option<Self> {
        let row = ParquetRecordBatchReader::try_new(parquet, 1).ok()?.next()?.ok()?;
        let text = |column: &str| Some(row.column_by_name(column)?.as_string_opt::<i32>()?.iter().next()??.to_owned());
        Some(Self { content_hash: text("content_hash")?, source: text("source")? })
    }
}

/// Every record of which there is a sign. An edit is a sign of its manifest.
fn expected_keys(folded: &BTreeMap<String, Bytes>, listed: &[ObjectMeta], copies: &[ObjectMeta]) -> Vec<String> {
    let mut keys: BTreeSet<String> = folded.keys().cloned().collect();
    keys.extend(listed.iter().map(|object| object.location.to_string()));
    keys.extend(copies.iter().filter_map(|copy| layout::original_of(copy.location.as_ref())));
    let records = keys.iter().filter_map(|key| RecordKey::parse(key));
    let manifests: Vec<String> = records.map(|record| layout::manifest(record.run_key())).collect();
    keys.extend(manifests);
    keys.into_iter().collect()
}
