//! A roll-up that also finds each run's structure.

use std::collections::BTreeMap;

use arrow::array::RecordBatch;
use futures::{StreamExt, TryStreamExt};
use poplake_lake::Entry;
use poplake_lake::schema::ITERATIONS;
use poplake_results::structure::Structure;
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
            let iterations = iteration_rows(&analyses)?;
            let outputs = self.loop_metrics(iterations.values().cloned().collect()).await?;
            Ok::<_, Error>((analyses, iterations, outputs))
        };
        let is_tight = |limit: usize| limit < ROOM_FOR_BOTH_BYTES || self.runs.iter().any(is_wide);
        let must_take_turns = engine.memory_limit.is_some_and(is_tight);
        let (mut outcomes, (analyses, mut iterations, outputs)) = if must_take_turns {
            let analyses = searches.await?;
            (self.run(depth).await?, with_metrics(analyses).await?)
        } else {
            futures::try_join!(self.run(depth), async { with_metrics(searches.await?).await })?
        };

        let mut metrics = harvest::metrics(engine.library.view(LOOP_METRICS).into_iter(), &outputs)?;
        for (run_id, analysis) in analyses {
            if let Some(Ok(measured)) = outcomes.get_mut(run_id) {
                measured.iterations = iterations.remove(run_id);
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

    async fn loop_metrics(&self, batches: Vec<RecordBatch>) -> Result<Outputs> {
        let views = Vec::from_iter((!batches.is_empty()).then_some(LOOP_METRICS));
        self.provide(ITERATIONS.name, memory_table(ITERATIONS.arrow(), batches)?);
        Outputs::evaluate(&self.session, &views).await
    }
}

/// By run id, of the runs that have a loop.
fn iteration_rows<'a>(analyses: &[(&'a str, Analysis)]) -> Result<BTreeMap<&'a str, RecordBatch>> {
    let looping = analyses.iter().filter(|(_, analysis)| !analysis.iterations.is_empty());
    looping.map(|(run_id, analysis)| Ok((*run_id, ITERATIONS.batch(run_id, &analysis.iterations)?.1))).collect()
}

fn add(measured: &mut Measured, structure: Structure, mut metrics: Vec<Measure>) {
    if let Some(reason) = &structure.no_loop {
        let note = Some(format!("no main loop: {reason}"));
        metrics.push(Measure { metric: ITERATIONS.name.to_owned(), value: None, note });
    }
    harvest::add_to_results(&mut measured.results, metrics);
    measured.detail.structure = Some(structure);
}
