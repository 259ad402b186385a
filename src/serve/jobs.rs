//! The queue in which uploads and the inbox's traces are ingested one at a time.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::Serialize;

use super::http::{Refusal, Shared};
use super::{Service, count};
use crate::cli::IngestFlags;
use crate::ingest::Ingester;

/// Finished jobs beyond this many are forgotten, oldest first.
const REMEMBERED: usize = 1000;

#[derive(Clone, Serialize)]
pub struct Job {
    pub id: u64,
    source: String,
    pub status: Status,
    pub runs: Vec<String>,
    pub errors: Vec<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Done,
    Failed,
}

#[derive(Default)]
pub struct Jobs {
    known: Mutex<BTreeMap<u64, Job>>,
    /// One ingest uses every core already.
    turn: tokio::sync::Mutex<()>,
}

impl Jobs {
    pub fn add(&self, source: String) -> Job {
        let mut known = self.known();
        let id = known.last_key_value().map_or(1, |(id, _)| id + 1);
        if known.len() >= REMEMBERED {
            known.pop_first();
        }
        known
            .entry(id)
            .or_insert(Job { id, source, status: Status::Queued, runs: Vec::new(), errors: Vec::new() })
            .clone()
    }

    pub fn pending(&self) -> usize {
        self.known().values().filter(|job| matches!(job.status, Status::Queued | Status::Running)).count()
    }

    pub async fn finished(&self) {
        while self.pending() > 0 {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    }

    fn known(&self) -> MutexGuard<'_, BTreeMap<u64, Job>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ingests a job's input, and returns the finished job.
pub async fn work(service: &Service, mut job: Job, input: String, flags: IngestFlags) -> Job {
    let _turn = service.jobs.turn.lock().await;
    service.jobs.known().insert(job.id, Job { status: Status::Running, ..job.clone() });
    let ingest = async {
        Ingester::new(&service.context, service.engine.clone(), flags).await?.ingest(std::slice::from_ref(&input)).await
    };
    match ingest.await {
        Ok(ingested) => {
            count(&service.counters.ingested_runs, ingested.runs.iter().filter(|(_, is_new)| *is_new).count());
            job.runs = ingested.runs.into_iter().map(|(entry, _)| entry.manifest.run_id).collect();
            job.errors = ingested
                .failures
                .iter()
                .map(|failure| failure.replace(&format!("{input}/"), "").replace(&input, &job.source))
                .collect();
        }
        Err(failure) => job.errors.push(failure.to_string()),
    }
    count(&service.counters.failed_ingests, job.errors.len());
    job.status = if job.errors.is_empty() { Status::Done } else { Status::Failed };
    service.jobs.known().insert(job.id, job.clone());
    job
}

pub async fn list(State(service): Shared) -> Json<Vec<Job>> {
    Json(service.jobs.known().values().rev().cloned().collect())
}

pub async fn status(State(service): Shared, Path(id): Path<u64>) -> Result<Json<Job>, Refusal> {
    service
        .jobs
        .known()
        .get(&id)
        .cloned()
        .map(Json)
        .ok_or(Refusal(StatusCode::NOT_FOUND, "there is no such job since the service started".into()))
}
