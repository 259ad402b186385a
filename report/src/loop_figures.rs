//! The main loop's figures, which stand beside those of the whole run.

use poplake_results::structure::MainLoop;
use poplake_results::{Definition, Measure, RunResult};

use crate::number::{counted, duration, signed_percent};

/// In this order, those that a run has a value for.
const SHOWN: [&str; 10] = [
    "runtime_ns",
    "speedup",
    "global_efficiency",
    "parallel_efficiency",
    "load_balance",
    "communication_efficiency",
    "computation_scalability",
    "device_parallel_efficiency",
    "ipc",
    "frequency_ghz",
];

pub fn main_loop(result: &RunResult) -> Option<&MainLoop> {
    result.structure.as_ref()?.main_loop.as_ref()
}

pub fn loop_measure<'a>(result: &'a RunResult, metric: &str) -> Option<&'a Measure> {
    result.loop_metrics.iter().find(|measure| measure.metric == metric)
}

pub fn loop_value(result: &RunResult, metric: &str) -> Option<f64> {
    loop_measure(result, metric)?.value
}

/// Whether so much of the run lies outside its loop that the whole run's figures mislead.
pub fn loop_differs(result: &RunResult) -> bool {
    !result.loop_metrics.is_empty() && result.lies_much_outside_its_loop()
}

pub fn loop_definitions<'a>(definitions: &'a [Definition], runs: &[&RunResult]) -> Vec<&'a Definition> {
    let compares_runs = |definition: &Definition| definition.sql.is_none();
    let known = SHOWN.into_iter().filter(|metric| runs.iter().any(|result| loop_value(result, metric).is_some()));
    let defined = known.filter_map(|metric| definitions.iter().find(|definition| definition.name == metric));
    defined.filter(|definition| runs.len() > 1 || !compares_runs(definition)).collect()
}

/// Such as `10 iterations of typically 116 ms, from 1.13 s to 2.30 s, with 1 outlier`.
pub fn loop_words(main_loop: &MainLoop) -> String {
    let [typical, start, end] =
        [main_loop.typical_ns, main_loop.start_ns, main_loop.end_ns].map(|ns| duration(ns as f64));
    let mut words = format!(
        "{} of typically {typical}, from {start} to {end}",
        counted(main_loop.iterations as usize, "iteration")
    );
    let remarks = [
        (main_loop.warm_up > 0).then(|| counted(main_loop.warm_up as usize, "warm-up iteration")),
        (main_loop.outliers > 0).then(|| counted(main_loop.outliers as usize, "outlier")),
        main_loop.drift.map(|drift| format!("a drift of {} in length", signed_percent(drift))),
    ];
    let remarks: Vec<String> = remarks.into_iter().flatten().collect();
    if !remarks.is_empty() {
        words += &format!(", with {}", remarks.join(" and "));
    }
    words
}
