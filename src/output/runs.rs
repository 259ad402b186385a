//! The list of runs.

use poplake_lake::Entry;
use poplake_lake::schema::RUNS;
use poplake_query::engine::run_row;
use poplake_query::{DEFINITIONS_VERSION, select};
use serde_json::{Value, json};

use super::table::{TableFormat, readable_table, table};
use crate::{Result, Run};

/// Programs get the rows of the `runs` table; people get what tells runs apart.
pub fn listing(format: TableFormat, runs: &[Run]) -> Result<String> {
    if format == TableFormat::Table {
        let columns =
            ["run_id", "name", "time", "model", "size", "runtime_ns", "parallel_efficiency", "labels", "notes"];
        return readable_table(format, &columns, &runs.iter().map(readable_row).collect::<Vec<_>>());
    }
    let columns: Vec<&str> = RUNS.columns().map(|column| column.name).collect();
    table(format, &columns, &runs.iter().map(|run| full_row(run, &columns)).collect::<Vec<_>>())
}

fn full_row(run: &Run, columns: &[&str]) -> Vec<Value> {
    let mut row = run_row(&run.0);
    row["labels"] = json!(run.labels());
    columns.iter().map(|column| row[column].take()).collect()
}

fn readable_row(run: &Run) -> Vec<Value> {
    let labels: Vec<_> = run.labels().iter().map(|(key, value)| format!("{key}={value}")).collect();
    vec![
        json!(run.id()),
        json!(run.name()),
        json!(run.time().format("%F %R").to_string()),
        json!(run.0.manifest.facts.model()),
        json!(select::configuration(&run.0)),
        json!(run.metric("runtime_ns")),
        json!(run.metric("parallel_efficiency")),
        json!(labels.join(" ")),
        json!(notes(&run.0).join(", ")),
    ]
}

fn notes(entry: &Entry) -> Vec<String> {
    let manifest = &entry.manifest;
    let marks = [
        (manifest.facts.partial, "partial"),
        (entry.accepted, "accepted"),
        (entry.excluded, "excluded"),
        (entry.intervals_dropped, "metrics only"),
        (manifest.results.version != DEFINITIONS_VERSION, "stale"),
    ];
    let marks = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark.to_owned());
    marks.chain(manifest.replay_of.iter().map(|measured| format!("replay of {measured}"))).collect()
}
