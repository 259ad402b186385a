//! From each thread's times to the run's threads, facts and totals.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use poplake_model::{Error, Facts, MAX_THREADS, Result, Run, Thread, Totals, max_time_ns};

/// How one thread spent its life.
pub struct Usage {
    pub lifetime_ns: f64,
    pub useful_ns: f64,
    pub mpi_ns: f64,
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

/// The runtimes that a profile shows, and those that its counts of ranks and threads imply.
pub fn runtimes(facts: &Facts, shows_mpi: bool, shows_openmp: bool) -> Vec<String> {
    let runtimes = [
        ("MPI", shows_mpi || facts.ranks > 1),
        ("OpenMP", shows_openmp),
        ("Pthreads", !shows_openmp && facts.threads > 1),
    ];
    runtimes.into_iter().filter(|&(_, used)| used).map(|(name, _)| name.to_owned()).collect()
}

/// The totals of `run`, given the usage of each of its threads. Also sets its duration.
pub fn totals(path: &Path, usages: &[Usage], run: &mut Run) -> Result<Totals> {
    let runtime_ns = largest(usages.iter().map(|usage| usage.lifetime_ns));
    let limit_ns = max_time_ns(usages.len());
    if runtime_ns > limit_ns as f64 {
        return Err(Error::input(path, format!("a thread lasts {runtime_ns:e} ns, more than the limit of {limit_ns}")));
    }
    run.facts.duration_ns = runtime_ns.round() as i64;
    let useful_ns: f64 = usages.iter().map(|usage| usage.useful_ns).sum();
    let mut totals = Totals {
        runtime_ns: Some(runtime_ns),
        useful_total_ns: Some(useful_ns),
        useful_avg_ns: Some(useful_ns / usages.len() as f64),
        useful_max_ns: Some(largest(usages.iter().map(|usage| usage.useful_ns))),
        ..Totals::default()
    };
    if run.facts.uses("MPI") {
        add_outside_mpi(&run.threads, usages, &mut totals);
    }
    Ok(totals)
}

/// A profile cannot tell whether two threads' MPI calls overlap, so a rank is in MPI as long as its busiest caller.
fn add_outside_mpi(threads: &[Thread], usages: &[Usage], totals: &mut Totals) {
    let pairs: Vec<_> = threads.iter().zip(usages).collect();
    let (mut total_ns, mut weighted_ns, mut max_ns) = (0.0, 0.0, 0.0_f64);
    let mut nodes: BTreeMap<Option<&str>, (f64, f64)> = BTreeMap::new();
    for task in pairs.chunk_by(|one, other| one.0.task == other.0.task) {
        let lifetime_ns = largest(task.iter().map(|(_, usage)| usage.lifetime_ns));
        let outside_ns = (lifetime_ns - largest(task.iter().map(|(_, usage)| usage.mpi_ns))).max(0.0);
        let weight = task.len() as f64;
        total_ns += outside_ns;
        weighted_ns += weight * outside_ns;
        max_ns = max_ns.max(outside_ns);
        let (node_ns, node_weight) = nodes.entry(task[0].0.node.as_deref()).or_default();
        *node_ns += weight * outside_ns;
        *node_weight += weight;
    }
    totals.outside_mpi_total_ns = Some(total_ns);
    totals.outside_mpi_avg_ns = Some(weighted_ns / threads.len() as f64);
    totals.outside_mpi_max_ns = Some(max_ns);
    totals.outside_mpi_node_max_ns =
        (!nodes.contains_key(&None)).then(|| largest(nodes.values().map(|(ns, weight)| ns / weight)));
}

pub fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, f64::max)
}
