//! MAQAO ONE View: the CSV files in an experiment's `shared` folder.

mod hints;
mod profiler;
mod table;

use std::path::{Path, PathBuf};

use chrono::{DateTime, NaiveDateTime};
use poplake_model::input::{self, ReadOptions};
use poplake_model::{Anomaly, Doubt, Result, Run};

use crate::{CUT_OFF, folder};
use table::Loader;

const PARTLY_SAMPLED: Anomaly = Anomaly::warning("maqao_partly_sampled", Doubt::All, "");

pub fn recognises(path: &Path) -> bool {
    !profiler_folders(path).is_empty()
}

pub fn read(path: &Path, options: &ReadOptions) -> Result<Vec<Run>> {
    let folders = profiler_folders(path);
    let read_one = |(number, profiler): &(Option<u32>, PathBuf)| {
        let mut run = Run { name: folder::name(path), ..Run::default() };
        if let Some(number) = number
            && folders.len() > 1
        {
            run.name = format!("{}_run_{number}", run.name);
        }
        let mut loader = Loader::new(options);
        profiler::read(profiler, &mut loader, &mut run)?;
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
