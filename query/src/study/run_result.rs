//! One run's metrics and health, from its stored results.

use poplake_lake::Entry;
use poplake_results::{Definition, Measure, RunResult};

use super::health::health;
use crate::DEFINITIONS_VERSION;
use crate::select::{note, summary};

const STALE: &str = "computed with other definitions; `poplake recompute` refreshes runs that have their intervals";

pub fn run_result(entry: &Entry, of_series: &[Measure], definitions: &[Definition]) -> RunResult {
    let metrics = measures(entry, of_series, definitions);
    RunResult {
        run: summary(entry),
        health: entry.diagnostics().map(|diagnostic| health(diagnostic, &metrics, definitions)).collect(),
        metrics,
        quantities: entry.manifest.results.quantities.clone(),
        ..RunResult::default()
    }
}

/// The run's own and those against its reference, in the order of the definitions.
pub fn measures(entry: &Entry, of_series: &[Measure], definitions: &[Definition]) -> Vec<Measure> {
    let mut measures = Vec::new();
    for metric in definitions.iter().map(|definition| &definition.name) {
        let compared = || of_series.iter().find(|measure| measure.metric == *metric).cloned();
        measures.extend(stored_measure(entry, metric).or_else(compared));
    }
    if entry.manifest.results.version != DEFINITIONS_VERSION {
        for measure in &mut measures {
            measure.note.get_or_insert_with(|| STALE.to_owned());
        }
    }
    measures
}

fn stored_measure(entry: &Entry, metric: &str) -> Option<Measure> {
    let value = *entry.manifest.results.metrics.get(metric)?;
    Some(Measure { metric: metric.to_owned(), value, note: note(entry, metric).map(str::to_owned) })
}
