//! From each thread's times to the run's facts and totals.

use std::collections::BTreeSet;
use std::path::Path;

use poplake_model::{
    Anomaly, Doubt, Error, Facts, MAX_THREADS, OutsideMpi, Result, Run, Thread, ThreadTotals, Totals, max_time_ns,
};

const FILE_TIME: Anomaly = Anomaly::warning(
    "io_counts_as_useful",
    Doubt::All,
    "is in POSIX I/O, which counts as useful in a profile and would not in a trace",
);

/// How one thread spent its life.
#[derive(Default)]
pub struct Usage {
    pub lifetime_ns: f64,
    pub useful_ns: f64,
    pub mpi_ns: f64,
    /// A part of the useful time.
    pub posix_io_ns: f64,
    /// In the useful time.
    pub instructions: Option<f64>,
    pub cycles: Option<f64>,
}

/// The programming models that a profile shows.
#[derive(Clone, Copy, Default)]
pub struct Models {
    pub mpi: bool,
    pub openmp: bool,
    /// Some rank has several threads.
    pub threads: bool,
}

impl Models {
    /// With those that the counts of ranks and threads imply.
    pub fn implied_by(self, facts: &Facts) -> Self {
        self.union(Self { mpi: facts.ranks > 1, openmp: false, threads: facts.threads > 1 })
    }

    pub fn union(self, other: Self) -> Self {
        Self { mpi: self.mpi || other.mpi, openmp: self.openmp || other.openmp, threads: self.threads || other.threads }
    }

    pub fn runtimes(self) -> Vec<String> {
        let runtimes = [("MPI", self.mpi), ("OpenMP", self.openmp), ("Pthreads", self.threads && !self.openmp)];
        runtimes.into_iter().filter(|&(_, used)| used).map(|(name, _)| name.to_owned()).collect()
    }
}

/// Counts the threads of `run`, which are ordered by task.
pub fn count_threads(path: &Path, run: &mut Run) -> Result<()> {
    if run.threads.len() > MAX_THREADS {
        return Err(Error::input(path, format!("it has more than the limit of {MAX_THREADS} threads")));
    }
    let tasks = || run.threads.chunk_by(|one, other| one.task == other.task);
    run.facts.ranks = tasks().count() as u32;
    run.facts.threads = tasks().map(<[Thread]>::len).max().unwrap_or(0) as u32;
    run.facts.host_threads = run.threads.len() as u32;
    run.facts.nodes = run.threads.iter().flat_map(|thread| &thread.node).collect::<BTreeSet<_>>().len() as u32;
    Ok(())
}

/// Gives `run` its duration and its threads' totals, from the usage of each thread, and returns the whole run's.
pub fn add_up(path: &Path, usages: &[Usage], run: &mut Run) -> Result<Totals> {
    let runtime_ns = largest(usages.iter().map(|usage| usage.lifetime_ns));
    let limit_ns = max_time_ns(usages.len());
    if runtime_ns > limit_ns as f64 {
        return Err(Error::input(path, format!("a thread lasts {runtime_ns:e} ns, more than the limit of {limit_ns}")));
    }
    run.facts.duration_ns = runtime_ns.round() as i64;
    run.thread_totals = run.threads.iter().zip(usages).map(|(thread, usage)| thread_totals(thread, usage)).collect();
    report_time(run, &FILE_TIME, usages.iter().map(|usage| usage.posix_io_ns).sum());

    let useful_ns: f64 = usages.iter().map(|usage| usage.useful_ns).sum();
    let instructions = || usages.iter().filter_map(|usage| usage.instructions);
    let with_cycles = usages.iter().filter(|usage| usage.cycles.is_some());
    let mut totals = Totals {
        runtime_ns: Some(runtime_ns),
        useful_total_ns: Some(useful_ns),
        useful_avg_ns: Some(useful_ns / usages.len() as f64),
        useful_max_ns: Some(largest(usages.iter().map(|usage| usage.useful_ns))),
        useful_instructions: positive(instructions().sum()),
        instruction_threads: positive(instructions().count() as f64),
        useful_cycles: positive(usages.iter().filter_map(|usage| usage.cycles).sum()),
        cycles_time_ns: positive(with_cycles.map(|usage| usage.useful_ns).sum()),
        ..Totals::default()
    };
    if run.facts.uses("MPI") {
        totals.set_outside_mpi(&outside_mpi(&run.threads, usages));
    }
    Ok(totals)
}

/// Says what share of the time of all threads is not what it seems. The run must have its duration.
pub fn report_time(run: &mut Run, anomaly: &Anomaly, ns: f64) {
    let all_threads_ns = run.facts.duration_ns * i64::from(run.facts.host_threads);
    run.diagnostics.add_time(anomaly, ns.round() as i64, all_threads_ns);
}

pub fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, f64::max)
}

pub fn positive(value: f64) -> Option<f64> {
    (value > 0.0).then_some(value)
}

fn thread_totals(thread: &Thread, usage: &Usage) -> ThreadTotals {
    let whole = |value: f64| value.round() as i64;
    ThreadTotals {
        task: thread.task,
        thread: thread.thread,
        useful_ns: whole(usage.useful_ns),
        mpi_ns: whole(usage.mpi_ns),
        instructions: usage.instructions.map(whole),
        cycles: usage.cycles.map(whole),
    }
}

/// A profile cannot tell whether two threads' MPI calls overlap, so a rank is in MPI as long as its busiest caller.
fn outside_mpi<'a>(threads: &'a [Thread], mut usages: &[Usage]) -> Vec<OutsideMpi<'a>> {
    let mut ranks = Vec::new();
    for task in threads.chunk_by(|one, other| one.task == other.task) {
        let own;
        (own, usages) = usages.split_at(task.len());
        let lifetime_ns = largest(own.iter().map(|usage| usage.lifetime_ns));
        let mpi_ns = largest(own.iter().map(|usage| usage.mpi_ns));
        ranks.push(OutsideMpi {
            node: task[0].node.as_deref(),
            threads: task.len(),
            ns: (lifetime_ns - mpi_ns).max(0.0),
        });
    }
    ranks
}
