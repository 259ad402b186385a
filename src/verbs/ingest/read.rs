//! Reads one input into staged files.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use chrono::Utc;
use poplake_lake::{Difference, Entry, Manifest, Reading, Staging};
use poplake_model::{Content, ReadOptions, Run};
use poplake_query::measure::LOOP_MARKER;
use poplake_replay::{Recorder, Recording};

use super::inputs::Input;
use super::plan::Plan;
use super::replay;
use super::staged::{Draft, Leftovers, Staged};
use crate::{Date, Event, IngestOptions, Result};

const PROGRESS_PERIOD: Duration = Duration::from_millis(200);

struct Contents {
    runs: Vec<Run>,
    /// Of the only run, if that is to be replayed.
    recording: Option<Recording>,
}

/// An input that `is_alone` has all cores, and tells its progress. On failure nothing stays staged.
pub async fn stage(plan: Arc<Plan>, input: Input, is_alone: bool) -> Result<Vec<Staged>> {
    let storage = &plan.lake.engine.lake;
    let (contents, first_staging) = read_in_background(&plan, &input, is_alone).await?;
    let mut stagings = vec![first_staging];
    let drafted: Result<(Contents, Vec<Draft>)> = async {
        let contents = contents?;
        let mut drafts = Vec::new();
        for (index, run) in contents.runs.iter().enumerate() {
            stagings.resize_with(index + 1, || storage.stage());
            drafts.push(draft(&plan, &input, run, &stagings[index]).await?);
        }
        Ok((contents, drafts))
    }
    .await;
    let (Contents { mut runs, recording }, drafts) = match drafted {
        Ok(drafted) => drafted,
        Err(error) => {
            futures::future::join_all(stagings.into_iter().map(Staging::discard)).await;
            return Err(input.blame(error));
        }
    };
    let mut staged = Vec::from_iter(stagings.into_iter().zip(drafts).map(|(staging, draft)| Staged { staging, draft }));
    if let Some((run, recording)) = runs.pop().zip(recording)
        && let Some(only) = staged.pop_if(|only| only.draft.is_kept)
    {
        staged.push(replay::add(&plan, only, run, recording, is_alone).await.map_err(|error| input.blame(error))?);
    }
    Ok(staged)
}

/// Hands the staging back even if the input is bad, so that it can be discarded.
async fn read_in_background(
    plan: &Arc<Plan>,
    input: &Input,
    tells_progress: bool,
) -> Result<(Result<Contents>, Staging)> {
    let read_bytes = Arc::new(AtomicU64::new(0));
    let mut reading = tokio::task::spawn_blocking({
        let (plan, input, read_bytes) = (Arc::clone(plan), input.clone(), Arc::clone(&read_bytes));
        let staging = plan.lake.engine.lake.stage();
        move || (read(&plan, &input, read_bytes, &staging), staging)
    });
    let source = input.source();
    let tell = |read_bytes: u64| {
        let event =
            Event::Progress { input: &source, read_bytes: read_bytes.min(input.bytes), total_bytes: input.bytes };
        plan.lake.settings.listener.tell(event);
    };
    if !tells_progress {
        return Ok(reading.await?);
    }
    loop {
        match tokio::time::timeout(PROGRESS_PERIOD, &mut reading).await {
            Ok(outcome) => {
                tell(input.bytes);
                return Ok(outcome?);
            }
            Err(_) => tell(read_bytes.load(Relaxed)),
        }
    }
}

fn read(plan: &Plan, input: &Input, progress: Arc<AtomicU64>, staging: &Staging) -> Result<Contents> {
    let Plan { lake, options, .. } = plan;
    let budget = &lake.engine.budget;
    let read_options = ReadOptions {
        allow_partial: options.allow_partial,
        event_map: options.event_map.clone(),
        memory_limit: lake.engine.memory_limit,
        budget: budget.clone(),
        progress,
        interrupted: Arc::clone(&lake.interruption.flag),
    };
    let has_timeline = input.reader.content() == Content::Trace;
    if !has_timeline || options.no_replay {
        let mut runs = input.reader.read(&input.path, &read_options, staging)?;
        runs.iter_mut().filter(|_| has_timeline).for_each(poplake_replay::skip);
        return Ok(Contents { runs, recording: None });
    }
    let recorder = Recorder::new(staging, budget);
    let mut runs = input.reader.read(&input.path, &read_options, &recorder)?;
    let recording = match runs.as_mut_slice() {
        [only] => recorder.finish(only),
        _ => None,
    };
    Ok(Contents { runs, recording })
}

async fn draft(plan: &Plan, input: &Input, run: &Run, staging: &Staging) -> Result<Draft> {
    let stored = plan.lake.engine.lake.find(&run.content_hash).await?;
    let mut manifest = manifest(plan, input, run, staging);
    let reading = reading(run, &plan.options);
    let mut differences = stored.as_ref().map(|stored| stored.differences(&reading)).unwrap_or_default();
    manifest.reading = Some(reading);
    let is_kept = stored.is_none() || plan.options.replace && !differences.is_empty();
    // Every run of release 1 might differ. That is worth a word only if an option asks for a particular reading.
    if plan.options.eager_limit.is_none() && plan.options.event_map.is_none() {
        differences.retain(|difference| *difference != Difference::Unrecorded);
    }
    if is_kept {
        // The other labels of a run that is replaced are inherited later. This one steers the analysis.
        if let Some(marker) = stored.as_ref().and_then(|stored| stored.label(LOOP_MARKER)) {
            manifest.labels.entry(LOOP_MARKER.to_owned()).or_insert_with(|| marker.to_owned());
        }
        manifest.files = staging.finish_run(run).await?;
    }
    Ok(Draft {
        entry: Entry::new(String::new(), manifest),
        stored,
        differences,
        is_kept,
        leftovers: Leftovers { tallies: run.tallies.clone(), graph: None },
        head_start: None,
    })
}

fn manifest(plan: &Plan, input: &Input, run: &Run, staging: &Staging) -> Manifest {
    let mut labels = run.labels.clone();
    labels.extend(plan.labels.clone());
    Manifest {
        run_id: staging.run_id.clone(),
        name: run.name.clone(),
        content_hash: run.content_hash.clone(),
        source: input.source(),
        time: plan.time.or(run.commit_time).or(run.facts.recorded).unwrap_or_else(Utc::now),
        facts: run.facts.clone(),
        labels,
        given: plan.given.clone(),
        arrival: plan.arrival,
        replay_of: plan.replay_of.clone().filter(|_| run.facts.is_simulated()),
        diagnostics: run.diagnostics.clone().into_rows(),
        ..Manifest::default()
    }
}

fn reading(run: &Run, options: &IngestOptions) -> Reading {
    Reading {
        eager_limit: run.facts.no_replay.is_none().then(|| options.eager_limit_bytes()),
        time: options.time.map(|Date(time)| time),
        companions: run.settings.clone(),
    }
}
