//! MAQAO ONE View: the CSV files in an experiment's `shared` folder.

mod hints;
mod table;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{DateTime, NaiveDateTime};
use poplake_model::input::{self, ReadOptions};
use poplake_model::{Anomaly, Doubt, Error, ProfileRow, Result, Run, Thread};

use crate::usage::{self, Usage};
use crate::{CUT_OFF, folder};
use table::{Loader, Row, Table};

const CATEGORIES: &str = "lprof_categorization.csv";

const NO_PROFILE: Anomaly =
    Anomaly::warning("maqao_no_thread_profile", Doubt::Regions, "threads have no table of functions");
const PARTLY_SAMPLED: Anomaly = Anomaly::warning("maqao_partly_sampled", Doubt::All, "");

pub fn recognises(path: &Path) -> bool {
    !profiler_folders(path).is_empty()
}

pub fn read(path: &Path, options: &ReadOptions) -> Result<Vec<Run>> {
    let folders = profiler_folders(path);
    let read_one = |(number, profiler): &(Option<u32>, PathBuf)| {
        let mut run = Run { name: folder::name(path), ..Run::default() };
        if let (Some(number), 2..) = (number, folders.len()) {
            run.name = format!("{}_run_{number}", run.name);
        }
        let mut loader = Loader::new(options);
        read_profiles(profiler, &mut loader, &mut run)?;
        let reports = number.map_or_else(|| path.join("shared"), |number| path.join(format!("shared/run_{number}")));
        read_reports(&reports, &mut loader, &mut run)?;
        run.diagnostics.add(&CUT_OFF, loader.cut_off);
        run.content_hash = loader.fingerprint.finish();
        Ok(run)
    };
    folders.iter().map(read_one).collect()
}

/// `shared/lprof`, or `shared/lprof_*_run_N` with its number.
fn profiler_folders(experiment: &Path) -> Vec<(Option<u32>, PathBuf)> {
    let entries = folder::list(&experiment.join("shared")).unwrap_or_default();
    let mut folders: Vec<_> = entries
        .into_iter()
        .filter(|(name, path)| name.starts_with("lprof") && path.is_dir())
        .map(|(name, path)| (name.rsplit_once("_run_").and_then(|(_, number)| number.parse().ok()), path))
        .collect();
    folders.sort();
    folders.dedup_by_key(|(number, _)| *number);
    folders
}

fn read_profiles(profiler: &Path, loader: &mut Loader, run: &mut Run) -> Result<()> {
    let files = folder::list(profiler)?;
    let path = profiler.join(CATEGORIES);
    let categories = loader.load(&path, &["Node", "Process", "Thread", "Time (s)", "MPI (%)", "OMP (%)"])?;
    let processes = processes(&categories)?;
    if processes.is_empty() {
        return Err(Error::input(&path, "it has no row for a single thread"));
    }
    let is_serial = matches!(&processes[..], [threads] if threads.len() == 1);
    let (mut usages, mut mpi, mut openmp) = (Vec::new(), processes.len() > 1, false);
    for (threads, task) in processes.iter().zip(1..) {
        for (&([node, process, id], row), number) in threads.iter().zip(1..) {
            let name = format!("Process {process}, thread {id}");
            let thread = Thread { node: Some(node.to_owned()), ..Thread::host(task, number, name) };
            let usage = usage(row)?;
            mpi |= usage.mpi_ns > 0.0;
            openmp |= row.required("OMP (%)")? > 0.0;
            for kind in ["function", "loop"] {
                let own = files.get(&format!("lprof_{kind}s_{node}_{process}_{id}.csv"));
                match own.or_else(|| files.get(&format!("lprof_{kind}s.csv")).filter(|_| is_serial)) {
                    Some(path) => {
                        for row in loader.load(path, &["function_name", "time_p", "time_s"])?.rows() {
                            run.profile.push(profile_row(row, kind, &thread, usage.lifetime_ns)?);
                        }
                    }
                    None => run.diagnostics.add(&NO_PROFILE, u64::from(kind == "function")),
                }
            }
            usages.push(usage);
            run.threads.push(thread);
        }
    }
    usage::count_threads(&path, run)?;
    let runtimes = [("MPI", mpi), ("OpenMP", openmp), ("Pthreads", !openmp && run.facts.threads > 1)];
    run.facts.runtimes = runtimes.iter().filter(|(_, used)| *used).map(|(name, _)| (*name).to_owned()).collect();
    run.facts.format = "maqao".to_owned();
    let totals = usage::totals(&path, &usages, run)?;
    run.totals.push(totals);
    Ok(())
}

/// A row for one thread, with its node, process id and thread id.
type ThreadRow<'a> = ([&'a str; 3], Row<'a>);

