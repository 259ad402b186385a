//! What a reader knows once it has read everything.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::tally::Tallies;
use crate::{Diagnostics, Hint, ProfileRow, Thread, ThreadTotals, Totals};

/// One run: its facts and its small tables.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub name: String,
    /// The run's identity, from [`crate::input::Fingerprint`].
    pub content_hash: String,
    /// What else decided the rows, for people to read: an option's value, or the digest of a file of labels.
    /// The same content under other settings is the same run, read differently.
    pub settings: BTreeMap<String, String>,
    /// Labels that the input carries, such as its commit. The user's own win.
    pub labels: BTreeMap<String, String>,
    pub commit_time: Option<DateTime<Utc>>,
    pub facts: Facts,
    pub threads: Vec<Thread>,
    pub event_labels: Vec<EventLabel>,
    pub communicators: Vec<Member>,
    /// The trace was cut out of a longer one, so tasks may have seen different numbers of collectives.
    pub is_cut: bool,
    pub cut_calls: Vec<CutCall>,
    /// For formats without a timeline: the whole run, and any regions.
    pub totals: Vec<Totals>,
    pub thread_totals: Vec<ThreadTotals>,
    pub profile: Vec<ProfileRow>,
    pub hints: Vec<Hint>,
    pub diagnostics: Diagnostics,
    pub tallies: Option<Arc<Tallies>>,
}

/// An MPI call of which the trace has only the exit, because the task's first thread begins inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CutCall {
    /// A task of the first application, from 1.
    pub task: u32,
    pub end_ns: i64,
}

/// The run as a whole. Counts cover the first application.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// `paraver`, `nsys2prv`, `dimemas`, `otf2`, `projections`, `tau`, `maqao`, `talp` or `basicanalysis`.
    pub format: String,
    /// The programming models in use, outermost first: `MPI`, `OpenMP`, `Pthreads`, `OmpSs`, `OmpSs-2`,
    /// `COMPSs`, `CUDA`, `HIP`, `OpenCL`, `Charm++`.
    pub runtimes: Vec<String>,
    pub ranks: u32,
    /// Host threads of the largest task.
    pub threads: u32,
    pub host_threads: u32,
    pub streams: u32,
    pub devices: u32,
    pub nodes: u32,
    pub duration_ns: i64,
    /// When the input says it was recorded, if that is plausible.
    pub recorded: Option<DateTime<Utc>>,
    /// The date as the input spells it.
    pub recorded_text: Option<String>,
    /// The run has intervals whose states tell useful time from the rest.
    pub has_states: bool,
    /// It marks where threads run OpenMP parallel functions.
    pub has_parallel_functions: bool,
    pub burst_mode: bool,
    pub sampled: bool,
    /// The input was cut off, and read as far as it went.
    pub partial: bool,
    /// The latest exit from `MPI_Init`.
    pub mpi_init_ns: Option<i64>,
    /// The earliest entry to `MPI_Finalize`.
    pub mpi_finalize_ns: Option<i64>,
    /// Why there is no ideal runtime; `None` if there is one.
    pub no_replay: Option<String>,
    /// What was done to let the replay end, or why it is approximate.
    pub replay_note: Option<String>,
}

impl Facts {
    pub fn model(&self) -> String {
        if self.runtimes.is_empty() { "Serial".to_owned() } else { self.runtimes.join("+") }
    }

    pub fn uses(&self, runtime: &str) -> bool {
        self.runtimes.iter().any(|used| used == runtime)
    }

    /// The resources that scaling counts: host threads and GPU streams.
    pub fn processes(&self) -> u32 {
        self.host_threads.saturating_add(self.streams)
    }

    pub fn uses_gpu(&self) -> bool {
        self.devices > 0 || self.uses("CUDA") || self.uses("HIP")
    }

    /// MPI with OpenMP, further threads or streams. Burst mode hides the MPI calls that the hybrid model needs.
    pub fn is_hybrid(&self) -> bool {
        self.uses("MPI") && !self.burst_mode && (self.uses("OpenMP") || self.processes() > self.ranks)
    }

    pub fn is_simulated(&self) -> bool {
        self.format == "dimemas"
    }
}

/// The name of an event type (without `value`) or of one of its values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EventLabel {
    pub event_type: u32,
    pub value: Option<u64>,
    pub label: String,
    /// The values stand for themselves times 10^-precision.
    pub precision: Option<i32>,
    /// What the SQL library uses the type for, such as `sample`.
    pub meaning: Option<String>,
}

/// A task's membership of an MPI communicator.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub app: u32,
    pub communicator: i64,
    pub task: u32,
}
