//! Reads the results of TALP and BasicAnalysis, and writes BasicAnalysis's raw data files.

mod basicanalysis;
mod json;
mod talp;
mod values;

use std::path::Path;

pub use basicanalysis::{RawRun, merged_json, mode, rawdata_csv, rawdata_json};
use poplake_model::input::{self, ReadOptions};
use poplake_model::{Error, Facts, MAX_THREADS, Result, Role, Run, Thread, max_time_ns};

/// Whether `path` is TALP's JSON, or one of BasicAnalysis's JSON or CSV files with raw data.
pub fn recognises(path: &Path) -> bool {
    input::peek(path, 64 << 10).is_ok_and(|start| {
        if json::is_object(&start) {
            talp::looks_like(&start) || basicanalysis::json::looks_like(&start)
        } else {
            basicanalysis::csv::looks_like(path, &start)
        }
    })
}

/// The file's runs, in its order.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Vec<Run>> {
    options.check_interrupt()?;
    let text = input::read_text(path)?;
    let records = if json::is_object(&text) {
        let document = json::parse(path, &text)?;
        if talp::is_document(&document) {
            return talp::read(path, &document).and_then(|run| with_threads(path, vec![run]));
        }
        basicanalysis::json::records(path, &document)?
    } else {
        basicanalysis::csv::records(path, &text, options.allow_partial)?
    };
    with_threads(path, records.iter().map(|record| record.to_run(path)).collect::<Result<_>>()?)
}

/// The runs of a BasicAnalysis file. Those that [`rawdata_json`] or [`merged_json`] wrote come back as they were
/// given, whereas [`read`] marks them as imported and without intervals.
pub fn read_raw(path: &Path) -> Result<Vec<RawRun>> {
    let text = input::read_text(path)?;
    let records = if json::is_object(&text) {
        basicanalysis::json::records(path, &json::parse(path, &text)?)?
    } else {
        basicanalysis::csv::records(path, &text, false)?
    };
    records.iter().map(|record| record.to_raw_run(path)).collect()
}

/// These formats give only counts, so the threads are spread evenly over the ranks.
fn with_threads(path: &Path, mut runs: Vec<Run>) -> Result<Vec<Run>> {
    let count: u64 = runs.iter().map(|run| u64::from(run.facts.processes().max(run.facts.ranks))).sum();
    if count > MAX_THREADS as u64 {
        return Err(Error::input(path, format!("{count} threads are more than the limit of {MAX_THREADS}")));
    }
    for run in &mut runs {
        let Facts { ranks, host_threads, streams, duration_ns, .. } = run.facts;
        let limit_ns = max_time_ns(run.facts.processes() as usize);
        if duration_ns > limit_ns {
            return Err(Error::input(path, format!("the runtime is above the limit of {limit_ns} ns")));
        }
        for task in 1..=ranks {
            let share = |count: u32| count / ranks + u32::from(task <= count % ranks);
            for number in 1..=share(host_threads) + share(streams) {
                let role = if number <= share(host_threads) { Role::Host } else { Role::Stream };
                run.threads.push(Thread { role, ..Thread::host(task, number, format!("THREAD 1.{task}.{number}")) });
            }
        }
    }
    Ok(runs)
}

/// The file's name without its extension.
fn stem(path: &Path, extension: &str) -> String {
    input::stem(path, extension).unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned())
}
