//! The figures of the main loop alone, for series in which start-up changes the picture.

use std::collections::HashMap;

use poplake_lake::Entry;
use poplake_results::{Focus, Iterations, RunResult, Series};

use super::narrow::narrow;
use super::run_result::measures;
use crate::Result;
use crate::compare::series::{self, SeriesOptions};
use crate::engine::Engine;
use crate::measure::Depth;
use crate::select::has_table;

/// It takes another roll-up, so only the runs with detail get them, and their reference.
pub async fn add_loop_metrics(
    engine: &Engine,
    runs: &[Entry],
    series: &Series,
    options: &SeriesOptions,
    results: &mut [RunResult],
) -> Result<()> {
    let is_shown = |result: &&mut RunResult| {
        let run_id = &result.run.run_id;
        series.run_ids.contains(run_id) && (result.detail.is_some() || *run_id == series.reference)
    };
    let mut shown: HashMap<String, &mut RunResult> =
        results.iter_mut().filter(is_shown).map(|result| (result.run.run_id.clone(), result)).collect();
    let can_be_cut = |entry: &Entry| has_table(entry, "iterations") && !entry.intervals_dropped;
    let kept: Vec<usize> = (0..runs.len())
        .filter(|run| shown.contains_key(&runs[*run].manifest.run_id) && can_be_cut(&runs[*run]))
        .collect();
    if kept.is_empty() || !shown.values().any(|result| result.lies_much_outside_its_loop()) {
        return Ok(());
    }

    let focus = Focus { iterations: Some(Iterations::ALL), ..Focus::default() };
    let mut loops: Vec<Entry> = kept.iter().map(|run| runs[*run].clone()).collect();
    narrow(engine, &mut loops, &focus, Depth::Metrics).await?;
    let options = SeriesOptions {
        reference: Some(series.reference.clone()),
        workloads: options
            .workloads
            .each_ref()
            .map(|all| kept.iter().filter_map(|run| all.get(*run).copied()).collect()),
        ..options.clone()
    };
    let compared = series::compare_parts(&loops, &options, &focus)?;
    let definitions = engine.library.definitions();
    for (entry, of_series) in loops.iter().zip(&compared.measures) {
        if let Some(result) = shown.get_mut(&entry.manifest.run_id) {
            result.loop_metrics = measures(entry, of_series, &definitions);
        }
    }
    Ok(())
}
