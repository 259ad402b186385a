//! Takes inputs into the lake: read, roll up in batches, commit. One bad input does not stop the others.

mod dimemas;
mod download;
pub mod inputs;
mod labels;
mod read;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use chrono::{DateTime, Utc};
use futures::StreamExt;
use poplake_lake::schema::RUNS;
use poplake_lake::{Edit, Entry, Lake, Outcome};
use poplake_model::Severity;
use poplake_model::tally::Tallies;
use poplake_query::engine::{Engine, run_row};
use poplake_query::measure::{Depth, Measured, Measurement, Scope, store_results};
use poplake_query::select;
use tempfile::TempDir;

use crate::cli::IngestFlags;
use crate::context::{Context, runs_of};
use crate::failure::{Failure, Result};
use crate::output::{say, warn};
use inputs::Input;
use read::Staged;

/// The library is planned once for this many runs.
pub const RUNS_PER_BATCH: usize = 64;
/// Inputs are read side by side until a batch holds this much; a larger one has all cores to itself.
const BATCH_BYTES: u64 = 8 << 20;
const COMMITS_AT_ONCE: usize = 16;
/// One ingest in this many checks whether compacting pays, so that the others cost the same in any lake.
const INGESTS_PER_COMPACTION: usize = 16;

pub struct Ingester {
    context: Context,
    engine: Engine,
    flags: IngestFlags,
    event_map: poplake_paraver::EventMap,
    labels: BTreeMap<String, String>,
    time: Option<DateTime<Utc>>,
    replay_of: Option<String>,
}

#[derive(Default)]
pub struct Ingested {
    /// In the order of the inputs, each with whether it is new.
    pub runs: Vec<(Entry, bool)>,
    /// They have been printed.
    pub failures: Vec<String>,
}

impl Ingested {
    pub fn status(&self) -> Result<()> {
        if self.failures.is_empty() { Ok(()) } else { Err(Failure::unusable("")) }
    }

    /// Each run once.
    pub fn entries(&self) -> Vec<Entry> {
        let mut seen = std::collections::HashSet::new();
        self.runs.iter().filter(|(entry, _)| seen.insert(&entry.key)).map(|(entry, _)| entry.clone()).collect()
    }

    fn fail(&mut self, failure: Failure) {
        if !matches!(failure, Failure::Interrupted) {
            say(format!("error: {failure}"));
        }
        self.failures.push(failure.to_string());
    }
}

impl Ingester {
    pub async fn new(context: &Context, engine: Engine, flags: IngestFlags) -> Result<Arc<Self>> {
        let read_map = |path: &Path| {
            let text = poplake_model::input::read_text(path)?;
            poplake_paraver::EventMap::parse(&text)
                .map_err(|cause| Failure::unusable(format!("{}, {cause}", path.display())))
        };
        let event_map = flags.event_map.as_deref().map(read_map).transpose()?.unwrap_or_default();
        if flags.dimemas {
            dimemas::check_installed()?;
        }
        let mut labels = if flags.auto_labels { labels::from_environment() } else { BTreeMap::new() };
        labels.extend(flags.label.iter().cloned());
        let time = flags.time.or_else(|| labels::commit_time(labels.get("commit")?));
        let replay_of = match &flags.replay_of {
            Some(wanted) => Some(select::one(&runs_of(&engine.lake).await?, wanted)?.manifest.run_id.clone()),
            None => None,
        };
        Ok(Arc::new(Self { context: context.clone(), engine, flags, event_map, labels, time, replay_of }))
    }

