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

use super::{Service, jobs};
use crate::cli::{IngestFlags, units};
use crate::failure::{Failure, Result};
use crate::output::{say, warn};

const SIDECAR: &str = ".labels";
/// A sidecar this young may still be being written.
const SETTLING: TimeDelta = TimeDelta::seconds(1);

pub async fn watch(service: Arc<Service>, inbox: Store, period: Duration) {
    while !service.stopping.is_cancelled() {
        if let Err(failure) = sweep(&service, &inbox).await {
            warn(format!("{failure}; the inbox will be tried again"));
        }
        service.stopping.run_until_cancelled(tokio::time::sleep(period.max(Duration::from_millis(100)))).await;
    }
}

async fn sweep(service: &Service, inbox: &Store) -> Result<()> {
    let objects = inbox.list("").await?;
    let keys: Vec<&str> = objects.iter().map(|object| object.location.as_ref()).collect();
    let mut sidecars: Vec<_> =
        objects.iter().filter(|object| (Utc::now() - object.last_modified).abs() >= SETTLING).collect();
    sidecars.sort_by_key(|object| object.last_modified);
    for name in sidecars.into_iter().filter_map(|object| object.location.as_ref().strip_suffix(SIDECAR)) {
        if service.stopping.is_cancelled() {
            break;
        }
        if let Err(failure) = take(service, inbox, name, &keys).await {
            warn(format!("{name}: {failure}; it will be tried again"));
        }
    }
    Ok(())
}

async fn take(service: &Service, inbox: &Store, name: &str, keys: &[&str]) -> Result<()> {
    let sidecar = format!("{name}{SIDECAR}");
    let Some(bytes) = inbox.get_if_exists(&sidecar).await? else { return Ok(()) };
    let text = input::decode(&bytes);
    let (ending, notes) = match flags(&text).and_then(|flags| Ok((flags, find(name, keys)?))) {
        Err(reason) => ("failed", vec![reason]),
        Ok((flags, key)) => match jobs::work(service, service.jobs.add(key.to_owned()), inbox.describe(key), flags)
            .await
        {
            job if job.errors.is_empty() => ("done", job.runs.iter().map(|run_id| format!("run {run_id}")).collect()),
            job if job.errors.iter().any(|error| is_fault_of_store(error)) => {
                return Err(Failure::unusable(job.errors.join("; ")));
            }
            job => ("failed", job.errors),
        },
    };
    let remarks: String = notes.iter().map(|note| format!("# {note}\n")).collect();
    inbox.put(&format!("{name}.{ending}"), format!("{}\n{remarks}", text.trim_end()).into_bytes()).await?;
    say(format!("inbox: {name} {ending}: {}", notes.join("; ")));
    Ok(inbox.delete(&sidecar).await?)
}

/// Such a trace is not to blame, and is tried again. The lake words these errors `cannot VERB PATH: cause`.
fn is_fault_of_store(error: &str) -> bool {
    error.starts_with("cannot ") || error.contains(": cannot ") || error.contains("no answer from")
}

/// The input that `NAME.labels` stands beside: `NAME` itself, a trace or Projections run of that name, or a folder.
fn find<'a>(name: &'a str, keys: &[&'a str]) -> Result<&'a str, String> {
    let is_input = |key: &&str| {
        let extension = key.strip_prefix(name).map(|rest| format!("x{rest}"));
        *key == name
            || extension.is_some_and(|file| {
                [".prv", ".sts"]
                    .iter()
                    .any(|kind| input::stem(Path::new(&file), kind).as_deref() == Some("x") && !file.contains('/'))
            })
    };
    let as_folder =
        || keys.iter().any(|key| key.strip_prefix(name).is_some_and(|rest| rest.starts_with('/'))).then_some(name);
    keys.iter()
        .copied()
        .find(is_input)
        .or_else(as_folder)
        .ok_or_else(|| format!("there is no trace or folder named {name} beside the sidecar"))
}

/// `key=value` lines. `time` is the runs' place in a history.
fn flags(sidecar: &str) -> Result<IngestFlags, String> {
    let mut flags = IngestFlags::default();
    for (number, line) in
        (1..).zip(sidecar.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
    {
        let complain = |cause| format!("line {number} of the sidecar: {cause}");
        let (key, value) = units::label(line).map_err(complain)?;
        match (key.trim(), value.trim()) {
            ("time", value) => flags.time = Some(units::date(value).map_err(complain)?),
            (key, value) => flags.label.push((key.to_owned(), value.to_owned())),
        }
    }
    Ok(flags)
}
