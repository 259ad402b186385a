//! The ideal runtimes of Dimemas simulations, beside the built-in one or in its place.

use std::collections::HashMap;

use poplake_lake::Entry;
use poplake_results::ReplayResult;

use super::options::StudyOptions;
use crate::engine::Engine;
use crate::measure::reapply_replay_formulas;
use crate::select::value;
use crate::{Error, Result};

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