    pub async fn ingest(self: Arc<Self>, arguments: &[String]) -> Result<Ingested> {
        let mut ingested = Ingested::default();
        let (mut inputs, mut downloads) = (Vec::new(), Vec::new());
        for argument in arguments {
            match inputs::discover(argument, &mut downloads).await {
                Ok(found) => inputs.extend(found),
                Err(failure) => ingested.fail(failure),
            }
        }
        let writing = self.context.writing.read().await;
        let mut rest = inputs.as_slice();
        while !rest.is_empty() && !self.is_interrupted() {
            let totals = rest.iter().scan(0, |bytes, input| {
                *bytes += input.bytes;
                Some(*bytes)
            });
            let batch;
            (batch, rest) =
                rest.split_at(totals.take(RUNS_PER_BATCH).take_while(|bytes| *bytes <= BATCH_BYTES).count().max(1));
            self.ingest_batch(batch, self.replay_of.clone(), &mut ingested).await;
        }
        for input in inputs.iter().filter(|_| self.flags.dimemas) {
            let measured = ingested
                .runs
                .iter()
                .find(|(entry, _)| dimemas::can_simulate(entry, input))
                .map(|(entry, _)| entry.clone());
            if let Some(measured) = measured.filter(|_| !self.is_interrupted()) {
                dimemas::simulate(&self, input, &measured, &mut ingested).await;
            }
        }
        drop(writing);
        if self.is_interrupted() {
            return Err(Failure::Interrupted);
        }
        let new = ingested.runs.iter().filter(|(_, is_new)| *is_new).count();
        if !self.flags.no_compact
            && fastrand::usize(..INGESTS_PER_COMPACTION) < new
            && let Err(error) = self.engine.lake.compact(true).await
        {
            warn(format!("the runs are stored, but the lake could not be compacted: {error}"));
        }
        Ok(ingested)
    }

    fn is_interrupted(&self) -> bool {
        self.context.interrupted.load(Ordering::Relaxed)
    }

    async fn ingest_batch(self: &Arc<Self>, inputs: &[Input], replay_of: Option<String>, ingested: &mut Ingested) {
        let is_alone = inputs.len() == 1;
        let reads: Vec<_> = inputs.iter().map(|input| read::stage(Arc::clone(self), input.clone(), is_alone)).collect();
        let reads = futures::stream::iter(reads).map(tokio::spawn).buffered(2 * rayon::current_num_threads());
        let mut staged: Vec<Staged> = Vec::new();
        for outcome in reads.collect::<Vec<_>>().await {
            match outcome.map_err(Failure::from).flatten() {
                Ok(runs) => staged.extend(runs),
                Err(failure) => ingested.fail(failure),
            }
        }
        for (order, run) in (0..).zip(&mut staged) {
            // Runs of one instant keep the order in which they were given.
            run.entry.manifest.ingested = Utc::now() + chrono::TimeDelta::nanoseconds(order);
            run.entry.manifest.replay_of = replay_of.clone().filter(|_| run.entry.manifest.facts.is_simulated());
        }
        let fresh: Vec<Entry> =
            staged.iter().filter(|run| run.present.is_none()).map(|run| run.entry.clone()).collect();
        let tallies = staged
            .iter_mut()
            .filter_map(|run| Some((run.entry.manifest.run_id.clone(), run.tallies.take()?)))
            .collect();
        let mut results = tokio::select! {
            results = self.roll_up(&fresh, &tallies) => results,
            () = async { while !self.is_interrupted() { tokio::time::sleep(std::time::Duration::from_millis(100)).await } } => BTreeMap::new(),
        };
        let commit = |run: Staged| {
            let measured = results.remove(&run.entry.manifest.run_id).unwrap_or(Err(Failure::Interrupted));
            Arc::clone(self).commit(run, measured)
        };
        let commits: Vec<_> = staged.into_iter().map(commit).collect();
        for outcome in
            futures::stream::iter(commits).map(tokio::spawn).buffered(COMMITS_AT_ONCE).collect::<Vec<_>>().await
        {
            match outcome.map_err(Failure::from).flatten() {
                Ok((entry, is_new)) => {
                    warnings(&entry).for_each(|warning| warn(format!("{}: {warning}", entry.manifest.name)));
                    ingested.runs.push((entry, is_new));
                }
                Err(failure) => ingested.fail(failure),
            }
        }
    }

