//! TAU: a folder of `profile.<node>.<context>.<thread>` files, or a `MULTI__<metric>` folder of them for each metric.

mod blind_spots;
mod clocks;
mod files;
mod leftovers;
mod losses;
mod meaning;
mod metrics;
mod profile;
mod timer;
mod totals;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use chrono::DateTime;
use poplake_model::{
    Anomaly, CUT_OFF, Diagnostics, Doubt, Error, ProfileRow, ReadOptions, Result, Run, Thread, Totals, input,
};

use crate::folder;
use crate::usage::{self, Models};
use files::Id;
pub use files::{includes, recognises};
use losses::Evidence;
use meaning::Runtime;
use metrics::{Loaded, Metric};
use timer::Timer;

const NO_CLOCK: Anomaly = Anomaly::warning("tau_no_clock", Doubt::All, "");
const MISSING_RANKS: Anomaly =
    Anomaly::warning("missing_ranks", Doubt::All, "ranks have no profile; the metrics cover only the others");
const OTHER_THREADS: Anomaly = Anomaly::warning(
    "tau_metric_skipped",
    Doubt::Counters,
    "metrics cover other threads than the rest and were skipped",
);
const SAMPLES: Anomaly =
    Anomaly::note("tau_samples", Doubt::None, "rows of samples repeat the time of other rows and were left out");
const HELPER_THREADS: Anomaly =
    Anomaly::note("helper_threads", Doubt::None, "threads belong to the MPI library, and were left out");

pub fn read(path: &Path, options: &ReadOptions) -> Result<Run> {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let path = if path.is_file() { parent } else { path };
    let mut run = Run { name: folder::name(path), ..Run::default() };
    let Loaded { mut metrics, content_hash } = load_latest(path, options, &mut run.diagnostics)?;
    run.content_hash = content_hash;

    let clock = clocks::choose(&mut metrics, &mut run.diagnostics);
    metrics.swap(0, clock.unwrap_or(0));
    keep_threads_of_first(&mut metrics, &mut run.diagnostics);
    let evidence = Evidence::of(&metrics);
    describe(path, &metrics, &evidence, &mut run)?;

    let mut totals = Totals::default();
    if clock.is_some() {
        totals = totals::totals(path, &metrics, &evidence, &mut run)?;
        blind_spots::report(&metrics[0], &evidence, &mut run);
    } else {
        let message =
            format!("the profile measures {} and no wall-clock time, so it has no efficiencies", metrics[0].name);
        run.diagnostics.describe(&NO_CLOCK, 1, message);
    }
    run.totals.push(totals);

    for (position, metric) in metrics.iter().enumerate() {
        let is_time = position == 0 && clock.is_some();
        let (measure, scale) = if is_time { ("time", 1e3) } else { (metric.name.as_str(), 1.0) };
        for (thread, profile) in run.threads.iter().zip(metric.profiles.values()) {
            run.profile.extend(profile.timers.iter().map(|timer| row(thread, timer, measure, scale)));
        }
    }
    Ok(run)
}

/// The latest run in the folder: at least one metric, each with at least one profile.
fn load_latest(path: &Path, options: &ReadOptions, diagnostics: &mut Diagnostics) -> Result<Loaded> {
    let found = files::find(path)?;
    let of_several_metrics = Loaded::read(&found.in_metric_folders, options)?;
    let of_one_metric = Loaded::read(&[found.in_folder_itself], options)?;
    let mut latest = leftovers::later_run(of_several_metrics, of_one_metric, diagnostics);
    leftovers::drop_earlier(&mut latest, diagnostics);
    if latest.metrics.is_empty() {
        return Err(Error::input(path, "it holds neither TAU profiles (profile.0.0.0) nor a MAQAO experiment"));
    }
    for (_, profile) in latest.profiles() {
        diagnostics.add(&CUT_OFF, profile.cut_off.into());
        diagnostics.add(&SAMPLES, profile.rows_from_sampling);
    }
    Ok(latest)
}

/// Leaves every metric with the same threads: those of the first metric that do the program's work.
fn keep_threads_of_first(metrics: &mut Vec<Metric>, diagnostics: &mut Diagnostics) {
    let ids: Vec<Id> = metrics[0].profiles.keys().copied().collect();
    let count = metrics.len();
    metrics.retain(|metric| metric.profiles.keys().eq(&ids));
    diagnostics.add(&OTHER_THREADS, (count - metrics.len()) as u64);

    let further_threads = metrics[0].profiles.iter().filter(|(id, _)| id.thread > 0 && **id != ids[0]);
    let helpers: BTreeSet<Id> =
        further_threads.filter(|(_, profile)| meaning::is_helper_thread(profile)).map(|(id, _)| *id).collect();
    metrics.iter_mut().for_each(|metric| metric.profiles.retain(|id, _| !helpers.contains(id)));
    diagnostics.add(&HELPER_THREADS, helpers.len() as u64);
}

/// Fills in the threads and the facts.
fn describe(path: &Path, metrics: &[Metric], evidence: &Evidence, run: &mut Run) -> Result<()> {
    let profiles = || metrics.iter().flat_map(|metric| &metric.profiles);
    // Often only a rank's first thread, of the first metric, has the metadata.
    let hosts: BTreeMap<i32, &String> =
        profiles().filter_map(|(id, profile)| Some((id.node, profile.hostname.as_ref()?))).collect();
    for &Id { node, context, thread } in metrics[0].profiles.keys() {
        let task = node.max(0) as u32 + 1;
        let number = run.threads.last().filter(|last| last.task == task).map_or(1, |last| last.thread + 1);
        let name = format!("Node {node}, context {context}, thread {thread}");
        let host = hosts.get(&node).map(|&host| host.clone());
        run.threads.push(Thread { node: host, ..Thread::host(task, number, name) });
    }
    usage::count_threads(path, run)?;
    let last_task = run.threads.last().map_or(0, |thread| thread.task);
    run.diagnostics.add(&MISSING_RANKS, (last_task - run.facts.ranks).into());

    let shown = Models {
        mpi: evidence.shows(Runtime::Mpi),
        // A stray sample does not make a program of single threads an OpenMP one.
        openmp: evidence.timed.contains(&Runtime::OpenMp) || (evidence.shows(Runtime::OpenMp) && run.facts.threads > 1),
        threads: false,
    };
    run.facts.runtimes = shown.implied_by(&run.facts).runtimes();
    run.facts.format = "tau".to_owned();
    let start = profiles().filter_map(|(_, profile)| profile.start_us).min().and_then(DateTime::from_timestamp_micros);
    run.facts.recorded = start.and_then(|start| input::plausible(start.naive_utc()));
    Ok(())
}

/// A loop's timer takes its time out of the function's, so it is listed as a function of its own.
fn row(thread: &Thread, timer: &Timer, measure: &str, scale: f64) -> ProfileRow {
    let (name, source) = meaning::name_and_source(timer);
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
