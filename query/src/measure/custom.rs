//! Users' own metrics, which are computed when asked for and never stored.

use std::collections::HashMap;

use poplake_lake::Entry;
use poplake_results::Definition;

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
            let run_ids = rows::texts(&batch, "run_id").map_err(|error| complain(error.to_string()))?;
            let (names, notes) = (rows::texts(&batch, "metric").ok(), rows::texts(&batch, "note").ok());
            for field in
                batch.schema().fields().iter().filter(|field| {
                    if names.is_some() { field.name() == "value" } else { field.data_type().is_numeric() }
                })
            {
                for (row, value) in rows::reals(&batch, field.name())?.iter().enumerate() {
                    let metric = names.as_ref().map_or(field.name().as_str(), |names| names.value(row));
                    let value = value.filter(|value| value.is_finite());
                    let note = notes
                        .as_ref()
                        .and_then(|notes| cell(notes, row))
                        .or(value.is_none().then_some("the view gives no number"));
                    if builtin.iter().any(|name| name == metric) {
                        return Err(complain(format!("{metric} is a built-in metric")));
                    }
                    if found
                        .entry(run_ids.value(row).to_owned())
                        .or_default()
                        .insert(metric.to_owned(), (value, note.map(str::to_owned)))
                        .is_some()
                    {
                        return Err(complain(format!(
                            "it has several rows for {metric} of run {}",
                            run_ids.value(row)
                        )));
                    }
                    if definitions.iter().all(|definition| definition.name != metric) {
                        let (name, meaning, sql) = (metric.to_owned(), view.meaning.clone(), Some(view.sql.clone()));
                        definitions.push(Definition {
                            label: name.clone(),
                            name,
                            group: "custom".to_owned(),
                            meaning,
                            sql,
                            ..Definition::default()
                        });
                    }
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
