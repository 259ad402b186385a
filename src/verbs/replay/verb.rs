//! The verb: load the run's graph once, and ask it everything.

use std::sync::Arc;

use poplake_lake::Entry;
use poplake_model::{Diagnostic, Severity};
use poplake_query::DEFINITIONS_VERSION;
use poplake_query::measure::Measured;
use poplake_query::replay::{bursts, eager_limit, graph, measure_replayed};
use poplake_replay::{Graph, Predictor};
use poplake_results::NetworkStudy;

use super::options::ReplayOptions;
use super::predictions::{Predictions, Targets, changes, misplaced};
use super::questions::Questions;
use super::store::{self, Predicted};
use crate::error::{Error, Result};
use crate::lake::Lake;
use crate::options::IngestOptions;
use crate::run::Run;
use crate::units::Size;

/// A run measured with a fresh ideal replay, and its what-if runs.
pub struct Replayed {
    pub(crate) run: Run,
    pub(crate) measured: Measured,
    pub(crate) predictions: Predictions,
}

impl Replayed {
    /// A hybrid run has the replay's factors at its MPI level.
    pub fn metric(&self, name: &str) -> Option<f64> {
        let metrics = &self.measured.results.metrics;
        *metrics.get(name).or_else(|| metrics.get(&format!("mpi_{name}")))?
    }

    /// One for each what-if run, `None` if its costs overflow. The factors of `faster` vary fastest, then bandwidth,
    /// latency, CPU speed, the nodes' settings and the machine.
    pub fn predicted_runtimes_ns(&self) -> Vec<Option<i64>> {
        self.predictions.what_ifs.iter().map(|what_if| what_if.runtime_ns).collect()
    }

    /// What `fit` and `sweep` found.
    pub fn network(&self) -> Option<&NetworkStudy> {
        self.predictions.network.as_ref()
    }

    /// The run that `store` added.
    pub fn stored_run(&self) -> Option<&Run> {
        self.predictions.stored.as_ref()
    }
}

/// A run that is ready to be replayed.
struct Loaded {
    /// A scratch lake, if the run was named as a file.
    lake: Lake,
    entry: Entry,
    graph: Arc<Graph>,
}

impl Lake {
    /// `run` is a stored run's name or id, or a trace file.
    pub async fn replay(&self, run: &str, options: &ReplayOptions) -> Result<Replayed> {
        let questions = checked_questions(options)?;
        let loaded = self.load(run, options).await?;
        self.measure_and_answer(loaded, questions, options).await
    }

    /// The same with the run's metrics, but no tables of the ideal replay. Stored metrics serve where they would not differ.
    pub(crate) async fn replay_briefly(&self, run: &str, options: &ReplayOptions) -> Result<Replayed> {
        let questions = checked_questions(options)?;
        let loaded = self.load(run, options).await?;
        if !loaded.has_stored_replay(options)? {
            return self.measure_and_answer(loaded, questions, options).await;
        }
        let predictions = self.answer(&loaded, questions, options).await?;
        let measured = Measured { results: loaded.entry.manifest.results.clone(), ..Measured::default() };
        Ok(Replayed { run: Run(loaded.entry), measured, predictions })
    }

    /// The what-if runs alone, which spares measuring the run again.
    pub(crate) async fn predict(&self, run: &str, options: &ReplayOptions) -> Result<Predictions> {
        let questions = checked_questions(options)?;
        let loaded = self.load(run, options).await?;
        if !loaded.has_stored_replay(options)? {
            let graph = Arc::clone(&loaded.graph);
            let diagnostics = tokio::task::spawn_blocking(move || graph.ideal().diagnostics().into_rows()).await?;
            self.warn_of_news(&diagnostics, &loaded.entry);
        }
        self.answer(&loaded, questions, options).await
    }

