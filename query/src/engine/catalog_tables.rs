//! The tables that come from the manifests, and from Polars, with no file to read.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use poplake_lake::Entry;
use poplake_lake::schema::Kind::*;
use poplake_lake::schema::{RUN_METRICS, RUNS, Table, column, optional};
use serde_json::{Value, json};

use crate::Result;
use crate::compare::{history, series};
use crate::library::Library;
use crate::select::note;

pub static DERIVED: [&Table; 5] = [&DIAGNOSTICS, &RUN_LABELS, &RUN_FACTS, &SERIES_METRICS, &HISTORY_POINTS];

static DIAGNOSTICS: Table = Table::new(
    "diagnostics",
    "One kind of anomaly in a run.",
    &[
        column("kind", Text, "Its name."),
        column("count", Unsigned, "How often it was met."),
        column("severity", Text, "warning or note."),
        column(
            "affects",
            Text,
            "The metrics that it puts in doubt: all, counters, replay, openmp, devices, io, regions or none.",
        ),
        optional("first_line", Unsigned, "The line on which it was first met, if that is known."),
        column("message", Text, "What it means."),
    ],
);

static RUN_LABELS: Table = Table::new(
    "run_labels",
    "A label of a run.",
    &[column("key", Text, "Its name."), column("value", Text, "Its value.")],
);

static RUN_FACTS: Table = Table::new(
    "run_facts",
    "What the formulas need to know about a run.",
    &[
        column("format", Text, "As in runs."),
        column("ranks", Long, "As in runs."),
        column("host_threads", Long, "As in runs."),
        column("streams", Long, "As in runs."),
        column("devices", Long, "As in runs."),
        column("nodes", Long, "As in runs."),
        column("has_intervals", Flag, "It came with a timeline."),
        column("has_states", Flag, "Its intervals tell useful time from the rest."),
        column("burst_mode", Flag, "It was traced in burst mode."),
        column("uses_mpi", Flag, "It calls MPI."),
        column("has_mpi_calls", Flag, "It records each MPI call."),
        column("uses_openmp", Flag, "It uses OpenMP."),
        column("has_parallel_functions", Flag, "It records OpenMP's parallel functions."),
        column("uses_gpu", Flag, "It uses CUDA or HIP, or has devices."),
        column("is_hybrid", Flag, "It has MPI calls, and OpenMP, further threads or streams."),
        optional("no_replay", Text, "Why it has no ideal runtime."),
        optional("replay_note", Text, "Why its ideal runtime is approximate."),
    ],
);

static SERIES_METRICS: Table = Table::new(
    "series_metrics",
    "A metric that compares a run with the reference run of its app.",
    &[
        column("metric", Text, "Its name."),
        optional("value", Real, "As in run_metrics."),
        optional("note", Text, "As in run_metrics."),
        column("reference", Text, "The reference run's id."),
        optional("scaling", Text, "strong or weak; NULL if the runs cannot be scaled against each other."),
    ],
);

static HISTORY_POINTS: Table = Table::new(
    "history_points",
    "A metric over the repeats of one commit in one history; run_id is the last repeat.",
    &[
        optional("app", Text, "The app label."),
        optional("machine", Text, "The machine label."),
        column("configuration", Text, "The model and size."),
        optional("branch", Text, "The branch label."),
        column("time", Time, "The first repeat's time."),
        optional("commit", Text, "The commit label."),
        column("repeats", Long, "The number of runs."),
        column("metric", Text, "Its name."),
        column("median", Real, "The median over the repeats."),
        column("min", Real, "The least value."),
        column("max", Real, "The largest value."),
        column("is_change_point", Flag, "A new level begins here."),
    ],
);

pub fn has_intervals(entry: &Entry) -> bool {
    entry.files().any(|file| file.table() == "intervals")
}

/// A row of `runs`.
pub fn run_row(entry: &Entry) -> Value {
    let (manifest, facts) = (&entry.manifest, &entry.manifest.facts);
    json!({
        "run_id": manifest.run_id, "name": manifest.name, "time": manifest.time, "ingested": manifest.ingested,
        "format": facts.format, "model": facts.model(), "ranks": facts.ranks, "threads": facts.threads,
        "host_threads": facts.host_threads, "streams": facts.streams, "devices": facts.devices, "nodes": facts.nodes,
        "duration_ns": facts.duration_ns, "app": entry.label("app"), "machine": entry.label("machine"),
        "commit": entry.label("commit"), "branch": entry.label("branch"), "labels": json!(manifest.labels).to_string(),
        "source": manifest.source, "content_hash": manifest.content_hash, "partial": facts.partial,
        "accepted": entry.accepted, "excluded": entry.excluded, "has_intervals": has_intervals(entry),
        "replay_of": manifest.replay_of, "definitions": manifest.results.version,
    })
}

