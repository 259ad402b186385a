//! What flattening learns about a run, apart from its rows.

use std::collections::BTreeSet;
use std::sync::Arc;

use poplake_model::tally::{Tally, TallyPlan};
use poplake_model::{Anomaly, Dictionary, Doubt, MpiOperation, Role, Run};

use crate::call::OpenCall;

const ORPHAN_FUNCTION: Anomaly = Anomaly::warning(
    "function_outside_parallel",
    Doubt::Openmp,
    "OpenMP parallel functions begin before any parallel region and add no imbalance",
);
const THREADED_MPI: Anomaly = Anomaly::warning(
    "mpi_on_worker_thread",
    Doubt::Replay,
    "MPI calls are made by threads other than the first, which the replay leaves out",
);

/// What one [`crate::Flattener`] has learnt.
pub struct Part {
    pub(crate) threads: Vec<ThreadSummary>,
    pub(crate) signs: Signs,
    pub(crate) tally: Tally,
    pub(crate) dictionary: Dictionary,
}

#[derive(Clone, Copy, Debug)]
pub struct ThreadSummary {
    pub thread: u32,
    pub ever_runs: bool,
    pub forks: bool,
    /// Time without a state, up to its last change.
    pub stateless_ns: i64,
    pub untraced_ns: i64,
    /// Time in states that are no [`poplake_model::Activity`].
    pub unknown_state_ns: i64,
    /// Time in a GPU runtime's calls.
    pub gpu_call_ns: i64,
}

/// What the threads that count in the metrics have shown.
#[derive(Default)]
pub(crate) struct Signs {
    mpi_calls: u64,
    worker_mpi_calls: u64,
    mpi_init_ns: Option<i64>,
    mpi_finalize_ns: Option<i64>,
    pub has_parallel_functions: bool,
    pub orphan_functions: u64,
}

impl Signs {
    #[inline(always)]
    pub fn add_mpi_call(&mut self, call: &OpenCall, end_ns: i64, is_first_thread: bool) {
        self.mpi_calls += 1;
        self.worker_mpi_calls += u64::from(!is_first_thread);
        if call.site.value == MpiOperation::Init.id() {
            self.mpi_init_ns = self.mpi_init_ns.max(Some(end_ns));
        } else if call.site.value == MpiOperation::Finalize.id() {
            self.mpi_finalize_ns = self.mpi_finalize_ns.into_iter().chain([call.start_ns]).min();
        }
    }
}

/// Completes a run that has its threads: whether each runs and forks, what the facts say of MPI and parallel
/// functions (`MPI` goes first among the runtimes), diagnostics and tallies. Returns the threads' summaries in order.
pub fn conclude(parts: Vec<Part>, plan: Option<&TallyPlan>, run: &mut Run) -> Vec<ThreadSummary> {
    let signs = || parts.iter().map(|part| &part.signs);
    if signs().any(|signs| signs.mpi_calls > 0) {
        run.facts.runtimes.insert(0, "MPI".to_owned());
    }
    run.facts.mpi_init_ns = signs().filter_map(|signs| signs.mpi_init_ns).max();
    run.facts.mpi_finalize_ns = signs().filter_map(|signs| signs.mpi_finalize_ns).min();
    run.facts.has_parallel_functions = signs().any(|signs| signs.has_parallel_functions);
    run.diagnostics.add(&THREADED_MPI, signs().map(|signs| signs.worker_mpi_calls).sum());
    run.diagnostics.add(&ORPHAN_FUNCTION, signs().map(|signs| signs.orphan_functions).sum());

    let mut summaries: Vec<_> = parts.iter().flat_map(|part| part.threads.iter().copied()).collect();
    summaries.sort_unstable_by_key(|summary| summary.thread);
    for summary in &summaries {
        let thread = &mut run.threads[summary.thread as usize];
        thread.ever_runs = summary.ever_runs;
        thread.forks = summary.forks;
    }

    let tallies = parts.into_iter().map(|part| (part.tally, part.dictionary));
    run.tallies = plan.and_then(|plan| plan.gather(tallies.collect())).map(Arc::new);
    summaries
}

/// Counts ranks, threads, streams, devices and nodes, once the threads' roles are final.
pub fn count_resources(run: &mut Run) {
    let with_role = |role| run.threads.iter().filter(move |thread| thread.role == role);
    let hosts: Vec<_> = with_role(Role::Host).collect();
    let tasks = hosts.chunk_by(|a, b| a.task == b.task);
    let devices: BTreeSet<_> = run.threads.iter().filter_map(|thread| thread.device.as_ref()).collect();
    let nodes: BTreeSet<_> = hosts.iter().map(|thread| &thread.node).collect();
    run.facts.ranks = tasks.clone().count() as u32;
    run.facts.threads = tasks.map(<[_]>::len).max().unwrap_or(0) as u32;
    run.facts.host_threads = hosts.len() as u32;
    run.facts.streams = with_role(Role::Stream).count() as u32;
    run.facts.devices = devices.len() as u32;
    run.facts.nodes = nodes.len() as u32;
}
