//! The tables of the sampling profiler, LProf: each thread's time by category, function and loop.

use std::collections::BTreeMap;
use std::path::Path;

use poplake_model::{Anomaly, Doubt, Error, ProfileRow, Result, Run, Thread};

use super::loop_name;
use super::table::{Loader, Row, Table};
use crate::folder;
use crate::usage::{self, Usage};

const CATEGORIES: &str = "lprof_categorization.csv";

const NO_PROFILE: Anomaly =
    Anomaly::warning("maqao_no_thread_profile", Doubt::Regions, "threads have no table of functions");

pub fn read(profiler: &Path, loader: &mut Loader, run: &mut Run) -> Result<()> {
    let files = folder::list(profiler)?;
    let path = profiler.join(CATEGORIES);
    let categories = loader.load(&path, &["Node", "Process", "Thread", "Time (s)", "MPI (%)", "OMP (%)"])?;
    let processes = processes(&categories)?;
    if processes.is_empty() {
        return Err(Error::input(&path, "it has no row for a single thread"));
    }
    let is_serial = matches!(&processes[..], [threads] if threads.len() == 1);
    let (mut usages, mut mpi, mut openmp) = (Vec::new(), false, false);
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
    run.facts.runtimes = usage::runtimes(&run.facts, mpi, openmp);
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
