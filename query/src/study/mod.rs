//! Gathers everything that `metrics` and `report` show about a selection of runs.

mod findings;
mod ideal;

use std::collections::HashMap;

use poplake_lake::Entry;
use poplake_model::{Diagnostic, Doubt, Severity};
use poplake_results::{Definition, Detail, Health, Measure, RunResult, Study};

use crate::compare::series::{self, SeriesOptions};
use crate::engine::Engine;
use crate::measure::{Depth, Scope, add_custom_metrics, load_detail, measure};
use crate::select::{configuration, note, summary};
use crate::{DEFINITIONS_VERSION, Result};

/// Runs whose timelines and tables a report holds.
const DETAILED_RUNS: usize = 12;
const STALE: &str = "computed with other definitions; `poplake recompute` refreshes runs that have their intervals";

#[derive(Clone, Debug)]
pub struct StudyOptions {
    pub scope: Scope,
    pub series: SeriesOptions,
    /// Take the ideal runtime from a linked Dimemas simulation.
    pub uses_dimemas: bool,
    pub depth: Depth,
    /// Spells a length of time for findings.
    pub duration: fn(f64) -> String,
}

/// `runs` are the selected ones; `catalog` is searched for their simulations.
pub async fn study(engine: &Engine, catalog: &[Entry], mut runs: Vec<Entry>, options: &StudyOptions) -> Result<Study> {
    let mut details =
        if options.scope.is_whole() { HashMap::new() } else { narrow(engine, &mut runs, options).await? };
    let mut replays = ideal::replays(engine, catalog, &mut runs, options).await?;
    let definitions = if options.scope.is_whole() {
        add_custom_metrics(engine, &mut runs).await?
    } else {
        engine.library.definitions()
    };
    let mut compared = series::compare(&runs, &options.series)?;
    let detailed = choose_detailed(&runs, &compared.order);

    let mut results = Vec::new();
    for &index in &compared.order {
        let (entry, stored) = (&runs[index], &runs[index].manifest.results);
        let across_runs = std::mem::take(&mut compared.measures[index]);
        let measure = |definition: &Definition| match stored.metrics.get(&definition.name) {
            Some(value) => Some(Measure {
                metric: definition.name.clone(),
                value: *value,
                note: note(entry, &definition.name).map(str::to_owned),
            }),
            None => across_runs.iter().find(|measure| measure.metric == definition.name).cloned(),
        };
        let mut metrics: Vec<Measure> = definitions.iter().filter_map(measure).collect();
        if stored.version != DEFINITIONS_VERSION {
            for measure in &mut metrics {
                measure.note.get_or_insert_with(|| STALE.to_owned());
            }
        }
        let health = entry.diagnostics().map(|diagnostic| health(diagnostic, &metrics, &definitions)).collect();
        let mut result = RunResult {
            run: summary(entry),
            metrics,
            quantities: stored.quantities.clone(),
            health,
            ..RunResult::default()
        };
        if options.depth == Depth::Detail && detailed.contains(&index) {
            let detail = match details.remove(&entry.manifest.run_id) {
                None if options.scope.is_whole() => load_detail(&engine.lake, entry).await?,
                measured => measured.unwrap_or_default(),
            };
            result.detail =
                Some(Detail { replays: replays.remove(&entry.manifest.run_id).unwrap_or_default(), ..detail });
        }
        result.findings = findings::findings(&result, options.duration);
        results.push(result);
    }
    let mut members =
        compared.order.iter().zip(&results).map(|(index, result)| (&runs[*index], result.metrics.as_slice()));
    for series in compared.series.iter_mut().filter(|_| options.depth == Depth::Detail) {
        series::add_plots(series, &members.by_ref().take(series.run_ids.len()).collect::<Vec<_>>())?;
    }
    Ok(Study { scope: options.scope.describe(options.duration), definitions, runs: results, series: compared.series })
}

/// Replaces the runs' results by those of the scope.
async fn narrow(engine: &Engine, runs: &mut [Entry], options: &StudyOptions) -> Result<HashMap<String, Detail>> {
    let mut measured = measure(engine, runs, &options.scope, options.depth).await?;
    let mut details = HashMap::new();
    for manifest in runs.iter_mut().map(|entry| &mut entry.manifest) {
        let results = &mut manifest.results;
        match measured.remove(&manifest.run_id) {
            Some(Ok(measured)) => {
                *results = measured.results;
                details.insert(manifest.run_id.clone(), measured.detail);
            }
            misfit => {
                let reason = misfit.and_then(Result::err).unwrap_or_default();
                results.notes = results.metrics.keys().map(|metric| (metric.clone(), reason.clone())).collect();
                results.metrics.values_mut().for_each(|value| *value = None);
                results.quantities.clear();
            }
        }
    }
    Ok(details)
}

/// The newest run of each configuration comes first, from the largest down.
fn choose_detailed(runs: &[Entry], order: &[usize]) -> Vec<usize> {
    let mut seen = HashMap::new();
    let repeat = |&index: &usize| {
        let count = seen.entry((runs[index].label("app"), configuration(&runs[index]))).or_insert(0);
        *count += 1;
        (*count, index)
    };
    let mut ranked: Vec<(usize, usize)> = order.iter().rev().map(repeat).collect();
    ranked.sort_by_key(|(repeat, _)| *repeat);
    ranked.into_iter().take(DETAILED_RUNS).map(|(_, index)| index).collect()
}

fn health(diagnostic: &Diagnostic, metrics: &[Measure], definitions: &[Definition]) -> Health {
    let is_in_doubt = |definition: &&Definition| {
        let mentions = |words: &[&str]| words.iter().any(|word| definition.name.contains(word));
        match diagnostic.affects {
            Doubt::All => definition.unit == poplake_results::Unit::Efficiency,
            Doubt::Counters => mentions(&["ipc", "instruction", "cycles", "frequency"]) && definition.group != "io",
            Doubt::Replay => mentions(&["ideal", "serialization", "transfer"]),
            Doubt::Openmp => definition.group == "openmp",
            Doubt::Devices => ["host", "device"].contains(&definition.group.as_str()),
            Doubt::Io => definition.group == "io",
            Doubt::Regions | Doubt::None => false,
        }
    };
    let has_value = |definition: &&Definition| {
        metrics.iter().any(|measure| measure.metric == definition.name && measure.value.is_some())
    };
    Health {
        kind: diagnostic.kind.clone(),
        is_warning: diagnostic.severity == Severity::Warning,
        count: diagnostic.count,
        first_line: diagnostic.first_line,
        message: diagnostic.message.clone(),
        doubts: definitions
            .iter()
            .filter(is_in_doubt)
            .filter(has_value)
            .map(|definition| definition.name.clone())
            .collect(),
    }
}
