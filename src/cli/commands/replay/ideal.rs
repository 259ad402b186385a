//! The tables of the ideal replay.

use poplake_results::{Blame, PathShare, WaitState};
use serde_json::{Value, json};

use crate::error::Result;
use crate::output::{TableFormat, readable_table};
use crate::verbs::replay::Replayed;

const SUMMARY: [&str; 8] = [
    "runtime_ns",
    "ideal_runtime_ns",
    "useful_avg_ns",
    "useful_max_ns",
    "parallel_efficiency",
    "load_balance",
    "serialization_efficiency",
    "transfer_efficiency",
];

pub fn summary(replayed: &Replayed, format: TableFormat) -> Result<String> {
    readable_table(format, &SUMMARY, &[SUMMARY.iter().map(|metric| json!(replayed.metric(metric))).collect()])
}

pub fn waits(waits: &[WaitState], format: TableFormat) -> Result<String> {
    let row = |wait: &WaitState| {
        vec![json!(wait.cause), json!(wait.call), json!(wait.region), json!(wait.observed_ns), json!(wait.ideal_ns)]
    };
    let rows: Vec<_> = waits.iter().map(row).collect();
    readable_table(format, &["cause", "call", "region", "observed_ns", "ideal_ns"], &rows)
}

pub fn blame(ranks: &[Blame], format: TableFormat) -> Result<String> {
    let row = |blame: &Blame| {
        let times = [blame.waited_ns, blame.caused_ns, blame.ideal_waited_ns, blame.ideal_caused_ns];
        [json!(blame.task - 1)].into_iter().chain(times.map(Value::from)).collect()
    };
    let rows: Vec<_> = ranks.iter().map(row).collect();
    readable_table(format, &["rank", "waited_ns", "caused_ns", "ideal_waited_ns", "ideal_caused_ns"], &rows)
}

pub fn critical_path(parts: &[PathShare], format: TableFormat) -> Result<String> {
    let row = |part: &PathShare| {
        vec![json!(part.task.map(|task| task - 1)), json!(part.pieces), json!(part.ideal_ns), json!(part.share)]
    };
    let rows: Vec<_> = parts.iter().map(row).collect();
    readable_table(format, &["rank", "pieces", "ideal_ns", "share"], &rows)
}
