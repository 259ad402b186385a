//! Users' own metrics, which are computed when asked for and never stored.

use std::collections::HashMap;

use arrow::array::RecordBatch;
use poplake_lake::Entry;
use poplake_results::{Definition, Measure};

use crate::engine::Engine;
use crate::engine::rows::{self, cell};
use crate::{Error, Result};

/// Evaluates the users' views named `*_metrics` into the runs' results, and returns all definitions.
///
/// Such a view has a `run_id`, and either `metric` and `value` (and perhaps `note`) or a numeric column per metric.
pub async fn add_custom_metrics(engine: &Engine, runs: &mut [Entry]) -> Result<Vec<Definition>> {
    let mut definitions = engine.library.definitions();
    let builtin: Vec<String> = definitions
        .iter()
        .filter(|definition| definition.group != "custom")
        .map(|definition| definition.name.clone())
        .collect();
    for view in engine.library.views.iter().filter(|view| view.is_custom && view.name.ends_with("_metrics")) {
        let complain = |cause: String| Error::Usage(format!("{}, view {}: {cause}", view.file, view.name));
        let mut found: HashMap<String, HashMap<String, _>> = HashMap::new();
        for batch in engine.local_session(&*runs)?.view(&view.name).await? {
            for (run_id, Measure { metric, value, note }) in
                measures(&batch).map_err(|error| complain(error.to_string()))?
            {
                if builtin.contains(&metric) {
                    return Err(complain(format!("{metric} is a built-in metric")));
                }
                if found.entry(run_id.clone()).or_default().insert(metric.clone(), (value, note)).is_some() {
                    return Err(complain(format!("it has several rows for {metric} of run {run_id}")));
                }
                if definitions.iter().all(|definition| definition.name != metric) {
                    let (group, meaning, sql) = ("custom".to_owned(), view.meaning.clone(), Some(view.sql.clone()));
                    definitions.push(Definition {
                        label: metric.clone(),
                        name: metric,
                        group,
                        meaning,
                        sql,
                        ..Definition::default()
                    });
                }
            }
        }
        for manifest in runs.iter_mut().map(|entry| &mut entry.manifest) {
            for (metric, (value, note)) in found.remove(&manifest.run_id).unwrap_or_default() {
                manifest.results.notes.extend(note.map(|note| (metric.clone(), note)));
                manifest.results.metrics.insert(metric, value);
            }
        }
    }
    Ok(definitions)
}

/// Each with its run's id.
fn measures(batch: &RecordBatch) -> Result<Vec<(String, Measure)>> {
    let run_ids = rows::texts(batch, "run_id")?;
    let (names, notes) = (rows::texts(batch, "metric").ok(), rows::texts(batch, "note").ok());
    let mut measures = Vec::new();
    for field in batch.schema().fields() {
        let holds_values = if names.is_some() { field.name() == "value" } else { field.data_type().is_numeric() };
        if !holds_values {
            continue;
        }
        for (row, value) in rows::reals(batch, field.name())?.iter().enumerate() {
            let metric = names.as_ref().map_or(field.name().as_str(), |names| names.value(row)).to_owned();
            let value = value.filter(|value| value.is_finite());
            let note = notes.as_ref().and_then(|notes| cell(notes, row));
            let note = note.or(value.is_none().then_some("the view gives no number")).map(str::to_owned);
            measures.push((run_ids.value(row).to_owned(), Measure { metric, value, note }));
        }
    }
    Ok(measures)
}