    /// All at once; if that fails, one by one, so that only the run at fault is lost.
    async fn roll_up(
        &self,
        runs: &[Entry],
        tallies: &HashMap<String, Arc<Tallies>>,
    ) -> BTreeMap<String, Result<Measured>> {
        let mut results = BTreeMap::new();
        let mut batches = Vec::from_iter(Some(runs).filter(|runs| !runs.is_empty()));
        while let Some(batch) = batches.pop() {
            let measure = async {
                let measurement = Measurement::new(&self.engine, batch, &Scope::default(), Depth::Detail).await?;
                measurement.use_tallies(tallies)?;
                measurement.run(Depth::Detail).await
            };
            match (measure.await, batch) {
                (Ok(measured), _) => results
                    .extend(measured.into_iter().map(|(run_id, result)| (run_id, result.map_err(Failure::Unusable)))),
                (Err(error), [only]) => {
                    drop(results.insert(only.manifest.run_id.clone(), Err(Failure::unusable(error))))
                }
                (Err(_), several) => batches.extend(several.chunks(1)),
            }
        }
        results
    }

    async fn commit(
        self: Arc<Self>,
        Staged { staging, mut entry, present, .. }: Staged,
        measured: Result<Measured>,
    ) -> Result<(Entry, bool)> {
        let lake = &self.engine.lake;
        let prepare = async {
            if present.is_none() {
                entry.manifest.results = store_results(&staging, measured?).await?;
                entry.manifest.files.extend(staging.put_table(&RUNS, &RUNS.rows(&[run_row(&entry)])?).await?);
            }
            match warnings(present.as_ref().unwrap_or(&entry)).next().filter(|_| self.flags.strict) {
                Some(warning) => Err(Failure::unusable(format!("refused under --strict: {warning}"))),
                None => Ok(()),
            }
        };
        let outcome = match (prepare.await, present) {
            (Ok(()), None) => lake.commit(staging, entry.manifest.clone()).await.map_err(Failure::from),
            (Ok(()), Some(present)) => {
                staging.discard().await;
                Ok(Outcome::Duplicate(present))
            }
            (Err(failure), _) => {
                staging.discard().await;
                Err(failure)
            }
        };
        match outcome {
            Ok(Outcome::Committed(entry)) => Ok((entry, true)),
            Ok(Outcome::Duplicate(mut present)) => {
                merge_labels(lake, &mut present, &entry.manifest.labels).await?;
                if let Some(measured) =
                    entry.manifest.replay_of.filter(|id| present.manifest.replay_of.as_ref() != Some(id))
                {
                    lake.edit(&mut present, Edit::LinkReplay(measured)).await?;
                }
                Ok((present, false))
            }
            Err(Failure::Interrupted) => Err(Failure::Interrupted),
            Err(failure) => Err(Failure::unusable(format!("{}: {failure}", entry.manifest.source))),
        }
    }
}

fn warnings(entry: &Entry) -> impl Iterator<Item = String> {
    entry.diagnostics().filter(|diagnostic| diagnostic.severity == Severity::Warning).map(|diagnostic| match diagnostic
        .first_line
    {
        Some(line) => format!("{} (first on line {line})", diagnostic.message),
        None => diagnostic.message.clone(),
    })
}

/// Adds the labels that a stored run lacks, and warns of those on which it disagrees.
pub async fn merge_labels(lake: &Lake, present: &mut Entry, labels: &BTreeMap<String, String>) -> Result<()> {
    let mut added = BTreeMap::new();
    for (key, value) in labels {
        match present.label(key) {
            None => drop(added.insert(key.clone(), Some(value.clone()))),
            Some(kept) if kept != value => {
                let (name, run_id) = (&present.manifest.name, &present.manifest.run_id);
                warn(format!(
                    "{name} is stored already, as {run_id} with {key}={kept}; `poplake label` changes that to {value}"
                ));
            }
            Some(_) => {}
        }
    }
    if !added.is_empty() {
        lake.edit(present, Edit::Label(added)).await?;
    }
    Ok(())
}

/// Ingests inputs into a lake that lasts as long as the returned folder. Any failure is fatal.
pub async fn into_scratch(
    context: &Context,
    inputs: &[String],
    flags: IngestFlags,
) -> Result<(Engine, Vec<Entry>, TempDir)> {
    let (engine, folder) = context.scratch().await?;
    let ingested =
        Ingester::new(context, engine.clone(), IngestFlags { no_compact: true, ..flags }).await?.ingest(inputs).await?;
    ingested.status()?;
    Ok((engine, ingested.entries(), folder))
}
