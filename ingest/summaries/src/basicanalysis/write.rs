//! Writes the three layouts.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::{Map, Value, json};

use super::export::{is_even, share};
use super::json::EXACT;
use super::keys::{self, KEYS};
use super::record::{RawRun, Record};
use super::table::HEADER;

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

/// What a direct run of `modelfactors.py` writes.
pub fn rawdata_csv(runs: &[RawRun]) -> String {
    let records: Vec<Record> = runs.iter().map(Record::from).collect();
    let mut text = HEADER.to_owned();
    text.extend(records.iter().map(|record| format!(";{}", record.processes)));
    for (key, label) in KEYS {
        let _ = write!(text, "\n#{label}");
        for record in &records {
            let _ = match record.values.get(key) {
                Some(value) => write!(text, ";{value:.2}"),
                None => write!(text, ";{}", keys::marker(key)),
            };
        }
    }
    text + "\n"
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
    let value = |key| record.values.get(key).map_or_else(|| json!(keys::marker(key)), |value| json!(value));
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
