//! TAU: a folder of `profile.<node>.<context>.<thread>` files, or a `MULTI__<metric>` folder of them for each metric.

mod clocks;
mod file;
mod timers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use chrono::DateTime;
use poplake_model::input::{self, Fingerprint, ReadOptions};
use poplake_model::{Anomaly, Doubt, Error, ProfileRow, Result, Run, Thread, Totals};

use crate::usage::{self, Usage};
use crate::{CUT_OFF, folder};
use file::{Profile, Timer};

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

/// Node, context and thread.
type Id = (i32, u32, u32);

struct Metric {
    name: String,
    profiles: BTreeMap<Id, Profile>,
}

pub fn recognises(path: &Path) -> bool {
    let is_profile = |path: &Path| {
        let starts_right = |start: String| start.trim().is_empty() || start.contains(file::SIGNATURE);
        input::peek(path, 256).is_ok_and(starts_right)
    };
    if !path.is_dir() {
        return id(path).is_some() && is_profile(path);
    }
    metric_files(path).is_ok_and(|metrics| metrics.iter().flat_map(BTreeMap::values).any(|path| is_profile(path)))
}

pub fn read(path: &Path, options: &ReadOptions) -> Result<Run> {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let path = if path.is_file() { parent } else { path };
    let mut run = Run { name: folder::name(path), ..Run::default() };
    let mut metrics = load(path, options, &mut run)?;
    let clock = clocks::choose(&mut metrics, &mut run.diagnostics);
    metrics.swap(0, clock.unwrap_or(0));
    let (ids, loaded): (Vec<Id>, _) = (metrics[0].profiles.keys().copied().collect(), metrics.len());
    metrics.retain(|metric| metric.profiles.keys().eq(&ids));
    run.diagnostics.add(&OTHER_THREADS, (loaded - metrics.len()) as u64);

    describe(path, &metrics, &mut run)?;
    let totals = if clock.is_some() {
        totals(path, &metrics, &mut run)?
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

fn id(path: &Path) -> Option<Id> {
    let name = input::stem(path, "")?.to_ascii_lowercase();
    let mut numbers = name.strip_prefix("profile.")?.splitn(3, '.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

/// The files of each metric. Files in the folder itself count only if there are no `MULTI__` folders.
fn metric_files(path: &Path) -> Result<Vec<BTreeMap<Id, PathBuf>>> {
    let profiles = |entries: BTreeMap<String, PathBuf>| {
        let mut files: BTreeMap<_, _> = entries.into_values().filter_map(|path| Some((id(&path)?, path))).collect();
        // A process that never calls MPI_Init writes node -1: a serial run, or a helper beside the ranks.
        if files.keys().any(|&(node, ..)| node >= 0) {
            files.retain(|&(node, ..), _| node >= 0);
        }
        files
    };
    let entries = folder::list(path)?;
    let folders = entries.iter().filter(|(name, path)| name.starts_with("MULTI__") && path.is_dir());
    let mut metrics = folders.map(|(_, path)| folder::list(path).map(profiles)).collect::<Result<Vec<_>>>()?;
    if metrics.iter().all(BTreeMap::is_empty) {
        metrics.push(profiles(entries));
    }
    metrics.retain(|files| !files.is_empty());
    Ok(metrics)
}

/// At least one metric, each with at least one profile.
fn load(path: &Path, options: &ReadOptions, run: &mut Run) -> Result<Vec<Metric>> {
    let mut fingerprint = Fingerprint::default();
    let mut metrics = Vec::new();
    for files in metric_files(path)? {
        let mut metric = Metric { name: String::new(), profiles: BTreeMap::new() };
        for (id, path) in files {
            options.check_interrupt()?;
            let text = input::read_text(&path)?;
            fingerprint.add(format!("{}.{}.{}\n", id.0, id.1, id.2).as_bytes());
            fingerprint.add(text.as_bytes());
            let profile = Profile::parse(&path, &text, options.allow_partial)?;
            if metric.profiles.is_empty() {
                metric.name.clone_from(&profile.metric);
            } else if profile.metric != metric.name {
                let cause = format!("it measures {}, but the files beside it measure {}", profile.metric, metric.name);
                return Err(Error::input(&path, cause));
            }
            run.diagnostics.add(&CUT_OFF, u64::from(profile.cut_off));
            run.diagnostics.add(&SAMPLES, profile.samples);
            metric.profiles.insert(id, profile);
        }
        metrics.push(metric);
    }
    if metrics.is_empty() {
        return Err(Error::input(path, "it holds neither TAU profiles (profile.0.0.0) nor a MAQAO experiment"));
    }
    run.content_hash = fingerprint.finish();
    Ok(metrics)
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
    let openmp = uses(timers::is_openmp);
    let runtimes = [
        ("MPI", uses(timers::is_mpi) || run.facts.ranks > 1),
        ("OpenMP", openmp),
        ("Pthreads", !openmp && run.facts.threads > 1),
    ];
    run.facts.runtimes = runtimes.iter().filter(|(_, used)| *used).map(|(name, _)| (*name).to_owned()).collect();
    run.facts.format = "tau".to_owned();
    let starts: BTreeSet<i64> = profiles().filter_map(|(_, profile)| profile.start_us).collect();
    let start = starts.first().and_then(|&us| DateTime::from_timestamp_micros(us));
    run.facts.recorded = start.and_then(|start| input::plausible(start.naive_utc()));
    Ok(())
}

/// The first metric is the time.
fn totals(path: &Path, metrics: &[Metric], run: &mut Run) -> Result<Totals> {
    let openmp = run.facts.uses("OpenMP");
    let useful = |&(_, _, thread): &Id, profile: &Profile| {
        (profile.whole() - profile.sum(|timer| !timers::is_useful(timer, openmp && thread > 0))).max(0.0)
    };
    let usage = |(id, profile): (&Id, &Profile)| Usage {
        lifetime_ns: profile.whole() * 1e3,
        useful_ns: useful(id, profile) * 1e3,
        mpi_ns: profile.sum(timers::is_mpi) * 1e3,
    };
    let usages: Vec<Usage> = metrics[0].profiles.iter().map(usage).collect();
    let mut totals = usage::totals(path, &usages, run)?;

    let counts = |counter: &str| {
        let metric = metrics.iter().find(|metric| metric.name == counter);
        metric.into_iter().flat_map(|metric| &metric.profiles).map(|(id, profile)| useful(id, profile))
    };
    let positive = |sum: f64| (sum > 0.0).then_some(sum);
    totals.useful_instructions = positive(counts("PAPI_TOT_INS").sum());
    totals.instruction_threads = positive(counts("PAPI_TOT_INS").filter(|&count| count > 0.0).count() as f64);
    totals.useful_cycles = positive(counts("PAPI_TOT_CYC").sum());
    let counted = counts("PAPI_TOT_CYC").zip(&usages).filter(|(cycles, _)| *cycles > 0.0);
    totals.cycles_time_ns = positive(counted.map(|(_, usage)| usage.useful_ns).sum());

    let io_ns =
        || metrics[0].profiles.values().map(|profile| profile.sum(|timer| timer.name.starts_with("MPI_File_")) * 1e3);
    totals.mpi_io_ns = positive(io_ns().sum());
    totals.mpi_io_max_ns = positive(usage::largest(io_ns()));
    Ok(totals)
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
