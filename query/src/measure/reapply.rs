//! Formulas applied again to sums that were changed in memory.

use poplake_lake::Entry;
use poplake_results::Tag;

use super::harvest::{self, Outputs};
use crate::Result;
use crate::engine::Engine;
use crate::library::View;

/// Renews the metrics of every view that uses the replay.
pub async fn reapply_replay_formulas(engine: &Engine, runs: &mut [Entry]) -> Result<()> {
    let uses_replay = |view: &&View| view.metrics.iter().any(|metric| metric.has(Tag::Replay));
    let views: Vec<&View> = engine.library.formulas().filter(uses_replay).collect();
    let names: Vec<&str> = views.iter().map(|view| view.name.as_str()).collect();
    let outputs = Outputs::evaluate(&engine.local_session(&*runs)?, &names).await?;
    let mut parts_by_run = harvest::metrics(views.iter().copied(), &outputs)?;
    for manifest in runs.iter_mut().map(|entry| &mut entry.manifest) {
        for metric in views.iter().flat_map(|view| &view.metrics) {
            manifest.results.metrics.remove(&metric.name);
            manifest.results.notes.remove(&metric.name);
        }
        let parts = parts_by_run.remove(&manifest.run_id).unwrap_or_default();
        harvest::add_to_results(&mut manifest.results, parts.whole);
    }
    Ok(())
}
