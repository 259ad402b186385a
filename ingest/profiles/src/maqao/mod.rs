//! MAQAO ONE View: the CSV files in an experiment's `shared` folder.

mod categories;
mod functions;
mod hints;
mod reports;
mod table;

use std::path::{Path, PathBuf};

use poplake_model::{Anomaly, CUT_OFF, Doubt, ReadOptions, Result, Run, Thread};

use crate::folder;
use crate::usage::{self, Models, Usage};
use categories::Sampled;
use table::Loader;

const HELPER_THREADS: Anomaly = Anomaly::note(
    "helper_threads",
    Doubt::None,
    "threads were hardly sampled and never in the program itself, and were left out as helpers of a library",
);

/// Where one run of an experiment has its tables.
struct Folders {
    number: Option<u32>,
    profiler: PathBuf,
    reports: PathBuf,
}

/// A run of which the profiler's tables have been read.
struct Draft<'a> {
    run: Run,
    loader: Loader<'a>,
    usages: Vec<Usage>,
    models: Models,
}

pub fn recognises(path: &Path) -> bool {
    !run_folders(path).is_empty()
}

pub fn read(experiment: &Path, options: &ReadOptions) -> Result<Vec<Run>> {
    let all_folders = run_folders(experiment);
    let drafts = all_folders.iter().map(|folders| read_profiler(&folders.profiler, options));
    let drafts: Vec<Draft> = drafts.collect::<Result<_>>()?;
    // The runs are of one program, even if one of them has a single thread, or no sample in a runtime.
    let models = drafts.iter().fold(Models::default(), |models, draft| models.union(draft.models));

    let mut runs = Vec::new();
    for (Draft { mut run, mut loader, usages, .. }, folders) in drafts.into_iter().zip(&all_folders) {
        run.name = folder::name(experiment);
        if let Some(number) = folders.number.filter(|_| all_folders.len() > 1) {
            run.name += &format!("_run_{number}");
        }
        run.facts.format = "maqao".to_owned();
        run.facts.runtimes = models.runtimes();
        let totals = usage::add_up(&folders.profiler.join(categories::FILE), &usages, &mut run)?;
        run.totals.push(totals);
        reports::read(&folders.reports, &mut loader, &mut run)?;
        run.diagnostics.add(&CUT_OFF, loader.cut_off);
        run.content_hash = loader.fingerprint.finish();
        runs.push(run);
    }
    Ok(runs)
}

/// `shared/lprof` with `shared`, or each `shared/lprof_*_run_N` with `shared/run_N`.
fn run_folders(experiment: &Path) -> Vec<Folders> {
    let shared = experiment.join("shared");
    let mut runs = Vec::new();
    for (name, profiler) in folder::list(&shared).unwrap_or_default() {
        if name.starts_with("lprof") && profiler.is_dir() {
            let number = name.rsplit_once("_run_").and_then(|(_, number)| number.parse().ok());
            let reports = number.map_or_else(|| shared.clone(), |number| shared.join(format!("run_{number}")));
            runs.push(Folders { number, profiler, reports });
        }
    }
    runs.sort_by_key(|folders| folders.number);
    runs.dedup_by_key(|folders| folders.number);
    runs
}

fn read_profiler<'a>(profiler: &Path, options: &'a ReadOptions) -> Result<Draft<'a>> {
    let mut run = Run::default();
    let mut loader = Loader::new(options);
    let path = profiler.join(categories::FILE);
    let sampled = categories::read(&path, &mut loader)?;
    let files = folder::list(profiler)?;
    let is_serial = sampled.len() == 1;

    let mut workers: Vec<Sampled> = Vec::new();
    for thread in sampled {
        // A helper's tables are read too: they are part of the content that identifies the run.
        let tables = functions::load(&files, &thread, is_serial, &mut loader)?;
        if thread.is_helper {
            run.diagnostics.add(&HELPER_THREADS, 1);
            continue;
        }
        let (task, number) = match workers.last().zip(run.threads.last()) {
            Some((before, last)) if before.is_of_process(&thread) => (last.task, last.thread + 1),
            Some((_, last)) => (last.task + 1, 1),
            None => (1, 1),
        };
        let name = format!("Process {}, thread {}", thread.process, thread.id);
        let row = Thread { node: Some(thread.node.clone()), ..Thread::host(task, number, name) };
        functions::add_rows(&tables, &row, thread.usage.lifetime_ns, &mut run)?;
        run.threads.push(row);
        workers.push(thread);
    }
    usage::count_threads(&path, &mut run)?;
    let models = categories::models(&workers, &run.facts);
    Ok(Draft { run, loader, usages: workers.into_iter().map(|thread| thread.usage).collect(), models })
}
