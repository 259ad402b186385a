//! Finds what is lost or altered, and mends the records that can be mended.

use futures::StreamExt;

use crate::audit::{Audit, Flaw, Unrecorded};
use crate::claim::Claimant;
use crate::error::{Error, Result};
use crate::lake::Lake;
use crate::layout::{DataKey, RecordKey, SNAPSHOTS};
use crate::record::{DataFile, Entry};
use crate::records;
use crate::schema::RUNS;
use crate::snapshot;
use crate::store::CONCURRENCY;

#[derive(Debug)]
pub struct Problem {
    /// `None` if what is damaged is all that told it.
    pub run_id: Option<String>,
    pub error: Error,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    /// The store failed to answer, so nothing is known to be damaged.
    TryAgain,
    /// [`Lake::repair`] mends it.
    Repair,
    /// A data file is damaged: the run has to be removed and ingested again.
    RemoveAndIngest,
    /// A record is lost or broken and has no copy: it has to come from a backup, or else be deleted and made again.
    RestoreRecord,
}

impl Lake {
    /// Checks all records of the lake against their copies, and every file of `runs` against its checksum.
    pub async fn verify(&self, runs: &[Entry]) -> Result<Vec<Problem>> {
        let mut problems = self.record_problems().await?;
        let files = runs.iter().flat_map(|entry| entry.files().map(move |file| (entry, file)));
        let checks: Vec<_> = files.map(|(entry, file)| self.file_problem(entry, file)).collect();
        let checked: Vec<Option<Problem>> = futures::stream::iter(checks).buffered(CONCURRENCY).collect().await;
        problems.extend(checked.into_iter().flatten());
        Ok(problems)
    }

    /// Puts lost and altered records back as they were written. Returns their keys.
    pub async fn repair(&self) -> Result<Vec<String>> {
        let audit = Audit::of(&self.store).await?;
        for (key, body) in &audit.uncopied {
            records::write_copy(&self.store, key, body).await?;
        }
        let mut restored = Vec::new();
        for Flaw { key, true_body, .. } in audit.flaws {
            let Some(body) = true_body else { continue };
            self.store.put(&key, body.into()).await?;
            self.store.sync(&key).await?;
            restored.push(key);
        }
        if audit.has_false_snapshot {
            for snapshot in snapshot::list(&self.store).await? {
                self.store.delete(snapshot.location.as_ref()).await?;
            }
        }
        Ok(restored)
    }

    async fn file_problem(&self, entry: &Entry, file: &DataFile) -> Option<Problem> {
        let error = self.read_checked(file, None).await.err()?;
        let remedy = if error.is_fault_of_store() { Remedy::TryAgain } else { Remedy::RemoveAndIngest };
        Some(Problem { run_id: Some(entry.manifest.run_id.clone()), error, remedy })
    }

    async fn record_problems(&self) -> Result<Vec<Problem>> {
        // Files are listed before records are read, so a run committed in between has its record.
        let runs_files = self.store.list(RUNS.name).await?;
        let audit = Audit::of(&self.store).await?;
        let mut problems: Vec<Problem> = audit.flaws.iter().map(|flaw| flaw_problem(&audit, flaw)).collect();
        if audit.has_false_snapshot {
            let error = self.store.damaged(SNAPSHOTS, "a snapshot holds an altered record");
            problems.push(Problem { run_id: None, error, remedy: Remedy::Repair });
        }
        for run in audit.unrecorded_runs(&self.store, &runs_files).await? {
            if !is_explained(&run, &audit.flaws) && self.was_committed(&run).await? {
                let source = run.origin.map_or("its input".to_owned(), |origin| origin.source);
                let error =
                    self.store.damaged(&run.key, format!("the manifest of its run is missing; ingest {source} again"));
                problems.push(Problem { run_id: Some(run.run_id), error, remedy: Remedy::RestoreRecord });
            }
        }
        Ok(problems)
    }

    /// Where a commit leaves a copy, complete files without one are those of a killed or a running writer.
    async fn was_committed(&self, run: &Unrecorded) -> Result<bool> {
        let Some(key) = DataKey::parse(&run.key).filter(|key| !key.is_committed_with_copy()) else { return Ok(false) };
        Ok(!Claimant::Gc.holds(&self.store, key.attempt).await?)
    }
}

fn flaw_problem(audit: &Audit, flaw: &Flaw) -> Problem {
    let run_key = RecordKey::parse(&flaw.key).map(RecordKey::run_key);
    let entry = audit.catalog.all_entries().find(|entry| Some(entry.key.as_str()) == run_key);
    Problem {
        run_id: entry.map(|entry| entry.manifest.run_id.clone()),
        error: flaw.error.clone(),
        remedy: if flaw.true_body.is_some() { Remedy::Repair } else { Remedy::RestoreRecord },
    }
}

/// Whether the run's record is among the flaws already.
fn is_explained(run: &Unrecorded, flaws: &[Flaw]) -> bool {
    run.origin.as_ref().is_some_and(|origin| flaws.iter().any(|flaw| flaw.key.contains(&origin.content_hash)))
}
