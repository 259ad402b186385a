//! Adds its ideal replay to a staged trace.

use std::sync::Arc;

use poplake_model::Run;
use poplake_query::measure::{EarlySearch, MOST_BURSTS};
use poplake_replay::Recording;

use super::plan::Plan;
use super::staged::{HeadStart, Staged};
use crate::Result;

/// `run` is the one that is staged. `is_alone` says that no other input wants the cores. On failure nothing stays staged.
pub async fn add(plan: &Plan, staged: Staged, mut run: Run, recording: Recording, is_alone: bool) -> Result<Staged> {
    let Staged { staging, mut draft } = staged;
    let lake = &plan.lake;
    let mpi_calls = recording.mpi_calls() as i64;
    if is_alone && lake.finds_structure {
        let search = EarlySearch::begin(&lake.engine, &draft.entry);
        draft.head_start = Some(HeadStart { search, mpi_calls });
    }
    let eager_limit = plan.options.eager_limit_bytes();
    let replay = move || {
        // Findings replay only a stretch of a larger graph, so that gives way to the roll-up.
        let kept = |graph| (mpi_calls <= MOST_BURSTS).then(|| Arc::new(graph));
        (recording.replay(&mut run, eager_limit, &staging).map(|graph| (run, kept(graph))), staging)
    };
    let (replayed, staging) = tokio::task::spawn_blocking(replay).await?;
    warn_if_unspilled(plan);

    let completed = async {
        let (run, graph) = replayed?;
        draft.leftovers.graph = graph;
        let manifest = &mut draft.entry.manifest;
        manifest.facts = run.facts;
        manifest.diagnostics = run.diagnostics.into_rows();
        manifest.files = staging.finish_run(&Run::default()).await?;
        Ok(())
    };
    match completed.await {
        Ok(()) => Ok(Staged { staging, draft }),
        Err(error) => {
            staging.discard().await;
            Err(error)
        }
    }
}

fn warn_if_unspilled(plan: &Plan) {
    if let Some(cause) = plan.lake.engine.budget.take_failure() {
        let folder = std::env::temp_dir();
        let folder = folder.display();
        plan.lake.warn(format!("the replay may have exceeded --memory-limit: cannot spill to {folder}: {cause}"));
    }
}
