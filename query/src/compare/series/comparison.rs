//! Sorts runs into series, and gives each its metrics against the reference run.

use std::collections::BTreeSet;

use polars::prelude::DataFrame;
use poplake_lake::Entry;
use poplake_results::{Definition, Focus, Measure, Series};
use serde_json::{Value, json};

use super::formulas;
use super::notes::{Obstacle, Pair};
use super::options::{Scaling, SeriesOptions};
use crate::compare::frames;
use crate::library::series_definitions;
use crate::select::iteration_count;
use crate::{Error, Result};

pub const PER_ITERATION: &str = "the runs have different numbers of iterations, so they are compared per iteration";

pub struct Compared {
    /// Indices of the runs, series by series, in scaling order.
    pub order: Vec<usize>,
    pub series: Vec<Series>,
    /// By index of the run.
    pub measures: Vec<Vec<Measure>>,
    /// By index of the run: the size of its problem over that of its reference.
    pub workloads: Vec<Option<f64>>,
}

/// Compares whole runs.
pub fn compare(runs: &[Entry], options: &SeriesOptions) -> Result<Compared> {
    compare_parts(runs, options, &Focus::default())
}

/// Compares runs whose results are those of this focus.
pub fn compare_parts(runs: &[Entry], options: &SeriesOptions, focus: &Focus) -> Result<Compared> {
    if let Some(given) = options.workloads.iter().find(|given| !given.is_empty() && given.len() != runs.len()) {
        return Err(Error::Usage(format!("a workload has {} values, but there are {} runs", given.len(), runs.len())));
    }
    let series_of = series_numbers(runs);
    let rows = Row::read_all(&formulas::plan(runs, &series_of, options)?.collect()?)?;
    let order = rows.iter().map(|row| row.run).collect();
    let mut compared = Compared {
        order,
        series: Vec::new(),
        measures: vec![Vec::new(); runs.len()],
        workloads: vec![None; runs.len()],
    };
    for rows in rows.chunk_by(|a, b| series_of[a.run] == series_of[b.run]) {
        let members: Vec<&Entry> = rows.iter().map(|row| &runs[row.run]).collect();
        let reference = &runs[rows[0].reference];
        let obstacle = obstacle(&members, options, focus);
        for row in rows {
            let pair = Pair { run: &runs[row.run], reference, obstacle: obstacle.as_ref(), time_ratio: row.time_ratio };
            let measures = row.computed.iter().filter_map(|&(metric, value)| pair.measure(metric, value));
            compared.measures[row.run] = measures.collect();
            compared.workloads[row.run] = row.workload;
        }
        let verdict = match obstacle {
            None => scaled(&members, rows[0].looks_weak, options),
            Some(Obstacle::LoneRun) => Series::default(),
            Some(obstacle) => Series { note: Some(obstacle.to_string()), ..Series::default() },
        };
        compared.series.push(Series {
            app: reference.label("app").map(str::to_owned),
            run_ids: members.iter().map(|entry| entry.manifest.run_id.clone()).collect(),
            reference: reference.manifest.run_id.clone(),
            ..verdict
        });
    }
    Ok(compared)
}

/// Each run's series, numbered in the order of the apps' names.
fn series_numbers(runs: &[Entry]) -> Vec<usize> {
    let apps = Vec::from_iter(runs.iter().map(|entry| entry.label("app")).collect::<BTreeSet<_>>());
    runs.iter().map(|entry| apps.partition_point(|app| *app < entry.label("app"))).collect()
}

/// What the formulas give for one run.
struct Row {
    run: usize,
    reference: usize,
    looks_weak: bool,
    time_ratio: Option<f64>,
    workload: Option<f64>,
    computed: Vec<(&'static Definition, Option<f64>)>,
}

impl Row {
    fn read_all(frame: &DataFrame) -> Result<Vec<Self>> {
        let runs = frames::read_indices(frame, "run")?;
        let references = frames::read_indices(frame, "run_0")?;
        let looks_weak = frames::read(frame, "looks_weak")?;
        let time_ratios = frames::read(frame, "time_ratio")?;
        let workloads = frames::read(frame, "host_work")?;
        let mut columns = Vec::new();
        for metric in series_definitions() {
            columns.push((metric, frames::read(frame, &metric.name)?));
        }
        let row = |index: usize| Self {
            run: runs[index],
            reference: references[index],
            looks_weak: looks_weak[index] == Some(1.0),
            time_ratio: time_ratios[index],
            workload: workloads[index],
            computed: columns.iter().map(|(metric, values)| (*metric, values[index])).collect(),
        };
        Ok((0..runs.len()).map(row).collect())
    }
}

fn obstacle(members: &[&Entry], options: &SeriesOptions, focus: &Focus) -> Option<Obstacle> {
    if members.len() == 1 {
        return Some(Obstacle::LoneRun);
    }
    if members.iter().any(|entry| focus.window_cuts(entry.manifest.facts.duration_ns)) {
        return Some(Obstacle::FixedWindow);
    }
    // A serial run is a fair reference for any model.
    let parallel = members.iter().map(|entry| &entry.manifest.facts).filter(|facts| !facts.runtimes.is_empty());
    let models: BTreeSet<String> = parallel.map(|facts| facts.model()).collect();
    let is_forced = options.scaling != Scaling::Auto || options.has_workload();
    (models.len() > 1 && !is_forced).then(|| Obstacle::DifferentModels(models.into_iter().collect()))
}

/// How the members were scaled, and what to know about it.
fn scaled(members: &[&Entry], looks_weak: bool, options: &SeriesOptions) -> Series {
    let detected = if looks_weak { "weak" } else { "strong" };
    let used = match options.scaling {
        _ if options.has_workload() => "workload",
        Scaling::Auto => detected,
        Scaling::Strong => "strong",
        Scaling::Weak => "weak",
    };
    let mut notes = Vec::new();
    if used != detected && !options.has_workload() {
        notes.push(format!("{used} scaling is used, but the runs look like {detected} scaling"));
    }
    let counts: Vec<f64> = members.iter().filter_map(|entry| iteration_count(entry)).collect();
    if counts.iter().any(|count| *count != counts[0]) {
        notes.push(PER_ITERATION.to_owned());
    }
    Series {
        scaling: Some(used.to_owned()),
        detected: Some(detected.to_owned()),
        note: (!notes.is_empty()).then(|| notes.join("; ")),
        ..Series::default()
    }
}

/// The rows of the `series_metrics` table.
pub fn table_rows(runs: &[Entry]) -> Result<Vec<Value>> {
    let runs: Vec<Entry> = runs.iter().filter(|entry| entry.manifest.replay_of.is_none()).cloned().collect();
    let compared = compare(&runs, &SeriesOptions::default())?;
    let members = compared.series.iter().flat_map(|series| series.run_ids.iter().map(move |run_id| (run_id, series)));
    let mut rows = Vec::new();
    for (&run, (run_id, series)) in compared.order.iter().zip(members) {
        for Measure { metric, value, note } in &compared.measures[run] {
            rows.push(json!({
                "run_id": run_id,
                "metric": metric,
                "value": value,
                "note": note,
                "reference": series.reference,
                "scaling": series.scaling,
            }));
        }
    }
    Ok(rows)
}
