//! Users' own metrics, which are computed when asked for and never stored.

use std::collections::{BTreeMap, HashMap};

use arrow::array::RecordBatch;
use poplake_lake::Entry;
use poplake_results::{Definition, Measure};

use super::harvest::add_to_results;
use crate::Result;
use crate::engine::Engine;
use crate::engine::rows::{self, cell};
use crate::library::{CUSTOM_GROUP, View};

/// Adds the numbers that were given with the runs to their results, then those of the users' views named
/// `*_metrics`, and returns all definitions.
///
/// Such a view has a `run_id`, and either `metric` and `value` (and perhaps `note`) or a numeric column per metric.
pub async fn add_custom_metrics(engine: &Engine, runs: &mut [Entry]) -> Result<Vec<Definition>> {
    let mut definitions = engine.library.definitions();
    for entry in runs.iter_mut() {
        add_given(entry, &mut definitions);
    }
    for view in engine.library.views.iter().filter(|view| view.is_custom && view.name.ends_with("_metrics")) {
        let mut by_run: HashMap<String, BTreeMap<String, Measure>> = HashMap::new();
        for batch in engine.local_session(&*runs)?.view(&view.name).await? {
            for (run_id, measure) in measures(&batch).map_err(|error| view.error(error))? {
                let metric = measure.metric.clone();
                define(&metric, view, &mut definitions)?;
                if by_run.entry(run_id.clone()).or_default().insert(metric.clone(), measure).is_some() {
                    return Err(view.error(format!("it has several rows for {metric} of run {run_id}")));
                }
            }
        }
        for manifest in runs.iter_mut().map(|entry| &mut entry.manifest) {
            let measures = by_run.remove(&manifest.run_id).unwrap_or_default();
            add_to_results(&mut manifest.results, measures.into_values());
        }
    }
    Ok(definitions)
}

/// What was measured wins over a given number of its name.
fn add_given(entry: &mut Entry, definitions: &mut Vec<Definition>) {
    let manifest = &mut entry.manifest;
    for (metric, &value) in &manifest.given {
        let stored = manifest.results.metrics.entry(metric.clone()).or_default();
        if stored.is_none() {
            *stored = Some(value);
            manifest.results.notes.remove(metric);
        }
        if definitions.iter().all(|definition| definition.name != *metric) {
            definitions.push(custom_definition(metric, "A number that was given with the run.", ""));
        }
    }
}

/// Gives a metric that has no `@metric` line the meaning of its view.
fn define(metric: &str, view: &View, definitions: &mut Vec<Definition>) -> Result<()> {
    match definitions.iter().find(|definition| definition.name == metric) {
        Some(known) if known.group != CUSTOM_GROUP => return Err(view.error(format!("{metric} is a built-in metric"))),
        Some(_) => {}
        None => definitions.push(custom_definition(metric, &view.meaning, &view.sql)),
    }
    Ok(())
}

fn custom_definition(metric: &str, meaning: &str, sql: &str) -> Definition {
    Definition {
        name: metric.to_owned(),
        label: metric.to_owned(),
        group: CUSTOM_GROUP.to_owned(),
        meaning: meaning.to_owned(),
        sql: Some(sql.to_owned()),
        ..Definition::default()
    }
}

/// Each with its run's id.
fn measures(batch: &RecordBatch) -> Result<Vec<(String, Measure)>> {
    let run_ids = rows::texts(batch, "run_id")?;
    let names = rows::texts(batch, "metric").ok();
    let notes = rows::texts(batch, "note").ok();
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