    async fn measure_and_answer(
        &self,
        loaded: Loaded,
        questions: Questions,
        options: &ReplayOptions,
    ) -> Result<Replayed> {
        let scratch = self.open_scratch().await?;
        let graph = Arc::clone(&loaded.graph);
        let (replayed, measured) =
            measure_replayed(&loaded.lake.engine, &loaded.entry, graph, &options.scope()?, &scratch.engine.lake)
                .await?;
        self.warn_of_news(&replayed.manifest.diagnostics, &loaded.entry);
        let predictions = self.answer(&loaded, questions, options).await?;
        Ok(Replayed { run: Run(replayed), measured, predictions })
    }

    async fn load(&self, run: &str, options: &ReplayOptions) -> Result<Loaded> {
        let reading = IngestOptions { allow_partial: options.allow_partial, ..IngestOptions::default() };
        let reader = if options.may_name_structure()? { self.clone() } else { self.without_structure() };
        let (lake, entry) = reader.target(run, reading).await?;
        let eager_limit = options.eager_limit.map_or_else(|| eager_limit(&entry), |Size(bytes)| bytes);
        let graph = Arc::new(graph(&lake.engine, &entry, eager_limit).await?);
        Ok(Loaded { lake, entry, graph })
    }

    /// Of what this replay finds and the stored one did not.
    fn warn_of_news(&self, diagnostics: &[Diagnostic], stored: &Entry) {
        for diagnostic in diagnostics {
            if diagnostic.severity == Severity::Warning && !stored.manifest.diagnostics.contains(diagnostic) {
                self.warn(&diagnostic.message);
            }
        }
    }

    async fn answer(&self, loaded: &Loaded, questions: Questions, options: &ReplayOptions) -> Result<Predictions> {
        let targets = Arc::new(loaded.targets(&questions).await?);
        let mut predictions = tokio::task::spawn_blocking({
            let (graph, targets) = (Arc::clone(&loaded.graph), Arc::clone(&targets));
            move || Predictions::new(&graph, &questions, &targets)
        })
        .await??;
        if let (Some(name), [what_if]) = (&options.store, predictions.what_ifs.as_slice()) {
            let changes = changes(&what_if.program, &targets, loaded.graph.budget());
            let timeline = Predictor::new(&loaded.graph).timeline(&what_if.platform.scenario(), &changes);
            let timeline = timeline.map_err(misplaced(&what_if.platform))?;
            let predicted = Predicted { source: &loaded.lake, measured: &loaded.entry, what_if, timeline };
            predictions.stored = Some(predicted.store(self, name).await?);
        }
        Ok(predictions)
    }
}

impl Loaded {
    /// Whether the run's stored results are those of the ideal replay that the options ask for.
    fn has_stored_replay(&self, options: &ReplayOptions) -> Result<bool> {
        let manifest = &self.entry.manifest;
        let is_current = manifest.results.version == DEFINITIONS_VERSION && manifest.facts.no_replay.is_none();
        let is_as_stored = options.eager_limit.is_none() && options.ignore_events.is_empty();
        Ok(is_current && is_as_stored && options.part.focus()?.is_whole())
    }

    async fn targets(&self, questions: &Questions) -> Result<Targets> {
        let mut targets = Targets::new();
        for name in questions.programs[0].iter().map(|improvement| &improvement.target) {
            if targets.contains_key(name) {
                continue;
            }
            let bursts = bursts(&self.lake.engine, &self.entry, name).await?;
            if bursts.is_empty() {
                return Err(Error::usage(format!("{name:?} holds no time between MPI calls on a rank's first thread")));
            }
            targets.insert(name.clone(), bursts);
        }
        Ok(targets)
    }
}

/// Fails on whatever is wrong with the options, before any trace is opened.
fn checked_questions(options: &ReplayOptions) -> Result<Questions> {
    let questions = Questions::new(options)?;
    let count = questions.what_if_count;
    if !options.scope()?.focus.is_whole() && count > 0 {
        return Err(Error::usage("what-if runs replay the whole run, so they take no window or region"));
    }
    if let Some(name) = &options.store {
        store::check_name(name)?;
        if count != 1 {
            return Err(Error::usage(format!("--store takes one what-if run, and these options make {count}")));
        }
    }
    Ok(questions)
}
