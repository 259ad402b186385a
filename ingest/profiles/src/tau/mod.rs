//! TAU: a folder of `profile.<node>.<context>.<thread>` files, or a `MULTI__<metric>` folder of them for each metric.

mod clocks;
mod file;
mod metrics;
mod timers;
mod totals;

use std::collections::BTreeMap;
use std::path::Path;

use chrono::DateTime;
use poplake_model::input::{self, ReadOptions};
use poplake_model::{Anomaly, Doubt, ProfileRow, Result, Run, Thread, Totals};

use crate::{folder, usage};
use file::Timer;
pub use metrics::recognises;
use metrics::{Id, Metric};

const NO_CLOCK: Anomaly = Anomaly::warning("tau_no_clock", Doubt::All, "");
const MISSING_RANKS: Anomaly =
    Anomaly::warning("missing_ranks", Doubt::All, "ranks have no profile; the metrics cover only the others");
const OTHER_THREADS: Anomaly = Anomaly::warning(
    "tau_metric_skipped",
    Doubt::Counters,
    "metrics cover other threads than the rest and were skipped",
);

pub fn read(path: &Path, options: &ReadOptions) -> Result<Run> {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let path = if path.is_file() { parent } else { path };
    let mut run = Run { name: folder::name(path), ..Run::default() };
    let mut metrics = metrics::load(path, options, &mut run)?;
    let clock = clocks::choose(&mut metrics, &mut run.diagnostics);
    metrics.swap(0, clock.unwrap_or(0));
    let ids: Vec<Id> = metrics[0].profiles.keys().copied().collect();
    let loaded = metrics.len();
    metrics.retain(|metric| metric.profiles.keys().eq(&ids));
    run.diagnostics.add(&OTHER_THREADS, (loaded - metrics.len()) as u64);

    describe(path, &metrics, &mut run)?;
    let totals = if clock.is_some() {
        totals::totals(path, &metrics, &mut run)?
    } else {
        let message =
            format!("the profile measures {} and no wall-clock time, so it has no efficiencies", metrics[0].name);
        run.diagnostics.describe(&NO_CLOCK, 1, message);
        Totals::default()
    };
    run.totals.push(totals);

    for (position, metric) in metrics.iter().enumerate() {
        let (measure, scale) =
            if position == 0 && clock.is_some() { ("time", 1e3) } else { (metric.name.as_str(), 1.0) };
        for (thread, profile) in run.threads.iter().zip(metric.profiles.values()) {
            run.profile.extend(profile.timers.iter().map(|timer| row(thread, timer, measure, scale)));
        }
    }
    Ok(run)
}

/// Fills in the threads and the facts.
fn describe(path: &Path, metrics: &[Metric], run: &mut Run) -> Result<()> {
    let profiles = || metrics.iter().flat_map(|metric| &metric.profiles);
    // Often only a rank's first thread, of the first metric, has the metadata.
    let hosts: BTreeMap<_, _> =
        profiles().filter_map(|(id, profile)| Some((id.0, profile.hostname.as_ref()?))).collect();
    for &(node, context, thread) in metrics[0].profiles.keys() {
        let task = node.max(0) as u32 + 1;
        let number = run.threads.last().filter(|last| last.task == task).map_or(1, |last| last.thread + 1);
        let name = format!("Node {node}, context {context}, thread {thread}");
        run.threads
            .push(Thread { node: hosts.get(&node).map(|&host| host.clone()), ..Thread::host(task, number, name) });
    }
    usage::count_threads(path, run)?;
    let last_task = run.threads.last().map_or(0, |thread| thread.task);
    run.diagnostics.add(&MISSING_RANKS, (last_task - run.facts.ranks).into());

    let uses = |runtime: fn(&Timer) -> bool| profiles().any(|(_, profile)| profile.timers.iter().any(runtime));
    run.facts.runtimes = usage::runtimes(&run.facts, uses(timers::is_mpi), uses(timers::is_openmp));
    run.facts.format = "tau".to_owned();
    let start = profiles().filter_map(|(_, profile)| profile.start_us).min().and_then(DateTime::from_timestamp_micros);
    run.facts.recorded = start.and_then(|start| input::plausible(start.naive_utc()));
    Ok(())
}

/// A loop's timer takes its time out of the function's, so it is listed as a function of its own.
fn row(thread: &Thread, timer: &Timer, measure: &str, scale: f64) -> ProfileRow {
    let (name, source) = timers::name_and_source(timer);
    ProfileRow {
        task: thread.task,
        thread: thread.thread,
        kind: "function".to_owned(),
        name,
        module: Some(timer.groups.clone()).filter(|groups| !groups.is_empty()),
        source,
        calls: Some(timer.calls),
        measure: measure.to_owned(),
        exclusive: timer.exclusive * scale,
        inclusive: Some(timer.inclusive * scale),
    }
}
