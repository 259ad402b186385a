//! Ingests small inputs side by side, so that the SQL library is planned once for all of them.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{TimeDelta, Utc};
use futures::StreamExt;
use poplake_lake::Entry;
use poplake_query::measure::{Depth, Measured, Measurement, Scope};
use poplake_query::replay::study_ahead;
use poplake_results::Focus;

use super::commit::commit;
use super::inputs::Input;
use super::outcome::Ingested;
use super::plan::Plan;
use super::read;
use super::staged::{HeadStart, Leftovers, Staged};
use crate::runtime::parallel_reads;
use crate::{Error, Lake, Result};

pub const RUNS_PER_BATCH: usize = 64;
/// A larger input has all cores to itself.
const BYTES_PER_BATCH: u64 = 8 << 20;
const COMMITS_AT_ONCE: usize = 16;

pub fn split(mut inputs: &[Input]) -> Vec<&[Input]> {
    let mut batches = Vec::new();
    while !inputs.is_empty() {
        let mut bytes = 0;
        let fitting = inputs.iter().take(RUNS_PER_BATCH).take_while(|input| {
            bytes += input.bytes;
            bytes <= BYTES_PER_BATCH
        });
        let (batch, rest) = inputs.split_at(fitting.count().max(1));
        batches.push(batch);
        inputs = rest;
    }
    batches
}

pub async fn ingest(plan: &Arc<Plan>, inputs: &[Input], ingested: &mut Ingested) {
    let lake = &plan.lake;
    if lake.interruption.is_requested() {
        return;
    }
    let mut staged = stage_all(plan, inputs, ingested).await;
    let mut results = tokio::select! {
        results = roll_up(lake, &mut staged) => results,
        () = lake.interruption.requested() => HashMap::new(),
    };
    let commits = staged.into_iter().map(|run| {
        let measured = results.remove(&run.draft.entry.manifest.run_id).unwrap_or(Err(Error::Interrupted));
        commit(Arc::clone(plan), run, measured)
    });
    for outcome in side_by_side(commits.collect(), COMMITS_AT_ONCE).await {
        match outcome {
            Ok(run) => {
                run.warnings.iter().for_each(|warning| lake.warn(format!("{}: {warning}", run.run.name())));
                ingested.runs.push(run);
            }
            Err(error) => lake.fail(error, &mut ingested.failures),
        }
    }
}

async fn stage_all(plan: &Arc<Plan>, inputs: &[Input], ingested: &mut Ingested) -> Vec<Staged> {
    let is_alone = inputs.len() == 1;
    let reads = inputs.iter().map(|input| read::stage(Arc::clone(plan), input.clone(), is_alone));
    let mut staged = Vec::new();
    for outcome in side_by_side(reads.collect(), parallel_reads()).await {
        match outcome {
            Ok(runs) => staged.extend(runs),
            Err(error) => plan.lake.fail(error, &mut ingested.failures),
        }
    }
    // Runs of one instant keep the order in which they were given.
    for (order, run) in (0..).zip(&mut staged) {
        run.draft.entry.manifest.ingested = Utc::now() + TimeDelta::nanoseconds(order);
    }
    staged
}

/// The outcomes are in the order of the tasks.
async fn side_by_side<T: Send + 'static>(
    tasks: Vec<impl Future<Output = Result<T>> + Send + 'static>,
    at_once: usize,
) -> Vec<Result<T>> {
    futures::stream::iter(tasks).map(tokio::spawn).buffered(at_once).map(|joined| joined?).collect().await
}

/// By run id. All at once; if that fails, one by one, so that only the run at fault is lost.
async fn roll_up(lake: &Lake, staged: &mut [Staged]) -> HashMap<String, Result<Measured>> {
    let mut runs = Vec::new();
    let mut leftovers = HashMap::new();
    let mut head_starts = HashMap::new();
    for Staged { draft, .. } in staged.iter_mut().filter(|run| run.draft.is_kept) {
        head_starts.extend(draft.head_start.take().map(|begun| (draft.entry.manifest.run_id.clone(), begun)));
        runs.push(draft.entry.clone());
        leftovers.insert(draft.entry.manifest.run_id.clone(), std::mem::take(&mut draft.leftovers));
    }
    if runs.len() > 1
        && let Ok(results) = measure(lake, &runs, &leftovers, None).await
    {
        return results;
    }
    let mut results = HashMap::new();
    for entry in &runs {
        match measure(lake, std::slice::from_ref(entry), &leftovers, head_starts.remove(&entry.manifest.run_id)).await {
            Ok(result) => results.extend(result),
            Err(error) => drop(results.insert(entry.manifest.run_id.clone(), Err(error))),
        }
    }
    results
}

async fn measure(
    lake: &Lake,
    runs: &[Entry],
    leftovers: &HashMap<String, Leftovers>,
    head_start: Option<HeadStart>,
) -> Result<HashMap<String, Result<Measured>>> {
    let mut measurement = Measurement::new(&lake.engine, runs, &Scope::default(), Depth::Detail).await?;
    let mut tallies = HashMap::new();
    for (run_id, own) in leftovers {
        tallies.extend(own.tallies.clone().map(|sums| (run_id.clone(), sums)));
        measurement.graphs.extend(own.graph.clone().map(|graph| (run_id.clone(), graph)));
    }
    measurement.use_tallies(&tallies)?;
    let results = match head_start {
        Some(HeadStart { search, mpi_calls }) => {
            let measuring = measurement.run_with_search(&lake.engine, search, Depth::Detail);
            let (mut results, network) = futures::try_join!(measuring, study_ahead(&lake.engine, &runs[0], mpi_calls))?;
            results.values_mut().flatten().for_each(|measured| measured.detail.network.clone_from(&network));
            results
        }
        None if lake.finds_structure => {
            measurement.run_with_structure(&lake.engine, &Focus::default(), Depth::Detail).await?
        }
        None => measurement.run(Depth::Detail).await?,
    };
    Ok(results.into_iter().map(|(run_id, result)| (run_id, result.map_err(Error::unusable))).collect())
}
