//! Reads the JSON of one trace, and the merged JSON of several.

use std::path::Path;

use poplake_model::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use super::keys::KEYS;
use super::record::{RawRun, Record};
use crate::json::{count, number};

/// Our addition, which holds a [`RawRun`].
pub const EXACT: &str = "poplake";

/// The keys are sorted, and `io_data` can be long, so the start may show any of these.
pub fn looks_like(start: &str) -> bool {
    let has = |key: &str| start.contains(&format!("\"{key}\""));
    let telling =
        ["mpi_proc_count", "list_mpi_procs_count", "trace_process_count", "trace_processes", "mpi_ranks_per_node"];
    !has("basicanalysis-results")
        && (telling.into_iter().any(has) || (has("raw_data") && has("useful_avg")) || (has("io_data") && has("calls")))
}

pub fn records(path: &Path, document: &Value) -> Result<Vec<Record>> {
    let in_file = |cause| Error::input(path, cause);
    if let Some(trace) = document["trace"].as_str() {
        return Ok(vec![record(trace, |key, _| &document[key], |key| &document["raw_data"][key]).map_err(in_file)?]);
    }
    let traces = document["trace_list"].as_array().filter(|traces| !traces.is_empty());
    let traces =
        traces.ok_or_else(|| Error::input(path, "it has neither a \"trace\" nor a \"trace_list\" with traces"))?;
    let merged = |trace: &Value| {
        let trace = trace.as_str().ok_or_else(|| format!("expected a path in \"trace_list\", found {trace}"))?;
        record(trace, |_, key| &document[key][trace], |key| &document["raw_data"][key][trace])
    };
    traces.iter().map(merged).collect::<Result<_, _>>().map_err(in_file)
}

/// `field` takes a key's names in the two layouts.
fn record<'a>(
    trace: &str,
    field: impl Fn(&str, &str) -> &'a Value,
    raw: impl Fn(&str) -> &'a Value,
) -> Result<Record, String> {
    let same = |key| field(key, key);
    let parse = || {
        let mut record = Record {
            trace: trace.to_owned(),
            mode: same("trace_mode").as_str().map(|mode| mode.trim().to_owned()),
            processes: count(field("trace_process_count", "trace_processes"), "process count")?
                .ok_or("it has no process count")?,
            tasks: count(same("trace_tasks"), "trace_tasks")?,
            nodes: count(&same("execution_mapping")["nodes"], "nodes").ok().flatten(),
            exact: RawRun::deserialize(same(EXACT)).ok(),
            ..Record::default()
        };
        for &(key, _) in KEYS {
            record.values.extend(number(raw(key), key)?.map(|value| (key, value)));
        }
        Ok(record)
    };
    parse().map_err(|cause: String| format!("{trace}: {cause}"))
}
