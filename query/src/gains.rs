//! Replaces the estimated gains of findings by those of replays.

use std::sync::Arc;

use poplake_lake::Entry;
use poplake_replay::Graph;
use poplake_results::structure::Structure;
use poplake_structure::trace::Subject;
use poplake_structure::{Analysis, Sample, SpeedUp, SpeedUps, StoredTrace};
use tokio::task::spawn_blocking;

use crate::Result;
use crate::engine::Engine;
use crate::graph::{eager_limit, graph, graph_of_stretch, obstacle};
use crate::structure::with_trace;

/// `at_hand` is the graph of the whole run, if its ingest has kept it.
pub async fn replay_trials(
    engine: &Engine,
    entry: &Entry,
    analysis: &mut Analysis,
    at_hand: Option<Arc<Graph>>,
) -> Result<()> {
    let Some(trials) = analysis.trials.take() else { return Ok(()) };
    let graph = match at_hand.filter(|_| trials.sample.stretch.is_none()) {
        Some(graph) => graph,
        None => Arc::new(graph_of(engine, entry, trials.sample).await?),
    };
    analysis.structure.findings = spawn_blocking(move || trials.run(&graph)).await?;
    Ok(())
}

/// The same for the findings on growth against a reference run.
pub async fn replay_growth(
    engine: &Engine,
    entry: &Entry,
    structure: &mut Structure,
    causes: Vec<SpeedUp>,
) -> Result<()> {
    if causes.is_empty() || obstacle(entry).is_some() {
        return Ok(());
    }
    let estimated = structure.clone();
    let plan = move |trace: &mut StoredTrace, subject: Subject| SpeedUps::new(trace, &subject, &estimated, causes);
    let Some(speed_ups) = with_trace(&engine.lake, entry, plan).await? else { return Ok(()) };
    let graph = graph_of(engine, entry, speed_ups.sample).await?;
    structure.findings = spawn_blocking(move || speed_ups.run(&graph)).await?;
    Ok(())
}

async fn graph_of(engine: &Engine, entry: &Entry, sample: Sample) -> Result<Graph> {
    match sample.stretch {
        Some(stretch) => graph_of_stretch(engine, entry, stretch.start_ns..stretch.end_ns).await,
        None => graph(engine, entry, eager_limit(entry)).await,
    }
}