/// The threads of each process, in order of node and ids. MAQAO does not record MPI ranks here.
fn processes(categories: &Table) -> Result<Vec<Vec<ThreadRow<'_>>>> {
    let mut processes: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for row in categories.rows() {
        let [Some(node), Some(process), Some(thread)] = ["Node", "Process", "Thread"].map(|column| row.text(column))
        else {
            return Err(row.fault("the row lacks its node, process or thread".to_owned()));
        };
        if [node, process, thread].contains(&"_ALL") {
            continue;
        }
        // Ordering by length first puts decimal numbers in their order.
        let threads = processes.entry((node, process.len(), process)).or_default();
        if threads.insert((thread.len(), thread), ([node, process, thread], row)).is_some() {
            return Err(row.fault(format!("thread {thread} of process {process} is listed twice")));
        }
    }
    Ok(processes.into_values().map(|threads| threads.into_values().collect()).collect())
}

fn usage(row: Row) -> Result<Usage> {
    let lifetime_ns = row.required("Time (s)")? * 1e9;
    let mpi = row.required("MPI (%)")?;
    let lost = mpi + row.required("OMP (%)")? + row.number("Pthread (%)")?.unwrap_or(0.0);
    // Three shares, each rounded to two decimals.
    if lost > 100.02 {
        return Err(row.fault(format!("MPI, OpenMP and Pthreads add up to {lost} % of the thread's time")));
    }
    Ok(Usage {
        lifetime_ns,
        useful_ns: lifetime_ns * (100.0 - lost).max(0.0) / 100.0,
        mpi_ns: lifetime_ns * mpi / 100.0,
    })
}

fn profile_row(row: Row, kind: &str, thread: &Thread, lifetime_ns: f64) -> Result<ProfileRow> {
    let function = row.text("function_name");
    // Seconds and percent both have two decimals, so below 100 s the percent is the finer.
    let exclusive =
        if lifetime_ns < 100e9 { row.required("time_p")? / 100.0 * lifetime_ns } else { row.required("time_s")? * 1e9 };
    Ok(ProfileRow {
        task: thread.task,
        thread: thread.thread,
        kind: kind.to_owned(),
        name: match kind {
            "loop" => loop_name(row.text("loop_id").unwrap_or("?"), function),
            _ => function.unwrap_or("unknown function").to_owned(),
        },
        module: row.text("module").map(str::to_owned),
        source: row.text("source_info").map(str::to_owned),
        measure: "time".to_owned(),
        exclusive,
        ..ProfileRow::default()
    })
}

fn loop_name(id: &str, function: Option<&str>) -> String {
    function.map_or_else(|| format!("Loop {id}"), |function| format!("Loop {id} in {function}"))
}

/// Reads whichever of ONE View's own tables this version wrote.
fn read_reports(reports: &Path, loader: &mut Loader, run: &mut Run) -> Result<()> {
    let existing = |name: &str| Some(reports.join(name)).filter(|path| path.exists());
    if let Some(path) = existing("global_metrics.csv") {
        let metrics = loader.load_pairs(&path)?;
        run.hints.extend(hints::of_global_metrics(&metrics)?);
        let wall_s = metrics.metric("application_time").map(|row| row.number("value")).transpose()?.flatten();
        let sampled_s = run.facts.duration_ns as f64 / 1e9;
        if let Some(wall_s) = wall_s.filter(|wall_s| sampled_s < 0.9 * wall_s) {
            let message = format!(
                "the longest thread was sampled for {sampled_s:.2} s of the run's {wall_s:.2} s; the metrics cover that time only"
            );
            run.diagnostics.describe(&PARTLY_SAMPLED, 1, message);
        }
    } else if let Some(path) = existing("static_speedup_if.csv") {
        run.hints.extend(hints::of_cumulative_speedups(&loader.load(&path, &[])?)?);
    }
    if let Some(path) = existing("expert_loops.csv") {
        run.hints.extend(hints::of_loops(&loader.load(&path, &["ID"])?)?);
    }
    if let Some(path) = existing("local_vars.csv") {
        let variables = loader.load_pairs(&path)?;
        let value = |name| variables.metric(name).and_then(|row| row.text("value"));
        let universal =
            value("universal_timestamp").and_then(|seconds| DateTime::from_timestamp(seconds.parse().ok()?, 0));
        let local = || NaiveDateTime::parse_from_str(value("timestamp")?, "%Y-%m-%d %H:%M:%S").ok();
        run.facts.recorded = universal.map(|time| time.naive_utc()).or_else(local).and_then(input::plausible);
        run.facts.recorded_text = value("timestamp").map(str::to_owned);
    }
    Ok(())
}
