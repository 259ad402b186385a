//! The ideal runtimes of Dimemas simulations, beside the built-in one or in its place.

use std::collections::HashMap;

use poplake_lake::Entry;
use poplake_results::ReplayResult;

use super::options::StudyOptions;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::measure::reapply_replay_formulas;
use crate::select::{quantity, value};

const BUILT_IN: &str = "builtin";
/// Each quantity of a replay, and the simulation's own that stands for it.
const SIMULATED_QUANTITIES: [(&str, &str); 2] =
    [("ideal_runtime_ns", "runtime_ns"), ("ideal_outside_mpi_ns", "outside_mpi_max_ns")];
/// Allows for rounding in Dimemas.
const LEAST_SHARE_OF_WORK: f64 = 0.999;

/// Every estimate of the ideal runtime for the runs that have a simulation; switches to the newest if asked to.
pub async fn replays(
    engine: &Engine,
    catalog: &[Entry],
    runs: &mut [Entry],
    options: &StudyOptions,
) -> Result<HashMap<String, Vec<ReplayResult>>> {
    if !options.focus.is_whole() {
        let refusal = "--ideal dimemas works on whole runs only: a simulation's times are not the run's";
        return if options.uses_dimemas { Err(Error::Usage(refusal.to_owned())) } else { Ok(HashMap::new()) };
    }
    let linked: Vec<&Entry> = catalog.iter().filter(|entry| entry.manifest.replay_of.is_some()).collect();
    let mut estimates_by_run = HashMap::new();
    for run in runs {
        let simulations = simulations_of(run, &linked);
        if !simulations.is_empty() || options.uses_dimemas {
            let estimates = estimate(engine, run, &simulations, options.uses_dimemas).await?;
            estimates_by_run.insert(run.manifest.run_id.clone(), estimates);
        }
    }
    Ok(estimates_by_run)
}

/// The oldest first.
fn simulations_of<'a>(run: &Entry, linked: &[&'a Entry]) -> Vec<&'a Entry> {
    let is_of_run = |simulation: &&Entry| simulation.manifest.replay_of.as_ref() == Some(&run.manifest.run_id);
    let mut simulations: Vec<&Entry> = linked.iter().copied().filter(is_of_run).collect();
    simulations.sort_by_key(|simulation| simulation.manifest.ingested);
    simulations
}

async fn estimate(
    engine: &Engine,
    run: &mut Entry,
    simulations: &[&Entry],
    switches: bool,
) -> Result<Vec<ReplayResult>> {
    let mut estimates = Vec::from_iter(replay_result(BUILT_IN, run, !switches));
    for (position, simulation) in (1..).zip(simulations) {
        let simulated = with_ideal_of(engine, run, Some(simulation)).await?;
        let is_used = switches && position == simulations.len();
        estimates.extend(replay_result(&simulation.manifest.name, &simulated, is_used));
        if is_used {
            *run = simulated;
        }
    }
    if switches && simulations.is_empty() {
        *run = with_ideal_of(engine, run, None).await?;
    }
    Ok(estimates)
}

fn replay_result(source: &str, run: &Entry, used: bool) -> Option<ReplayResult> {
    let at_any_level = |metric: &str| value(run, metric).or_else(|| value(run, &format!("mpi_{metric}")));
    Some(ReplayResult {
        source: source.to_owned(),
        ideal_runtime_ns: value(run, "ideal_runtime_ns")?,
        serialization: at_any_level("serialization_efficiency"),
        transfer: at_any_level("transfer_efficiency"),
        used,
    })
}

/// The run with a simulation's times in place of its own replay's.
async fn with_ideal_of(engine: &Engine, run: &Entry, simulation: Option<&Entry>) -> Result<Entry> {
    let usable = match simulation {
        None => Err("no Dimemas simulation is linked to this run"),
        Some(simulation) if is_shorter_than_the_work(simulation, run) => {
            Err("the Dimemas simulation is shorter than the run's own work, so it ended in a deadlock")
        }
        Some(simulation) => Ok(simulation),
    };
    let mut changed = run.clone();
    changed.manifest.facts.replay_note = None;
    changed.manifest.facts.no_replay = usable.err().map(str::to_owned);
    let quantities = &mut changed.manifest.results.quantities;
    for (ideal, simulated) in SIMULATED_QUANTITIES {
        match usable.ok().and_then(|simulation| quantity(simulation, simulated)) {
            Some(value) => quantities.insert(ideal.to_owned(), value),
            None => quantities.remove(ideal),
        };
    }
    reapply_replay_formulas(engine, std::slice::from_mut(&mut changed)).await?;
    Ok(changed)
}

/// No replay can be shorter than the first threads' own work.
fn is_shorter_than_the_work(simulation: &Entry, run: &Entry) -> bool {
    let work_ns = quantity(run, if run.manifest.facts.is_hybrid() { "outside_mpi_avg_ns" } else { "useful_max_ns" });
    quantity(simulation, "runtime_ns") < work_ns.map(|work_ns| LEAST_SHARE_OF_WORK * work_ns)
}
