//! Takes a job through a worker process, and keeps its record up to date.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};

use super::assignment::{IngestNews, Task};
use super::jobs::{Job, Status};
use super::service::Service;
use super::spawn::{Worker, lost};
use crate::output::{say, warn};
use crate::verbs::ingest::Origin;
use crate::{Error, IngestOptions, Outcome, Result};

/// Waits for its turn, ingests, and returns what failed. The job says the same in words.
pub async fn ingest(service: &Service, job: &mut Job, origin: Origin, options: IngestOptions) -> Vec<Error> {
    let _turn = service.jobs.turn.lock().await;
    job.status = Status::Running;
    service.jobs.update(job);
    let mut failures = Vec::new();
    if let Err(error) =
        follow_worker(service, job, Task::Ingest { origin, options: options.into() }, &mut failures).await
    {
        failures.push(error.about(&job.source));
    }
    finish(service, job, &failures);
    failures
}

/// Also for a job that fails before it has an input.
pub fn finish(service: &Service, job: &mut Job, failures: &[Error]) {
    job.errors = failures.iter().map(Error::to_string).collect();
    job.errors.iter().for_each(|error| say(format!("error: {error}")));
    job.status = if failures.is_empty() { Status::Done } else { Status::Failed };
    job.progress = None;
    service.jobs.update(job);
    service.counters.failed_ingests.add(failures.len());
    service.counters.ingested_runs.add(job.outcomes.iter().filter(|run| run.outcome == Outcome::Ingested).count());
}

async fn follow_worker(service: &Service, job: &mut Job, task: Task, failures: &mut Vec<Error>) -> Result<()> {
    let mut worker = Worker::start(&service.assignment(task), Stdio::piped()).await?;
    let mut lines = BufReader::new(worker.output()).lines();
    while let Some(line) = lines.next_line().await.map_err(lost)? {
        match serde_json::from_str(&line) {
            Ok(IngestNews::Progress(share)) => job.progress = Some(share),
            Ok(IngestNews::Warning(message)) => {
                warn(&message);
                job.warnings.push(message);
            }
            Ok(IngestNews::Failure(error)) => failures.push(error),
            Ok(IngestNews::Run(run)) => {
                job.runs.push(run.run_id.clone());
                job.outcomes.push(run);
            }
            // Its last word.
            Err(_) => return Err(serde_json::from_str(&line)?),
        }
        service.jobs.update(job);
    }
    match worker.wait().await? {
        status if status.success() => Ok(()),
        status => Err(Error::unusable(format!(
            "the ingest was stopped ({status}), most likely because it needs more memory than --memory-limit or the \
             machine allows"
        ))),
    }
}
