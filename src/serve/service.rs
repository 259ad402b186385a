//! What all parts of the service share.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;

use super::assignment::{Assignment, Task};
use super::jobs::Jobs;
use super::limits::Limits;
use super::options::ServeOptions;
use crate::verbs::timeline::Explorers;
use crate::{Error, Lake, Result, Settings, Size};

const DEFAULT_MEMORY_LIMIT: Size = Size(2 << 30);

pub struct Service {
    pub lake: Lake,
    pub token: Option<String>,
    pub limits: Limits,
    pub max_upload: Size,
    pub jobs: Jobs,
    pub explorers: Explorers,
    pub counters: Counters,
    pub stopping: CancellationToken,
    pub work_in_hand: WorkInHand,
    location: String,
    /// An ingest is held to the memory limit only if the user has set one.
    caps_ingests: bool,
    query_turns: Semaphore,
}

impl Service {
    pub async fn open(options: &ServeOptions, location: &str, settings: &Settings) -> Result<Self> {
        let token = options.token()?;
        let memory_limit = settings.memory_limit.or(Some(DEFAULT_MEMORY_LIMIT));
        let lake = Settings { memory_limit, cluster: None, ..settings.clone() }.open(location).await?;
        lake.engine.lake.create().await?;
        Ok(Self {
            lake,
            token,
            limits: options.limits,
            max_upload: options.max_upload,
            jobs: Jobs::default(),
            explorers: Explorers::default(),
            counters: Counters::default(),
            stopping: CancellationToken::new(),
            work_in_hand: WorkInHand::default(),
            location: location.to_owned(),
            caps_ingests: settings.memory_limit.is_some(),
            query_turns: Semaphore::new(options.max_queries.into()),
        })
    }

    /// Runs a query once there is room for it, within the time limit.
    pub async fn in_turn<T>(&self, query: impl Future<Output = Result<T>>) -> Result<T> {
        let _turn = self.query_turns.acquire().await.map_err(Error::unusable)?;
        let outcome = self.limits.within_time(query).await;
        self.counters.queries.add(1);
        self.counters.failed_queries.add(outcome.is_err().into());
        outcome
    }

    pub fn assignment(&self, task: Task) -> Assignment {
        let Settings { memory_limit, sql_dir, .. } = self.lake.settings.clone();
        let is_capped = self.caps_ingests || !matches!(task, Task::Ingest { .. });
        Assignment { location: self.location.clone(), sql_dir, memory_limit, is_capped, task }
    }
}

#[derive(Default)]
pub struct Counters {
    pub requests: Counter,
    pub queries: Counter,
    pub failed_queries: Counter,
    pub ingested_runs: Counter,
    pub failed_ingests: Counter,
}

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// Requests and ingests that a stopping service waits for.
#[derive(Default)]
pub struct WorkInHand(watch::Sender<()>);

impl WorkInHand {
    /// The work lasts until this is dropped.
    pub fn begin(&self) -> impl Send + use<> {
        self.0.subscribe()
    }

    pub async fn wait(&self) {
        self.0.closed().await;
    }
}
