//! A roll-up that also finds each run's structure.

use futures::{StreamExt, TryStreamExt};
use poplake_lake::Entry;
use poplake_lake::schema::ITERATIONS;
use poplake_results::{Focus, Measure};
use poplake_structure::{Analysis, Span};

use super::harvest::{self, Outputs};
use super::marks::Marks;
use super::measured::{Measured, Outcomes};
use super::measurement::{LOOP_METRICS, Measurement};
use super::scope::Depth;
use super::stretch;
use crate::Result;
use crate::engine::{Engine, memory_table};
use crate::select::has_table;
use crate::structure::{self, Request};

/// The label by which a user names what comes once in each iteration.
pub const LOOP_MARKER: &str = "loop_marker";
const RUNS_AT_ONCE: usize = 4;

impl Measurement {
    /// `focus` is that of the measurement. A region has no structure.
    pub async fn run_with_structure(&self, engine: &Engine, focus: &Focus, depth: Depth) -> Result<Outcomes> {
        let has_structure = |entry: &&Entry| focus.region.is_none() && has_table(entry, "intervals");
        let searches: Vec<_> =
            self.runs.iter().filter(has_structure).map(|entry| self.find(engine, entry, focus)).collect();
        let all_found = futures::stream::iter(searches).buffered(RUNS_AT_ONCE).try_collect::<Vec<_>>();
        let with_metrics = async {
            let analyses = all_found.await?;
            let outputs = self.loop_metrics(&analyses).await?;
            Ok((analyses, outputs))
        };
        let (mut outcomes, (analyses, outputs)) = futures::try_join!(self.run(depth), with_metrics)?;

        let mut metrics = harvest::metrics(engine.library.view(LOOP_METRICS).into_iter(), &outputs)?;
        for (run_id, analysis) in analyses {
            if let Some(Ok(measured)) = outcomes.get_mut(run_id) {
                add(measured, analysis, metrics.remove(run_id).unwrap_or_default().whole);
            }
        }
        Ok(outcomes)
    }

    async fn find<'a>(&self, engine: &Engine, entry: &'a Entry, focus: &Focus) -> Result<(&'a str, Analysis)> {
        let run_id = entry.manifest.run_id.as_str();
        let (from_ns, to_ns) = self.window(run_id).unwrap_or_default();
        let measured = Span::new(from_ns, to_ns);
        let marker = match entry.label(LOOP_MARKER) {
            Some(text) => {
                Some(Marks::of_run(engine, entry)?.loop_marker(text, entry.manifest.facts.duration_ns).await?)
            }
            None => None,
        };
        let request = if focus.iterations.is_some() || focus.is_fixed_window() {
            // The iterations keep the numbers that they have in the whole run.
            let whole = stretch::by_default(entry);
            Request { extent: Span::new(whole.from_ns, whole.to_ns), window: Some(measured), marker }
        } else {
            Request { extent: measured, window: None, marker }
        };
        Ok((run_id, structure::find(&engine.lake, entry, request).await?))
    }

    async fn loop_metrics(&self, analyses: &[(&str, Analysis)]) -> Result<Outputs> {
        let mut batches = Vec::new();
        for (run_id, analysis) in analyses.iter().filter(|(_, analysis)| !analysis.iterations.is_empty()) {
            batches.push(ITERATIONS.batch(run_id, &analysis.iterations)?.1);
        }
        let views = Vec::from_iter((!batches.is_empty()).then_some(LOOP_METRICS));
        self.provide(ITERATIONS.name, memory_table(ITERATIONS.arrow(), batches)?);
        Outputs::evaluate(&self.session, &views).await
    }
}

fn add(measured: &mut Measured, Analysis { structure, iterations }: Analysis, mut metrics: Vec<Measure>) {
    if let Some(reason) = &structure.no_loop {
        let note = Some(format!("no main loop: {reason}"));
        metrics.push(Measure { metric: ITERATIONS.name.to_owned(), value: None, note });
    }
    harvest::add_to_results(&mut measured.results, metrics);
    measured.detail.structure = Some(structure);
    measured.iterations = iterations;
}
