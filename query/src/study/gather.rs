//! Puts a study together.

use std::collections::HashMap;

use poplake_lake::Entry;
use poplake_results::{Definition, Detail, Measure, RunResult, Study};

use super::health::health;
use super::narrow::narrow;
use super::options::StudyOptions;
use super::{findings, ideal};
use crate::compare::series::{self, Compared};
use crate::engine::Engine;
use crate::measure::{Depth, add_custom_metrics, load_detail};
use crate::select::{configuration, note, summary};
use crate::{DEFINITIONS_VERSION, Result};

/// Runs whose timelines and tables a report holds.
const DETAILED_RUNS: usize = 12;
const STALE: &str = "computed with other definitions; `poplake recompute` refreshes runs that have their intervals";

/// `runs` are the selected ones; `catalog` is searched for their simulations.
pub async fn study(engine: &Engine, catalog: &[Entry], mut runs: Vec<Entry>, options: &StudyOptions) -> Result<Study> {
    let is_whole = options.focus.is_whole();
    let mut focused_details = narrow(engine, &mut runs, &options.focus, options.depth).await?;
    let mut replays = ideal::replays(engine, catalog, &mut runs, options).await?;
    let definitions =
        if is_whole { add_custom_metrics(engine, &mut runs).await? } else { engine.library.definitions() };
    let mut compared = series::compare_parts(&runs, &options.series, &options.focus)?;
    let detailed = if options.depth == Depth::Detail { choose_detailed(&runs, &compared.order) } else { Vec::new() };

    let mut results = Vec::new();
    for &index in &compared.order {
        let entry = &runs[index];
        let run_id = &entry.manifest.run_id;
        let mut result = run_result(entry, &compared.measures[index], &definitions);
        if detailed.contains(&index) {
            let detail = match is_whole {
                true => load_detail(&engine.lake, entry).await?,
                false => focused_details.remove(run_id).unwrap_or_default(),
            };
            result.detail = Some(Detail { replays: replays.remove(run_id).unwrap_or_default(), ..detail });
        }
        result.findings = findings::findings(&result, options.duration);
        results.push(result);
    }
    if options.depth == Depth::Detail {
        add_plots(&mut compared, &runs, &results)?;
    }
    Ok(Study { focus: options.focus.clone(), definitions, runs: results, series: compared.series })
}

fn run_result(entry: &Entry, series_measures: &[Measure], definitions: &[Definition]) -> RunResult {
    let stored = &entry.manifest.results;
    let mut metrics = Vec::new();
    for metric in definitions.iter().map(|definition| &definition.name) {
        let of_series = || series_measures.iter().find(|measure| measure.metric == *metric).cloned();
        metrics.extend(stored_measure(entry, metric).or_else(of_series));
    }
    if stored.version != DEFINITIONS_VERSION {
        for measure in &mut metrics {
            measure.note.get_or_insert_with(|| STALE.to_owned());
        }
    }
    RunResult {
        run: summary(entry),
        health: entry.diagnostics().map(|diagnostic| health(diagnostic, &metrics, definitions)).collect(),
        metrics,
        quantities: stored.quantities.clone(),
        ..RunResult::default()
    }
}

fn stored_measure(entry: &Entry, metric: &str) -> Option<Measure> {
    let value = *entry.manifest.results.metrics.get(metric)?;
    Some(Measure { metric: metric.to_owned(), value, note: note(entry, metric).map(str::to_owned) })
}

/// `results` are in scaling order.
fn add_plots(compared: &mut Compared, runs: &[Entry], results: &[RunResult]) -> Result<()> {
    let mut in_order = compared.order.iter().zip(results).map(|(index, result)| (&runs[*index], &result.metrics[..]));
    for series in &mut compared.series {
        let members: Vec<_> = in_order.by_ref().take(series.run_ids.len()).collect();
        series::add_plots(series, &members)?;
    }
    Ok(())
}

/// The newest run of each configuration comes first, from the largest down.
fn choose_detailed(runs: &[Entry], order: &[usize]) -> Vec<usize> {
    let mut seen = HashMap::new();
    let mut ranked = Vec::new();
    for &index in order.iter().rev() {
        let repeats: &mut usize = seen.entry((runs[index].label("app"), configuration(&runs[index]))).or_default();
        *repeats += 1;
        ranked.push((*repeats, index));
    }
    ranked.sort_by_key(|(repeats, _)| *repeats);
    ranked.into_iter().take(DETAILED_RUNS).map(|(_, index)| index).collect()
}
