//! Refreshing the results that older definitions computed.

use poplake_lake::{Edit, Entry};
use poplake_query::DEFINITIONS_VERSION;
use poplake_query::engine::Engine;
use poplake_query::measure::{Depth, LOOP_MARKER, Measured, Measurement, Scope, load_detail, store_results};
use poplake_results::{Detail, Focus};

use crate::verbs::ingest::RUNS_PER_BATCH;
use crate::{Error, Lake, Result, Select};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recomputed {
    pub recomputed: usize,
    pub failures: Vec<Error>,
}

impl Lake {
    /// Computes the results of the selected runs afresh: of those that are stale, or with `force` of all.
    pub async fn recompute(&self, select: &Select, force: bool) -> Result<Recomputed> {
        let mut runs = self.runs_to_recompute(select, force).await?;
        let engine = self.engine_on_cluster().await?;
        runs.sort_by_key(is_clipped_by_default);
        let kinds = runs.chunk_by(|a, b| is_clipped_by_default(a) == is_clipped_by_default(b));
        let batches: Vec<&[Entry]> = kinds.flat_map(|alike| alike.chunks(RUNS_PER_BATCH)).collect();
        let mut failures = Vec::new();
        for batch in batches {
            let _staging = self.interruption.defer().await;
            if self.recompute_batch(&engine, batch).await.is_ok() {
                continue;
            }
            // One by one, only the run at fault fails.
            for entry in batch {
                if let Err(error) = self.recompute_batch(&engine, std::slice::from_ref(entry)).await {
                    self.fail(error.about(format!("run {}", entry.manifest.run_id)), &mut failures);
                }
            }
        }
        engine.lake.compact(true).await?;
        Ok(Recomputed { recomputed: runs.len() - failures.len(), failures })
    }

    /// Gives a stored run another loop marker, and the results that follow from it.
    pub(crate) async fn mark_loop(&self, mut entry: Entry, marker: &str) -> Result<Entry> {
        let label = [(LOOP_MARKER.to_owned(), Some(marker.to_owned()))];
        self.engine.lake.edit(&mut entry, Edit::Label(label.into())).await?;
        if entry.intervals_dropped {
            return Ok(entry);
        }
        Ok(self.recompute_batch(&self.engine, &[entry]).await?.remove(0))
    }

    async fn runs_to_recompute(&self, select: &Select, force: bool) -> Result<Vec<Entry>> {
        let catalog = self.catalog().await?;
        let mut due = select.checked_selector(&catalog)?.pick(&catalog)?;
        due.retain(|entry| force || entry.manifest.results.version != DEFINITIONS_VERSION);
        let (kept, due): (Vec<_>, Vec<_>) = due.into_iter().cloned().partition(|entry| entry.intervals_dropped);
        match kept.len() {
            0 => {}
            1 => self.warn("1 run without intervals kept the old results"),
            count => self.warn(format!("{count} runs without intervals kept the old results")),
        }
        Ok(due)
    }

    /// On a cluster only the metrics are computed afresh; the report's pictures stay.
    async fn recompute_batch(&self, engine: &Engine, runs: &[Entry]) -> Result<Vec<Entry>> {
        let depth = if engine.cluster.is_some() { Depth::Regions } else { Depth::Detail };
        let measurement = Measurement::new(engine, runs, &Scope::default(), depth).await?;
        let mut results = measurement.run_with_structure(engine, &Focus::default(), depth).await?;
        let mut renewed = Vec::new();
        for entry in runs {
            let measured = results.remove(&entry.manifest.run_id);
            let mut measured =
                measured.ok_or(Error::Internal("it was not measured".into()))?.map_err(Error::unusable)?;
            if depth == Depth::Regions {
                let stored = load_detail(&engine.lake, entry).await?;
                measured.detail =
                    Detail { regions: measured.detail.regions, structure: measured.detail.structure, ..stored };
            }
            renewed.push(self.commit_results(entry.clone(), measured).await?);
        }
        Ok(renewed)
    }

    async fn commit_results(&self, mut entry: Entry, measured: Measured) -> Result<Entry> {
        let storage = &self.engine.lake;
        let staging = storage.stage_for(entry.manifest.run_id.clone());
        match store_results(&staging, measured).await {
            Ok(results) => Ok(storage.commit_results(staging, &mut entry, results).await.map(|()| entry)?),
            Err(error) => {
                staging.discard().await;
                Err(error.into())
            }
        }
    }
}

/// Such a run is measured in this process, and must not keep its batch off the cluster.
fn is_clipped_by_default(entry: &Entry) -> bool {
    entry.manifest.facts.format == "nsys2prv"
}