fn facts_row(entry: &Entry) -> Value {
    let facts = &entry.manifest.facts;
    let has_mpi_calls = facts.uses("MPI") && !facts.burst_mode;
    json!({
        "run_id": entry.manifest.run_id, "format": facts.format, "ranks": facts.ranks, "host_threads": facts.host_threads,
        "streams": facts.streams, "devices": facts.devices, "nodes": facts.nodes,
        "has_intervals": entry.intervals_dropped || entry.files().all(|file| file.table() != "imported_totals"),
        "has_states": facts.has_states, "burst_mode": facts.burst_mode, "uses_mpi": facts.uses("MPI"),
        "has_mpi_calls": has_mpi_calls, "uses_openmp": facts.uses("OpenMP"),
        "has_parallel_functions": facts.has_parallel_functions && !facts.burst_mode,
        "uses_gpu": facts.uses_gpu(), "is_hybrid": facts.is_hybrid(),
        "no_replay": facts.no_replay, "replay_note": facts.replay_note,
    })
}

pub fn build(name: &str, runs: &[Entry], library: &Library) -> Result<Option<RecordBatch>> {
    let per_run = |rows: fn(&Entry) -> Vec<Value>| runs.iter().flat_map(rows).collect::<Vec<_>>();
    let (table, rows) = match name {
        "run_metrics" => return run_metrics(runs).map(Some),
        "quantities" => return quantities(runs, library).map(Some),
        "runs" => (&RUNS, runs.iter().map(run_row).collect()),
        "run_facts" => (&RUN_FACTS, runs.iter().map(facts_row).collect()),
        "run_labels" => (
            &RUN_LABELS,
            per_run(|entry| {
                entry
                    .manifest
                    .labels
                    .iter()
                    .map(|(key, value)| json!({"run_id": entry.manifest.run_id, "key": key, "value": value}))
                    .collect()
            }),
        ),
        "diagnostics" => (
            &DIAGNOSTICS,
            per_run(|entry| {
                let row = |diagnostic| {
                    let mut row = json!(diagnostic);
                    row["run_id"] = json!(entry.manifest.run_id);
                    row
                };
                entry.diagnostics().map(row).collect()
            }),
        ),
        "series_metrics" => (&SERIES_METRICS, series::table_rows(runs)?),
        "history_points" => (&HISTORY_POINTS, history::table_rows(runs)?),
        _ => return Ok(None),
    };
    Ok(Some(table.rows(&rows)?))
}

pub fn run_metrics(runs: &[Entry]) -> Result<RecordBatch> {
    let rows =
        || runs.iter().flat_map(|entry| entry.manifest.results.metrics.iter().map(move |metric| (entry, metric)));
    let columns: Vec<ArrayRef> = vec![
        Arc::new(rows().map(|(entry, _)| Some(&entry.manifest.run_id)).collect::<StringArray>()),
        Arc::new(rows().map(|(_, (metric, _))| Some(metric)).collect::<StringArray>()),
        Arc::new(rows().map(|(_, (_, value))| *value).collect::<Float64Array>()),
        Arc::new(rows().map(|(entry, (metric, _))| note(entry, metric)).collect::<StringArray>()),
    ];
    Ok(RecordBatch::try_new(RUN_METRICS.arrow(), columns)?)
}

/// The stored sums, in the columns that the view of this name documents.
fn quantities(runs: &[Entry], library: &Library) -> Result<RecordBatch> {
    let names = library.view("quantities").into_iter().flat_map(|view| &view.columns).map(|(name, _)| name.as_str());
    let column = |name: &str| -> ArrayRef {
        match name {
            "run_id" => Arc::new(StringArray::from_iter_values(runs.iter().map(|entry| &entry.manifest.run_id))),
            "part" => Arc::new(StringArray::from_iter_values(runs.iter().map(|_| "all"))),
            _ => Arc::new(
                runs.iter().map(|entry| entry.manifest.results.quantities.get(name).copied()).collect::<Float64Array>(),
            ),
        }
    };
    Ok(RecordBatch::try_from_iter_with_nullable(names.map(|name| (name, column(name), true)))?)
}
