//! The JSON of one trace, and the merged JSON of several.

use std::collections::BTreeSet;
use std::path::Path;

use poplake_model::{Error, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::export::{is_even, share};
use super::keys::KEYS;
use super::{RawRun, Record};
use crate::json::{count, number};

/// Our addition, which holds a [`RawRun`].
const EXACT: &str = "poplake";

/// The keys of a trace's file that the merged file keeps by trace, with their names there.
const MERGED_KEYS: [(&str, &str); 9] = [
    ("trace_mode", "trace_mode"),
    ("trace_process_count", "trace_processes"),
    ("trace_tasks", "trace_tasks"),
    ("trace_threads", "trace_threads"),
    ("trace_task_per_node", "trace_task_per_node"),
    ("mpi_proc_count", "list_mpi_procs_count"),
    ("io_data", "io_data"),
    ("execution_mapping", "execution_mapping"),
    (EXACT, EXACT),
];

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

/// What `analyze_trace.py` writes.
pub fn rawdata_json(run: &RawRun) -> String {
    print(document(run))
}

/// What `merge_trace_results.py` writes, in the order given.
pub fn merged_json(runs: &[RawRun]) -> String {
    let mut merged = json!({"raw_data": {}});
    for (_, key) in MERGED_KEYS {
        merged[key] = json!({});
    }
    let (mut traces, mut taken) = (Vec::new(), BTreeSet::new());
    for run in runs {
        // The path is the key, so a second trace with the same one gets another spelling of it.
        let mut trace = run.trace.clone();
        while !taken.insert(trace.clone()) {
            trace.insert_str(trace.rfind('/').map_or(0, |slash| slash + 1), "./");
        }
        let single = document(run);
        for (key, merged_key) in MERGED_KEYS.into_iter().filter(|(key, _)| !single[key].is_null()) {
            merged[merged_key][&trace] = single[key].clone();
        }
        for (key, _) in KEYS {
            merged["raw_data"][key][&trace] = single["raw_data"][key].clone();
        }
        traces.push(trace);
    }
    merged["trace_list"] = json!(traces);
    print(merged)
}

fn document(run: &RawRun) -> Value {
    let (record, facts) = (Record::from(run), &run.facts);
    let value = |key| record.values.get(key).map_or_else(|| json!(super::keys::marker(key)), |value| json!(value));
    let raw_data: Map<_, _> = KEYS.iter().map(|&(key, _)| (key.to_owned(), value(key))).collect();
    let per = |count: u32, owners: u32| (count > 0 && owners > 0).then(|| share(count, owners));
    let even = is_even(facts.host_threads, facts);
    json!({
        "trace": run.trace,
        "trace_mode": record.mode,
        "trace_process_count": record.processes,
        "trace_tasks": facts.ranks,
        "trace_threads": facts.threads.saturating_add(facts.streams.div_ceil(facts.ranks.max(1))),
        "trace_task_per_node": facts.host_threads.div_ceil(facts.nodes.max(1)),
        "mpi_proc_count": (facts.uses("MPI") && even).then_some(facts.ranks),
        "raw_data": raw_data,
        "io_data": {},
        "execution_mapping": {
            "nodes": record.nodes,
            "mpi_ranks_per_node": per(facts.ranks, facts.nodes).filter(|_| facts.uses("MPI")),
            "threads_per_rank": if even { i64::from(facts.threads) } else { -1 },
            "threads_per_node": per(facts.host_threads, facts.nodes),
            "gpus_per_node": per(facts.devices, facts.nodes),
            "gpu_streams_per_node": per(facts.streams, facts.nodes),
            "streams_per_gpu": per(facts.streams, facts.devices),
        },
        EXACT: run,
    })
}

fn print(mut document: Value) -> String {
    document.sort_all_objects();
    format!("{document:#}\n")
}
