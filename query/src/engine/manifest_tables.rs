//! The rows of the tables that come from the manifests, and from Polars, with no file to read.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use poplake_lake::Entry;
use poplake_lake::schema::{RUN_METRICS, RUNS};
use serde_json::{Value, json};

use crate::Result;
use crate::compare::{history, series};
use crate::library::Library;
use crate::select::{has_table, note, quantity};
use crate::tables::{DIAGNOSTICS, HISTORY_POINTS, RUN_FACTS, RUN_LABELS, SERIES_METRICS};

/// `None` if no such table has this name.
pub fn build(name: &str, runs: &[Entry], library: &Library) -> Result<Option<RecordBatch>> {
    let (table, rows) = match name {
        "run_metrics" => return run_metrics(runs).map(Some),
        "quantities" => return quantities(runs, library).map(Some),
        "runs" => (&RUNS, runs.iter().map(run_row).collect()),
        "run_facts" => (&RUN_FACTS, runs.iter().map(facts_row).collect()),
        "run_labels" => (&RUN_LABELS, runs.iter().flat_map(label_rows).collect()),
        "diagnostics" => (&DIAGNOSTICS, runs.iter().flat_map(diagnostic_rows).collect()),
        "series_metrics" => (&SERIES_METRICS, series::table_rows(runs)?),
        "history_points" => (&HISTORY_POINTS, history::table_rows(runs)?),
        _ => return Ok(None),
    };
    Ok(Some(table.rows(&rows)?))
}

/// A row of `runs`.
pub fn run_row(entry: &Entry) -> Value {
    let manifest = &entry.manifest;
    let facts = &manifest.facts;
    json!({
        "run_id": manifest.run_id,
        "name": manifest.name,
        "time": manifest.time,
        "ingested": manifest.ingested,
        "format": facts.format,
        "model": facts.model(),
        "ranks": facts.ranks,
        "threads": facts.threads,
        "host_threads": facts.host_threads,
        "streams": facts.streams,
        "devices": facts.devices,
        "nodes": facts.nodes,
        "duration_ns": facts.duration_ns,
        "app": entry.label("app"),
        "machine": entry.label("machine"),
        "commit": entry.label("commit"),
        "branch": entry.label("branch"),
        "labels": json!(manifest.labels).to_string(),
        "source": manifest.source,
        "content_hash": manifest.content_hash,
        "partial": facts.partial,
        "accepted": entry.accepted,
        "excluded": entry.excluded,
        "has_intervals": has_table(entry, "intervals"),
        "replay_of": manifest.replay_of,
        "definitions": manifest.results.version,
    })
}

fn facts_row(entry: &Entry) -> Value {
    let facts = &entry.manifest.facts;
    json!({
        "run_id": entry.manifest.run_id,
        "format": facts.format,
        "ranks": facts.ranks,
        "host_threads": facts.host_threads,
        "streams": facts.streams,
        "devices": facts.devices,
        "nodes": facts.nodes,
        "has_intervals": entry.intervals_dropped || !has_table(entry, "imported_totals"),
        "has_states": facts.has_states,
        "burst_mode": facts.burst_mode,
        "uses_mpi": facts.uses("MPI"),
        "has_mpi_calls": facts.uses("MPI") && !facts.burst_mode,
        "uses_openmp": facts.uses("OpenMP"),
        "has_parallel_functions": facts.has_parallel_functions && !facts.burst_mode,
        "uses_gpu": facts.uses_gpu(),
        "is_hybrid": facts.is_hybrid(),
        "no_replay": facts.no_replay,
        "replay_note": facts.replay_note,
    })
}

fn label_rows(entry: &Entry) -> impl Iterator<Item = Value> {
    let run_id = &entry.manifest.run_id;
    entry.manifest.labels.iter().map(move |(key, value)| json!({"run_id": run_id, "key": key, "value": value}))
}

fn diagnostic_rows(entry: &Entry) -> impl Iterator<Item = Value> {
    entry.diagnostics().map(|diagnostic| {
        let mut row = json!(diagnostic);
        row["run_id"] = json!(entry.manifest.run_id);
        row
    })
}

/// Built column by column, because a history has very many rows.
fn run_metrics(runs: &[Entry]) -> Result<RecordBatch> {
    let mut rows = Vec::new();
    for entry in runs {
        rows.extend(entry.manifest.results.metrics.iter().map(|(metric, value)| (entry, metric, *value)));
    }
    let columns: Vec<ArrayRef> = vec![
        Arc::new(StringArray::from_iter_values(rows.iter().map(|(entry, ..)| &entry.manifest.run_id))),
        Arc::new(StringArray::from_iter_values(rows.iter().map(|(_, metric, _)| metric))),
        Arc::new(Float64Array::from_iter(rows.iter().map(|(.., value)| *value))),
        Arc::new(StringArray::from_iter(rows.iter().map(|(entry, metric, _)| note(entry, metric)))),
    ];
    Ok(RecordBatch::try_new(RUN_METRICS.arrow(), columns)?)
}

/// The stored sums, in the columns that the view of this name documents.
fn quantities(runs: &[Entry], library: &Library) -> Result<RecordBatch> {
    let documented = library.view("quantities").into_iter().flat_map(|view| &view.columns);
    let columns = documented.map(|(name, _)| (name, quantity_column(runs, name), true));
    Ok(RecordBatch::try_from_iter_with_nullable(columns)?)
}

fn quantity_column(runs: &[Entry], name: &str) -> ArrayRef {
    match name {
        "run_id" => Arc::new(StringArray::from_iter_values(runs.iter().map(|entry| &entry.manifest.run_id))),
        "part" => Arc::new(StringArray::from_iter_values(runs.iter().map(|_| "all"))),
        _ => Arc::new(Float64Array::from_iter(runs.iter().map(|entry| quantity(entry, name)))),
    }
}
