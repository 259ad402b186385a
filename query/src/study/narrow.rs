//! Makes runs' results those of a focus, so that whatever compares whole runs compares their parts.

use std::collections::HashMap;

use poplake_lake::Entry;
use poplake_results::{Definition, Detail, Focus, Tag};

use crate::Result;
use crate::engine::Engine;
use crate::measure::{Depth, Focused};
use crate::select::iteration_count;

/// Replaces the runs' results by those of the focus, and returns their details by run id.
/// For the whole run it changes and returns nothing.
pub async fn narrow(
    engine: &Engine,
    runs: &mut [Entry],
    focus: &Focus,
    depth: Depth,
) -> Result<HashMap<String, Detail>> {
    if focus.is_whole() {
        return Ok(HashMap::new());
    }
    let mut focused = Focused::new(engine, runs, focus, depth).await?;
    runs.swap_with_slice(&mut focused.runs);
    let run_ids = runs.iter().map(|entry| &entry.manifest.run_id);
    Ok(run_ids.filter_map(|run_id| Some((run_id.clone(), focused.take_detail(run_id)?))).collect())
}

/// If a focus has picked different numbers of iterations in the runs, divides each run's cumulative metrics by its
/// own. Returns whether it did. A series needs none of this.
pub fn per_iteration(runs: &mut [Entry], definitions: &[Definition]) -> bool {
    let counts: Vec<f64> = runs.iter().filter_map(iteration_count).collect();
    if counts.iter().all(|count| *count == counts[0]) {
        return false;
    }
    for entry in runs {
        let Some(count) = iteration_count(entry) else { continue };
        for metric in definitions.iter().filter(|metric| metric.has(Tag::Cumulative)) {
            if let Some(Some(value)) = entry.manifest.results.metrics.get_mut(&metric.name) {
                *value /= count;
            }
        }
    }
    true
}
