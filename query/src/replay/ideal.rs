//! Measures a run with a new ideal replay in place of its stored one.

use std::sync::Arc;

use poplake_lake::schema::{CRITICAL_PATH, REPLAY_STEPS};
use poplake_lake::{Entry, Lake};
use poplake_model::Run;
use poplake_replay::Graph;

use crate::engine::{Engine, LakeTable};
use crate::error::{Error, Result};
use crate::measure::{Depth, Measured, Measurement, Scope};

const SCRATCH_URL: &str = "poplake://scratch";

/// The replay's tables go to `scratch`. The entry that is returned has the new replay's diagnostics, and no others.
pub async fn measure_replayed(
    engine: &Engine,
    entry: &Entry,
    graph: Arc<Graph>,
    scope: &Scope,
    scratch: &Lake,
) -> Result<(Entry, Measured)> {
    let run_id = &entry.manifest.run_id;
    let staging = scratch.stage_for(run_id.clone());
    let mut replayed = entry.clone();
    let replay = move || {
        let replay = graph.ideal();
        replay.describe_in(&mut replayed.manifest.facts);
        replayed.manifest.diagnostics = replay.diagnostics().into_rows();
        replay.write(&staging).map(|()| (staging, replayed))
    };
    let written = tokio::task::spawn_blocking(replay).await?;
    let (staging, replayed) = written.map_err(|error| Error::Unusable(error.to_string()))?;
    let files = staging.finish_run(&Run::default()).await?;

    engine.register(SCRATCH_URL, scratch)?;
    let measurement = Measurement::new(engine, std::slice::from_ref(&replayed), scope, Depth::Detail).await?;
    for table in [&REPLAY_STEPS, &CRITICAL_PATH] {
        let own = files.iter().filter(|file| file.table() == table.name).map(|file| (run_id.clone(), file.clone()));
        measurement.provide(table.name, Arc::new(LakeTable::new(SCRATCH_URL, table, own.collect())?));
    }
    let outcome = measurement.run(Depth::Detail).await?.remove(run_id);
    let measured = outcome.unwrap_or_else(|| Err("it holds nothing".to_owned())).map_err(Error::Usage)?;
    Ok((replayed, measured))
}
