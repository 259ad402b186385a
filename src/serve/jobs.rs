//! The record of ingests, from uploads and the inbox.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::assignment::RunOutcome;

/// Jobs beyond this many are forgotten, oldest first.
const REMEMBERED: usize = 1000;

#[derive(Clone, Default, Serialize, ToSchema)]
pub struct Job {
    pub id: u64,
    pub source: String,
    pub status: Status,
    /// The ids of its runs, new or not.
    pub runs: Vec<String>,
    /// One for each input that was refused.
    pub errors: Vec<String>,
    pub outcomes: Vec<RunOutcome>,
    pub warnings: Vec<String>,
    /// The share of the current input that is read.
    pub progress: Option<f64>,
    pub is_from_inbox: bool,
    pub received: DateTime<Utc>,
}

#[derive(Clone, Copy, Default, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Queued,
    Running,
    Done,
    /// At least one input was refused.
    Failed,
}

#[derive(Default)]
pub struct Jobs {
    known: Mutex<BTreeMap<u64, Job>>,
    /// One ingest uses every core already.
    pub turn: tokio::sync::Mutex<()>,
}

impl Jobs {
    pub fn add(&self, source: String, is_from_inbox: bool) -> Job {
        let mut known = self.known();
        let id = known.last_key_value().map_or(1, |(id, _)| id + 1);
        if known.len() >= REMEMBERED {
            known.pop_first();
        }
        let job = Job { id, source, is_from_inbox, received: Utc::now(), ..Job::default() };
        known.insert(id, job.clone());
        job
    }

    pub fn update(&self, job: &Job) {
        self.known().insert(job.id, job.clone());
    }

    pub fn get(&self, id: u64) -> Option<Job> {
        self.known().get(&id).cloned()
    }

    pub fn newest_first(&self) -> Vec<Job> {
        self.known().values().rev().cloned().collect()
    }

    pub fn pending(&self) -> usize {
        self.known().values().filter(|job| matches!(job.status, Status::Queued | Status::Running)).count()
    }

    fn known(&self) -> MutexGuard<'_, BTreeMap<u64, Job>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
