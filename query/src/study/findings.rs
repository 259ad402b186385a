//! Gives the runs of a study their structure and their findings.

use std::collections::HashMap;

use futures::{StreamExt, TryStreamExt};
use poplake_lake::Entry;
use poplake_results::RunResult;
use poplake_results::structure::Structure;
use poplake_structure::series::{Comparison, track};
use poplake_structure::{SpeedUp, from_metrics, ranked};

use crate::Result;
use crate::compare::series::Compared;
use crate::engine::Engine;
use crate::gains::replay_growth;
use crate::structure::load;

/// Each costs a file to read. In a longer study, the other runs' findings come from their metrics alone.
pub const MOST_STRUCTURES: usize = 200;
const LOADS_AT_ONCE: usize = 16;

/// By run id.
pub async fn stored_structures(engine: &Engine, runs: &[&Entry]) -> Result<HashMap<String, Structure>> {
    let loads: Vec<_> = runs.iter().map(|entry| load(&engine.lake, entry)).collect();
    let structures: Vec<_> = futures::stream::iter(loads).buffered(LOADS_AT_ONCE).try_collect().await?;
    let with_id = |(entry, structure): (&&Entry, Option<Structure>)| Some((entry.manifest.run_id.clone(), structure?));
    Ok(runs.iter().zip(structures).filter_map(with_id).collect())
}

/// `results` are in scaling order, and hold their structures.
pub async fn add_findings(
    engine: &Engine,
    runs: &[Entry],
    results: &mut [RunResult],
    compared: &Compared,
) -> Result<()> {
    let mut speed_ups = HashMap::new();
    let mut first = 0;
    for series in &compared.series {
        let places = first..first + series.run_ids.len();
        first = places.end;
        let workloads: Vec<_> = compared.order[places.clone()].iter().map(|run| compared.workloads[*run]).collect();
        let members = &mut results[places];
        track(members.iter_mut().filter_map(|result| result.structure.as_mut()));
        if series.scaling.is_some() {
            speed_ups.extend(compare_with_reference(members, &series.reference, &workloads));
        }
    }
    for (run, result) in compared.order.iter().zip(&mut *results) {
        if let Some((structure, causes)) = result.structure.as_mut().zip(speed_ups.remove(&result.run.run_id)) {
            replay_growth(engine, &runs[*run], structure, causes).await?;
        }
    }
    for result in results {
        result.findings = ranked(match &result.structure {
            Some(structure) if structure.sums.useful.time_ns > 0 => structure.findings.clone(),
            _ => from_metrics(result),
        });
    }
    Ok(())
}

/// Returns by run id what replays are to check.
fn compare_with_reference(
    members: &mut [RunResult],
    reference_id: &str,
    workloads: &[Option<f64>],
) -> HashMap<String, Vec<SpeedUp>> {
    let mut speed_ups = HashMap::new();
    let reference = members.iter().find(|result| result.run.run_id == reference_id);
    let Some(reference) = reference.and_then(|result| result.structure.clone()) else { return speed_ups };
    for (result, workload) in members.iter_mut().zip(workloads) {
        let Some((structure, workload)) = result.structure.as_mut().zip(*workload) else { continue };
        if let Some(comparison) = Comparison::new(&reference, structure, workload) {
            speed_ups.insert(result.run.run_id.clone(), comparison.apply(structure));
        }
    }
    speed_ups
}
