//! A roll-up that also finds each run's structure.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringViewArray};
use futures::{StreamExt, TryStreamExt};
use poplake_lake::Entry;
use poplake_lake::schema::ITERATIONS;
use poplake_results::structure::{Iteration, Structure};
use poplake_results::{Focus, Measure};
use poplake_structure::{Analysis, Span};

use super::harvest::{self, Outputs};
use super::measured::{Measured, Outcomes};
use super::measurement::{LOOP_METRICS, Measurement, is_wide};
use super::scope::Depth;
use super::search::{self, EarlySearch};
use crate::engine::{Engine, memory_table};
use crate::gains::replay_trials;
use crate::select::has_table;
use crate::structure::{self, Request};
use crate::{Error, Result};

const RUNS_AT_ONCE: usize = 4;
/// The program, a roll-up, and the largest replays of findings.
const ROOM_FOR_BOTH_BYTES: usize = 600_000_000;

impl Measurement {
    /// `focus` is that of the measurement. A region has no structure.
    pub async fn run_with_structure(&self, engine: &Engine, focus: &Focus, depth: Depth) -> Result<Outcomes> {
        let has_structure = |entry: &&Entry| focus.region.is_none() && has_table(entry, "intervals");
        let searches: Vec<_> =
            self.runs.iter().filter(has_structure).map(|entry| self.find(engine, entry, focus)).collect();
        self.run_beside(futures::stream::iter(searches).buffered(RUNS_AT_ONCE).try_collect(), engine, depth).await
    }

    /// The same for a measurement of one whole run, whose search has begun.
    pub async fn run_with_search(&self, engine: &Engine, search: EarlySearch, depth: Depth) -> Result<Outcomes> {
        let [entry] = &*self.runs else { return Err(Error::Internal("a search is of one run".to_owned())) };
        let found = async { Ok(vec![self.with_gains(engine, entry, search.finish(engine, entry).await?).await?]) };
        self.run_beside(found, engine, depth).await
    }

    /// `searches` gives the analyses with their runs' ids.
    async fn run_beside(
        &self,
        searches: impl Future<Output = Result<Vec<(&str, Analysis)>>>,
        engine: &Engine,
        depth: Depth,
    ) -> Result<Outcomes> {
        let with_metrics = async |analyses: Vec<_>| {
            let outputs = self.loop_metrics(&analyses).await?;
            Ok::<_, Error>((analyses, outputs))
        };
        let is_tight = |limit: usize| limit < ROOM_FOR_BOTH_BYTES || self.runs.iter().any(is_wide);
        let must_take_turns = engine.memory_limit.is_some_and(is_tight);
        let (mut outcomes, (analyses, outputs)) = if must_take_turns {
            let analyses = searches.await?;
            (self.run(depth).await?, with_metrics(analyses).await?)
        } else {
            futures::try_join!(self.run(depth), async { with_metrics(searches.await?).await })?
        };

        let mut metrics = harvest::metrics(engine.library.view(LOOP_METRICS).into_iter(), &outputs)?;
        for (run_id, analysis) in analyses {
            if let Some(Ok(measured)) = outcomes.get_mut(run_id) {
                measured.iterations = Some(analysis.iterations);
                add(measured, analysis.structure, metrics.remove(run_id).unwrap_or_default().whole);
            }
        }
        Ok(outcomes)
    }

    async fn find<'a>(&self, engine: &Engine, entry: &'a Entry, focus: &Focus) -> Result<(&'a str, Analysis)> {
        let run_id = entry.manifest.run_id.as_str();
        let (from_ns, to_ns) = self.window(run_id).unwrap_or_default();
        let measured = Span::new(from_ns, to_ns);
        let whole = search::of_whole_run(engine, entry).await?;
        let request = if focus.iterations.is_some() || focus.is_fixed_window() {
            // The iterations keep the numbers that they have in the whole run.
            Request { window: Some(measured), ..whole }
        } else {
            Request { extent: measured, ..whole }
        };
        self.with_gains(engine, entry, structure::find(&engine.lake, entry, request).await?).await
    }

    async fn with_gains<'a>(
        &self,
        engine: &Engine,
        entry: &'a Entry,
        mut analysis: Analysis,
    ) -> Result<(&'a str, Analysis)> {
        let run_id = entry.manifest.run_id.as_str();
        replay_trials(engine, entry, &mut analysis, self.graphs.get(run_id).cloned()).await?;
        Ok((run_id, analysis))
    }

    async fn loop_metrics(&self, analyses: &[(&str, Analysis)]) -> Result<Outputs> {
        let looping = analyses.iter().filter(|(_, analysis)| !analysis.iterations.is_empty());
        let batches: Vec<_> =
            looping.map(|(run_id, analysis)| spans(run_id, &analysis.iterations)).collect::<Result<_>>()?;
        let Some(schema) = batches.first().map(RecordBatch::schema) else { return Ok(Outputs::default()) };
        self.provide(ITERATIONS.name, memory_table(schema, batches)?);
        Outputs::evaluate(&self.session, &[LOOP_METRICS]).await
    }
}

/// The columns of `iterations` that the formulas read. All of them could fill the memory.
fn spans(run_id: &str, iterations: &[Iteration]) -> Result<RecordBatch> {
    let run_ids = StringViewArray::from_iter_values(std::iter::repeat_n(run_id, iterations.len()));
    let times = |time: fn(&Iteration) -> i64| Arc::new(Int64Array::from_iter_values(iterations.iter().map(time)));
    let columns: [(&str, ArrayRef); 3] =
        [("run_id", Arc::new(run_ids)), ("start_ns", times(|row| row.start_ns)), ("end_ns", times(|row| row.end_ns))];
    Ok(RecordBatch::try_from_iter(columns)?)
}

fn add(measured: &mut Measured, structure: Structure, mut metrics: Vec<Measure>) {
    if let Some(reason) = &structure.no_loop {
        let note = Some(format!("no main loop: {reason}"));
        metrics.push(Measure { metric: ITERATIONS.name.to_owned(), value: None, note });
    }
    harvest::add_to_results(&mut measured.results, metrics);
    measured.detail.structure = Some(structure);
}
