//! Reads one input into staged files.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use chrono::Utc;
use indicatif::{ProgressBar, ProgressStyle};
use poplake_lake::{Entry, Manifest, Staging};
use poplake_model::Run;
use poplake_model::input::ReadOptions;
use poplake_model::tally::Tallies;
use poplake_paraver::Options;

use super::Ingester;
use super::inputs::{Format, Input};
use crate::failure::{Failure, Result};
use crate::output::warn;

/// A run whose tables are written, and whose results are not.
pub struct Staged {
    pub staging: Staging,
    pub entry: Entry,
    /// The lake's run with the same content.
    pub present: Option<Entry>,
    pub tallies: Option<Arc<Tallies>>,
}

pub async fn stage(ingester: Arc<Ingester>, input: Input, shows_progress: bool) -> Result<Vec<Staged>> {
    let lake = &ingester.engine.lake;
    let options = ReadOptions {
        allow_partial: ingester.flags.allow_partial,
        interrupted: Arc::clone(&ingester.context.interrupted),
        ..ReadOptions::default()
    };
    let progress = Arc::clone(&options.progress);
    let (staging, reader, path) = (lake.stage(), Arc::clone(&ingester), input.clone());
    let mut reading = tokio::task::spawn_blocking(move || (read(&reader, &path, options, &staging), staging));
    // The bar draws only on a terminal.
    let bar = if shows_progress { ProgressBar::new(input.bytes) } else { ProgressBar::hidden() };
    bar.set_style(
        ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {eta}")
            .unwrap_or_else(|_| ProgressStyle::default_bar()),
    );
    let (runs, first) = loop {
        match tokio::time::timeout(Duration::from_millis(200), &mut reading).await {
            Ok(read) => break read?,
            Err(_) => bar.set_position(progress.load(Ordering::Relaxed)),
        }
    };
    bar.finish_and_clear();

    let mut stagings = vec![first];
    let describe_all = async {
        let mut described = Vec::new();
        for (index, run) in runs?.into_iter().enumerate() {
            stagings.resize_with(index + 1, || lake.stage());
            described.push((run.tallies.clone(), describe(&ingester, &input, run, &stagings[index]).await?));
        }
        Ok(described)
    };
    match describe_all.await {
        Ok(described) => Ok(stagings
            .into_iter()
            .zip(described)
            .map(|(staging, (tallies, (entry, present)))| Staged { staging, entry, present, tallies })
            .collect()),
        Err(failure) => {
            futures::future::join_all(stagings.into_iter().map(Staging::discard)).await;
            Err(name_source(failure, &input))
        }
    }
}

fn read(ingester: &Ingester, input: &Input, read: ReadOptions, staging: &Staging) -> poplake_model::Result<Vec<Run>> {
    match input.format {
        Format::Paraver => {
            let (flags, limit) = (&ingester.flags, ingester.context.global.memory_limit);
            let defaults = limit.map_or_else(Options::default, |bytes| Options::within(bytes as usize));
            let eager_limit = flags.eager_limit.or(defaults.eager_limit).filter(|_| !flags.no_replay);
            let options = Options { read, eager_limit, event_map: ingester.event_map.clone(), ..defaults };
            let run = poplake_paraver::read(&input.path, &options, staging)?;
            if let Some(cause) = poplake_replay::spill::take_failure() {
                let folder = std::env::temp_dir();
                warn(format!(
                    "the replay may have exceeded --memory-limit: cannot spill to {}: {cause}",
                    folder.display()
                ));
            }
            Ok(vec![run])
        }
        Format::Projections => Ok(vec![poplake_projections::read(&input.path, &read, staging)?]),
        Format::Profile => poplake_profiles::read(&input.path, &read),
        Format::Summary => poplake_summaries::read(&input.path, &read),
    }
}

/// The new run, and the stored one with its content if there is one.
async fn describe(ingester: &Ingester, input: &Input, run: Run, staging: &Staging) -> Result<(Entry, Option<Entry>)> {
    let present = ingester.engine.lake.find(&run.content_hash).await?;
    let files = if present.is_some() { Vec::new() } else { staging.finish_run(&run).await? };
    let manifest = Manifest {
        run_id: staging.run_id.clone(),
        name: run.name,
        content_hash: run.content_hash,
        source: input.source.clone(),
        time: ingester.time.or(run.facts.recorded).unwrap_or_else(Utc::now),
        facts: run.facts,
        labels: ingester.labels.clone(),
        diagnostics: run.diagnostics.into_rows(),
        files,
        ..Manifest::default()
    };
    Ok((Entry::new(String::new(), manifest), present))
}

/// Makes a message name the input as the user gave it, and not a download of it or only the lake.
fn name_source(failure: Failure, input: &Input) -> Failure {
    let Failure::Unusable(message) = failure else { return failure };
    let folder = |path: &str| path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
    let local = input.path.to_string_lossy();
    let message =
        if local == input.source { message } else { message.replace(&folder(&local), &folder(&input.source)) };
    let names_a_file = message.starts_with(&input.source)
        || !folder(&input.source).is_empty() && message.starts_with(&folder(&input.source));
    Failure::Unusable(if names_a_file { message } else { format!("{}: {message}", input.source) })
}
