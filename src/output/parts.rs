//! Tables with one row for each region, or each window of time.

use poplake_results::{Measure, RegionResult, Window};
use serde_json::{Value, json};

use super::table::{TableFormat, readable_table};
use crate::{Result, Run};

const FACTORS: [&str; 12] = [
    "parallel_efficiency",
    "load_balance",
    "communication_efficiency",
    "serialization_efficiency",
    "transfer_efficiency",
    "mpi_load_balance",
    "mpi_serialization_efficiency",
    "mpi_transfer_efficiency",
    "inner_parallel_efficiency",
    "offload_efficiency",
    "device_parallel_efficiency",
    "ipc",
];
const TIMES: [&str; 5] = ["runtime_ns", "ideal_runtime_ns", "useful_total_ns", "useful_avg_ns", "useful_max_ns"];

pub fn region_table(format: TableFormat, runs: &[(Run, Vec<RegionResult>)]) -> Result<String> {
    let mut rows = Vec::new();
    for (run, regions) in runs {
        for region in regions {
            rows.push(Row { run, keys: [json!(region.name), json!(region.lost_ns)], measures: &region.metrics });
        }
    }
    match format {
        TableFormat::Table => for_people(["region", "lost_ns"], &["runtime_ns"], &rows),
        _ => for_programs(format, ["region", "lost_ns"], &rows),
    }
}

pub fn window_table(format: TableFormat, runs: &[(Run, Vec<Window>)]) -> Result<String> {
    let mut rows = Vec::new();
    for (run, windows) in runs {
        for window in windows {
            rows.push(Row { run, keys: [json!(window.start_ns), json!(window.end_ns)], measures: &window.metrics });
        }
    }
    match format {
        TableFormat::Table => for_people(["start_ns", "end_ns"], &[], &rows),
        _ => for_programs(format, ["start_ns", "end_ns"], &rows),
    }
}

/// Only the factors that have values, and the gist of the note.
fn for_people(keys: [&str; 2], times: &[&str], rows: &[Row]) -> Result<String> {
    let factors = FACTORS.into_iter().filter(|factor| rows.iter().any(|row| row.value(factor).is_some()));
    let metrics: Vec<&str> = times.iter().copied().chain(factors).collect();
    let gist = |row: &Row| json!(row.note().and_then(|note| note.split(':').next()));
    let cells: Vec<_> = rows.iter().map(|row| [row.cells(&metrics), vec![gist(row)]].concat()).collect();
    readable_table(TableFormat::Table, &[&["run"], &keys[..], &metrics, &["note"]].concat(), &cells)
}

/// Every column, whatever the runs.
fn for_programs(format: TableFormat, keys: [&str; 2], rows: &[Row]) -> Result<String> {
    let metrics = [&TIMES[..], &FACTORS].concat();
    let ending = |row: &Row| vec![json!(row.note()), json!(row.run.id())];
    let cells: Vec<_> = rows.iter().map(|row| [row.cells(&metrics), ending(row)].concat()).collect();
    readable_table(format, &[&["run"], &keys[..], &metrics, &["note", "run_id"]].concat(), &cells)
}

struct Row<'a> {
    run: &'a Run,
    keys: [Value; 2],
    measures: &'a [Measure],
}

impl Row<'_> {
    fn value(&self, metric: &str) -> Option<f64> {
        self.measures.iter().find(|measure| measure.metric == metric)?.value
    }

    /// That of the first factor that has one.
    fn note(&self) -> Option<&str> {
        let factors = self.measures.iter().filter(|measure| FACTORS.contains(&measure.metric.as_str()));
        factors.filter_map(|measure| measure.note.as_deref()).next()
    }

    fn cells(&self, metrics: &[&str]) -> Vec<Value> {
        let values = metrics.iter().map(|metric| json!(self.value(metric)));
        [json!(self.run.name())].into_iter().chain(self.keys.clone()).chain(values).collect()
    }
}
