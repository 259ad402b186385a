//! Ingests what arrives in a folder or under a bucket prefix.
//!
//! A trace is complete once its sidecar `NAME.labels` appears. Afterwards the sidecar becomes `NAME.done` or
//! `NAME.failed`, and the trace stays. Ingesting is idempotent, so a restart between the two steps repeats nothing
//! that lasts.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use poplake_lake::Store;
use poplake_model::input;

use super::ingesting;
use super::jobs::Job;
use super::service::Service;
use crate::output::{say, warn};
use crate::verbs::ingest::{Origin, run_name};
use crate::{Error, IngestOptions, Label, Result};

const SIDECAR: &str = ".labels";
/// A sidecar this young may still be being written.
const SETTLING: TimeDelta = TimeDelta::seconds(1);
const SHORTEST_PERIOD: Duration = Duration::from_millis(100);

pub async fn watch(service: Arc<Service>, inbox: Store, period: Duration) {
    while !service.stopping.is_cancelled() {
        if let Err(error) = sweep(&service, &inbox).await {
            warn(format!("{error}; the inbox will be tried again"));
        }
        service.stopping.run_until_cancelled(tokio::time::sleep(period.max(SHORTEST_PERIOD))).await;
    }
}

async fn sweep(service: &Service, inbox: &Store) -> Result<()> {
    let mut objects = inbox.list("").await?;
    objects.sort_by_key(|object| object.last_modified);
    let keys: Vec<&str> = objects.iter().map(|object| object.location.as_ref()).collect();
    let settled = objects.iter().filter(|object| (Utc::now() - object.last_modified).abs() >= SETTLING);
    let names: Vec<&str> = settled.filter_map(|object| object.location.as_ref().strip_suffix(SIDECAR)).collect();
    for name in names {
        if service.stopping.is_cancelled() {
            break;
        }
        if let Err(error) = take(service, inbox, name, &keys).await {
            warn(format!("{name}: {error}; it will be tried again"));
        }
    }
    Ok(())
}

async fn take(service: &Service, inbox: &Store, name: &str, keys: &[&str]) -> Result<()> {
    let sidecar = format!("{name}{SIDECAR}");
    let Some(bytes) = inbox.get_if_exists(&sidecar).await? else { return Ok(()) };
    let text = input::decode(&bytes);
    let key = find_input(name, keys);
    let mut job = service.jobs.add(key.unwrap_or(name).to_owned(), true);
    let missing = || Error::file(&sidecar, format!("there is no trace or folder named {name} beside the sidecar"));
    match read_sidecar(&sidecar, &text).and_then(|options| Ok((options, key.ok_or_else(missing)?))) {
        Err(error) => ingesting::finish(service, &mut job, &[error]),
        Ok((options, key)) => {
            let failures = ingesting::ingest(service, &mut job, Origin::new(&inbox.describe(key)), options).await;
            // Then the trace is not to blame.
            if let Some(failure) = failures.into_iter().find(|failure| matches!(failure, Error::Store(_))) {
                return Err(failure);
            }
        }
    }
    leave_receipt(inbox, name, &text, &job).await?;
    Ok(inbox.delete(&sidecar).await?)
}

/// The sidecar's text with the outcome as comments, so that renaming it back tries again.
async fn leave_receipt(inbox: &Store, name: &str, sidecar: &str, job: &Job) -> Result<()> {
    let (ending, notes) = if job.errors.is_empty() {
        ("done", job.runs.iter().map(|run_id| format!("run {run_id}")).collect())
    } else {
        ("failed", job.errors.clone())
    };
    let comments: String = notes.iter().flat_map(|note| note.lines()).map(|line| format!("# {line}\n")).collect();
    inbox.put(&format!("{name}.{ending}"), format!("{}\n{comments}", sidecar.trim_end()).into_bytes()).await?;
    say(format!("inbox: {name} {ending}: {}", notes.join("; ")));
    Ok(())
}

/// What `NAME.labels` stands beside: `NAME` itself, a trace of that name, or a folder.
fn find_input<'a>(name: &'a str, keys: &[&'a str]) -> Option<&'a str> {
    let is_trace_of_name = |key: &&str| {
        let path = Path::new(key);
        run_name(path).is_some_and(|run| path.with_file_name(run) == Path::new(name))
    };
    let is_folder = keys.iter().any(|key| key.strip_prefix(name).is_some_and(|rest| rest.starts_with('/')));
    if keys.contains(&name) {
        return Some(name);
    }
    keys.iter().copied().find(is_trace_of_name).or(is_folder.then_some(name))
}

/// `key=value` lines. `time` is the runs' place in a history; the other keys are labels.
fn read_sidecar(sidecar: &str, text: &str) -> Result<IngestOptions> {
    let mut options = IngestOptions::default();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let at_line = |cause| Error::File { path: sidecar.to_owned(), line: Some(number), cause };
        let label: Label = line.parse().map_err(at_line)?;
        if label.key == "time" {
            options.time = Some(label.value.parse().map_err(at_line)?);
        } else {
            options.label.push(label);
        }
    }
    Ok(options)
}
