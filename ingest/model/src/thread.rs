//! The threads of a run, which every row refers to.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Host,
    Stream,
    /// Holds a GPU's sampled counters.
    Counters,
    /// Stored, and left out of the metrics.
    Ignored,
}

/// A row of the trace. Numbers count from 1, and threads are listed by application, task and thread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    pub app: u32,
    pub task: u32,
    pub thread: u32,
    pub name: String,
    pub node: Option<String>,
    pub role: Role,
    /// For a stream, a name that all streams of its device share.
    pub device: Option<String>,
    /// It does useful work at some time, so averages over threads include it.
    pub ever_runs: bool,
    /// Its task marks the start of OpenMP parallel regions.
    pub forks: bool,
    /// Its first record, not counting "not created", and the end of its last.
    pub first_record_ns: Option<i64>,
    pub last_record_ns: Option<i64>,
}

impl Thread {
    /// A host thread of the first application.
    pub fn host(task: u32, thread: u32, name: String) -> Self {
        Self { app: 1, task, thread, name, ever_runs: true, ..Self::default() }
    }
}
