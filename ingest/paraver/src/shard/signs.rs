//! What the records show about the run as a whole.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Signs {
    /// Other than MPI.
    pub runtimes: BTreeSet<&'static str>,
    pub has_mpi: bool,
    pub burst_mode: bool,
    pub has_tracing_mode: bool,
    pub sampled: bool,
    /// Tasks that began, less those that ended.
    pub unfinished_tasks: i64,
    pub failed_poll_ns: u64,
    /// Some thread ran a task of the [`crate::task_runtime::TaskRuntime`].
    pub runs_tasks: bool,
    /// The CPUs that the task runtime names.
    pub cpus: BTreeSet<u64>,
    /// Time on streams inside events of unknown types, and one such type.
    pub unknown_stream_ns: i64,
    pub unknown_stream_type: Option<u32>,
    /// By a stream's row.
    pub early_effects: BTreeMap<u32, EarlyEffects>,
}

/// Links between a stream and a host that arrive before they leave.
#[derive(Clone, Copy, Debug, Default)]
pub struct EarlyEffects {
    pub count: u64,
    /// The stream's clock is behind the host's, or ahead of it, by at least this.
    pub behind_ns: i64,
    pub ahead_ns: i64,
}

impl EarlyEffects {
    pub fn offset_ns(&self) -> i64 {
        self.behind_ns.max(self.ahead_ns)
    }

    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.behind_ns = self.behind_ns.max(other.behind_ns);
        self.ahead_ns = self.ahead_ns.max(other.ahead_ns);
    }
}

impl Signs {
    pub fn merged(mut self, other: &Self) -> Self {
        self.runtimes.extend(&other.runtimes);
        self.has_mpi |= other.has_mpi;
        self.burst_mode |= other.burst_mode;
        self.has_tracing_mode |= other.has_tracing_mode;
        self.sampled |= other.sampled;
        self.unfinished_tasks += other.unfinished_tasks;
        self.failed_poll_ns = self.failed_poll_ns.saturating_add(other.failed_poll_ns);
        self.runs_tasks |= other.runs_tasks;
        self.cpus.extend(&other.cpus);
        self.unknown_stream_ns += other.unknown_stream_ns;
        self.unknown_stream_type = self.unknown_stream_type.max(other.unknown_stream_type);
        for (row, effects) in &other.early_effects {
            self.early_effects.entry(*row).or_default().add(*effects);
        }
        self
    }
}
