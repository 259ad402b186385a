//! Gathers everything that `metrics` and `report` show about a selection of runs.

use std::collections::HashMap;

use poplake_lake::Entry;
use poplake_model::{Diagnostic, Doubt, Severity};
use poplake_results::{Definition, Detail, Health, Measure, ReplayResult, RunResult, Study};

use crate::compare::series::{self, SeriesOptions};
use crate::engine::Engine;
use crate::measure::{Depth, Scope, add_custom_metrics, load_detail, measure, reapply_replay_formulas};
use crate::select::{summary, value};
use crate::{DEFINITIONS_VERSION, Error, Result, findings};

/// Runs whose timelines and tables a report holds.
const DETAILED_RUNS: usize = 12;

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
    let mut replays = replays(engine, catalog, &mut runs, options).await?;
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
                note: stored.notes.get(&definition.name).cloned(),
            }),
            None => across_runs.iter().find(|measure| measure.metric == definition.name).cloned(),
        };
        let mut metrics: Vec<Measure> = definitions.iter().filter_map(measure).collect();
        let caveats = [
            (entry.manifest.facts.partial, "partial: the input was cut off"),
            (stored.version != DEFINITIONS_VERSION, STALE),
        ];
        for (_, caveat) in caveats.into_iter().filter(|(applies, _)| *applies) {
            metrics.iter_mut().for_each(|measure| _ = measure.note.get_or_insert_with(|| caveat.to_owned()));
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

const STALE: &str = "computed with other definitions; `poplake recompute` refreshes runs that have their intervals";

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

/// Every estimate of the ideal runtime for the runs that have a simulation; switches to the newest if asked to.
async fn replays(
    engine: &Engine,
    catalog: &[Entry],
    runs: &mut [Entry],
    options: &StudyOptions,
) -> Result<HashMap<String, Vec<ReplayResult>>> {
    if !options.scope.is_whole() {
        let refusal = "--ideal dimemas works on whole runs only: a simulation's times are not the run's";
        return if options.uses_dimemas { Err(Error::Usage(refusal.to_owned())) } else { Ok(HashMap::new()) };
    }
    let linked: Vec<&Entry> = catalog.iter().filter(|entry| entry.manifest.replay_of.is_some()).collect();
    let mut all = HashMap::new();
    for entry in runs {
        let mut simulations: Vec<_> =
            linked.iter().filter(|other| other.manifest.replay_of.as_ref() == Some(&entry.manifest.run_id)).collect();
        simulations.sort_by_key(|simulation| simulation.manifest.ingested);
        if simulations.is_empty() && !options.uses_dimemas {
            continue;
        }
        let mut estimates = vec![("builtin".to_owned(), entry.clone())];
        for simulation in simulations {
            estimates.push((simulation.manifest.name.clone(), with_ideal_of(engine, entry, Some(simulation)).await?));
        }
        let used = if options.uses_dimemas { estimates.len() - 1 } else { 0 };
        if options.uses_dimemas {
            *entry = if used == 0 { with_ideal_of(engine, entry, None).await? } else { estimates[used].1.clone() };
        }
        let result = |(index, (source, entry)): (usize, (String, Entry))| {
            let either = |metric: &str| value(&entry, metric).or_else(|| value(&entry, &format!("mpi_{metric}")));
            let (serialization, transfer) = (either("serialization_efficiency"), either("transfer_efficiency"));
            Some(ReplayResult {
                source,
                ideal_runtime_ns: value(&entry, "ideal_runtime_ns")?,
                serialization,
                transfer,
                used: index == used && (used > 0) == options.uses_dimemas,
            })
        };
        all.insert(entry.manifest.run_id.clone(), estimates.into_iter().enumerate().filter_map(result).collect());
    }
    Ok(all)
}

async fn with_ideal_of(engine: &Engine, run: &Entry, simulation: Option<&Entry>) -> Result<Entry> {
    let mut changed = [run.clone()];
    let manifest = &mut changed[0].manifest;
    let quantity = |entry: &Entry, name: &str| entry.manifest.results.quantities.get(name).copied();
    // No replay can be shorter than the first threads' own work, so such a one has deadlocked.
    let least = quantity(run, if run.manifest.facts.is_hybrid() { "outside_mpi_avg_ns" } else { "useful_max_ns" });
    let is_whole = |simulation: &&Entry| quantity(simulation, "runtime_ns") >= least.map(|least| 0.999 * least);
    manifest.facts.replay_note = None;
    manifest.facts.no_replay = match simulation {
        None => Some("no Dimemas simulation is linked to this run".to_owned()),
        Some(simulation) if !is_whole(&simulation) => {
            Some("the Dimemas simulation is shorter than the run's own work, so it ended in a deadlock".to_owned())
        }
        Some(_) => None,
    };
    for (ideal, simulated) in [("ideal_runtime_ns", "runtime_ns"), ("ideal_outside_mpi_ns", "outside_mpi_max_ns")] {
        manifest.results.quantities.remove(ideal);
        manifest.results.quantities.extend(
            simulation
                .filter(is_whole)
                .and_then(|simulation| Some((ideal.to_owned(), quantity(simulation, simulated)?))),
        );
    }
    reapply_replay_formulas(engine, &mut changed).await?;
    let [changed] = changed;
    Ok(changed)
}

/// The newest run of each configuration comes first, from the largest down.
fn choose_detailed(runs: &[Entry], order: &[usize]) -> Vec<usize> {
    let mut seen = HashMap::new();
    let repeat = |&index: &usize| {
        let count = seen.entry((runs[index].label("app"), crate::select::configuration(&runs[index]))).or_insert(0);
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
