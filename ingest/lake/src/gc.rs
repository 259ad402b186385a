//! Deletes what no run needs. In doubt, a file stays.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::{DateTime, TimeDelta, Utc};
use futures::StreamExt;
use object_store::ObjectMeta;

use crate::audit::Audit;
use crate::claim::Claimant;
use crate::error::Result;
use crate::lake::Lake;
use crate::layout::{self, CLAIMS, DataKey, SUMMARY, TEMPORARY};
use crate::record::Entry;
use crate::schema::{RUNS, TABLES};
use crate::store::CONCURRENCY;
use crate::{records, snapshot};

/// No writer takes this long between its claim and its manifest, or over one draft.
const WRITER_PATIENCE: TimeDelta = TimeDelta::days(1);
/// A claim outlives any ingest that could still depend on it.
const CLAIM_LIFE: TimeDelta = TimeDelta::days(30);

#[derive(Debug, Default)]
pub struct Sweep {
    pub garbage: Vec<Garbage>,
    /// Files that no record lists, but that a lost or damaged one may have listed.
    pub spared: Vec<String>,
}

#[derive(Debug)]
pub struct Garbage {
    pub path: String,
    pub bytes: u64,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    GivenUp,
    NeverCommitted,
    NeverFinished,
    Superseded,
    LeftOver,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::GivenUp => "given up",
            Self::NeverCommitted => "never committed",
            Self::NeverFinished => "never finished",
            Self::Superseded => "superseded",
            Self::LeftOver => "left over",
        })
    }
}

impl Garbage {
    fn new(object: &ObjectMeta, reason: Reason) -> Self {
        Self { path: object.location.to_string(), bytes: object.size, reason }
    }
}

impl Lake {
    /// Finds, and unless `dry_run` deletes, what no run has needed for `grace`.
    pub async fn collect_garbage(&self, grace: TimeDelta, dry_run: bool) -> Result<Sweep> {
        // Files are listed before records are read, so one committed in between counts as needed.
        let files = self.list_data_files().await?;
        let audit = Audit::of(&self.store).await?;
        let claims = self.store.list(CLAIMS).await?;
        let (mut sweep, unlisted) = self.sort_files(&files, &audit, grace).await?;

        let claimed: HashMap<&str, DateTime<Utc>> = claims
            .iter()
            .filter_map(|claim| Some((layout::attempt_of_claim(claim.location.as_ref())?, claim.last_modified)))
            .collect();
        for (attempt, files) in unlisted {
            let is_abandoned = match claimed.get(attempt) {
                Some(&time) if is_older(time, grace.max(WRITER_PATIENCE)) => true,
                Some(_) => Claimant::Gc.holds(&self.store, attempt).await?,
                None => dry_run || Claimant::Gc.claim(&self.store, attempt).await?,
            };
            if is_abandoned {
                sweep.garbage.extend(files.into_iter().map(|file| Garbage::new(file, Reason::NeverCommitted)));
            }
        }
        sweep.garbage.extend(self.old_bookkeeping(&claims, grace).await?);

        if !dry_run {
            // Before any snapshot goes, which may be the only witness of a record.
            let copies = audit.uncopied.iter().map(|(key, body)| records::write_copy(&self.store, key, body));
            try_all(copies.collect()).await?;
            try_all(sweep.garbage.iter().map(|item| self.store.delete(&item.path)).collect()).await?;
        }
        Ok(sweep)
    }

    async fn list_data_files(&self) -> Result<Vec<ObjectMeta>> {
        let mut files = Vec::new();
        for prefix in TABLES.iter().map(|table| table.name).chain([SUMMARY]) {
            files.extend(self.store.list_with_unfinished(prefix).await?);
        }
        Ok(files)
    }

    /// Decides on the files that the records decide on, and returns the other old ones by attempt.
    async fn sort_files<'a>(
        &self,
        files: &'a [ObjectMeta],
        audit: &Audit,
        grace: TimeDelta,
    ) -> Result<(Sweep, BTreeMap<&'a str, Vec<&'a ObjectMeta>>)> {
        let catalog = &audit.catalog;
        let needed: HashSet<&str> = catalog.runs.iter().flat_map(Entry::files).map(|file| file.path.as_str()).collect();
        let live_attempts: HashSet<&str> =
            needed.iter().filter_map(|path| Some(DataKey::parse(path)?.attempt)).collect();
        let retired: HashMap<&str, DateTime<Utc>> =
            catalog.all_entries().flat_map(|entry| &entry.retired).map(|(path, time)| (path.as_str(), *time)).collect();
        let runs_in_doubt = self.runs_in_doubt(files, audit).await?;

        let mut sweep = Sweep::default();
        let mut unlisted: BTreeMap<&str, Vec<&ObjectMeta>> = BTreeMap::new();
        for file in files {
            let path: &str = file.location.as_ref();
            let Some(key) = DataKey::parse(path) else { continue };
            let unneeded_since = retired.get(path).copied().unwrap_or(file.last_modified);
            if needed.contains(path) || !is_older(unneeded_since, grace) {
                continue;
            }
            if retired.contains_key(path) {
                sweep.garbage.push(Garbage::new(file, Reason::GivenUp));
            } else if self.store.is_unfinished(path) {
                // Deleting one under a live writer only makes that writer fail.
                sweep.garbage.push(Garbage::new(file, Reason::NeverFinished));
            } else if live_attempts.contains(key.attempt) || runs_in_doubt.contains(key.run_id) {
                sweep.spared.push(path.to_owned());
            } else {
                unlisted.entry(key.attempt).or_default().push(file);
            }
        }
        Ok((sweep, unlisted))
    }

    /// The ids of the runs that may have files which no readable record lists.
    async fn runs_in_doubt(&self, files: &[ObjectMeta], audit: &Audit) -> Result<HashSet<String>> {
        if audit.flaws.is_empty() {
            return Ok(audit.unrecorded_runs(&self.store, files).await?.into_iter().map(|run| run.run_id).collect());
        }
        // A damaged record may speak of any run whose files are complete.
        let keys = files.iter().filter_map(|file| DataKey::parse(file.location.as_ref()));
        Ok(keys.filter(|key| key.table == RUNS.name).map(|key| key.run_id.to_owned()).collect())
    }

    async fn old_bookkeeping(&self, claims: &[ObjectMeta], grace: TimeDelta) -> Result<Vec<Garbage>> {
        let mut snapshots = snapshot::list(&self.store).await?;
        snapshots.pop();
        let drafts = self.store.list(TEMPORARY).await?;
        let kinds = [
            (&snapshots[..], grace, Reason::Superseded),
            (claims, grace.max(CLAIM_LIFE), Reason::LeftOver),
            (&drafts[..], grace.max(WRITER_PATIENCE), Reason::LeftOver),
        ];
        let mut garbage = Vec::new();
        for (objects, life, reason) in kinds {
            let old = objects.iter().filter(|object| is_older(object.last_modified, life));
            garbage.extend(old.map(|object| Garbage::new(object, reason)));
        }
        Ok(garbage)
    }
}

/// An age of zero holds even if the store's clock is ahead of ours.
fn is_older(time: DateTime<Utc>, age: TimeDelta) -> bool {
    age.is_zero() || Utc::now() - time >= age
}

/// Makes every request, even after one has failed, and returns the first failure.
async fn try_all(requests: Vec<impl Future<Output = Result<()>>>) -> Result<()> {
    let outcomes: Vec<Result<()>> = futures::stream::iter(requests).buffer_unordered(CONCURRENCY).collect().await;
    outcomes.into_iter().collect()
}
