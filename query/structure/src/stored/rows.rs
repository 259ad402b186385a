//! Turns batches of the stored tables into the analysis's rows.

use std::ops::Range;

use arrow::array::RecordBatch;
use arrow::datatypes::{Int64Type, UInt64Type};
use poplake_model::{Activity, CallKind, EventKind};

use super::columns::{Numbers, Spans, Texts, flags, values};
use crate::names::Names;
use crate::source_lines::SourceLines;
use crate::trace::{Call, Caller, Doing, Interval, Wait};

pub const INTERVAL_COLUMNS: &[&str] = &[
    "app",
    "task",
    "thread",
    "start_ns",
    "end_ns",
    "state_id",
    "call",
    "call_kind",
    "region",
    "parallel_region",
    "instructions",
    "cycles",
    "burst_ns",
    "in_posix_io",
    "flushing",
];
pub const CALL_COLUMNS: &[&str] = &["app", "task", "thread", "start_ns", "end_ns", "name", "kind", "event_type"];
pub const CALLER_COLUMNS: &[&str] = &["app", "task", "thread", "time_ns", "event_type", "value"];
pub const WAIT_COLUMNS: &[&str] = &["start_ns", "end_ns", "call", "ideal_ns"];

/// The rows to take, by thread.
type Stretches<'a> = &'a [(u32, Range<usize>)];

pub fn intervals(batch: &RecordBatch, stretches: Stretches, names: &mut Names, mut take: impl FnMut(Interval)) {
    let spans = Spans::new(batch);
    let states = values::<Int64Type>(batch, "state_id");
    let calls = Texts::new(batch, "call", |text| names.callee(text));
    let kinds = kinds(batch, "call_kind");
    let regions = Texts::new(batch, "region", |text| names.name(text));
    let [parallel_regions, instructions, cycles, bursts_ns] =
        ["parallel_region", "instructions", "cycles", "burst_ns"].map(|name| Numbers::new(batch, name));
    let [in_posix_io, flushing] = ["in_posix_io", "flushing"].map(|name| flags(batch, name));
    for (thread, rows) in stretches {
        for row in rows.clone() {
            let call = calls.at(row);
            let activity = Activity::from_id(states[row] as u32);
            take(Interval {
                thread: *thread,
                span: spans.at(row),
                doing: Doing::of(activity, kinds.at(row), call, flushing.value(row), in_posix_io.value(row)),
                call,
                region: regions.at(row),
                parallel_region: parallel_regions.at(row).unwrap_or(0),
                instructions: instructions.at(row),
                cycles: cycles.at(row),
                burst_goes_on: bursts_ns.at(row) == Some(0),
            });
        }
    }
}

pub fn calls(batch: &RecordBatch, stretches: Stretches, names: &mut Names) -> Vec<Call> {
    let spans = Spans::new(batch);
    let callees = Texts::new(batch, "name", |text| names.callee(text));
    let kinds = kinds(batch, "kind");
    let types = values::<Int64Type>(batch, "event_type");
    let call = |thread, row| Call {
        thread,
        span: spans.at(row),
        callee: callees.at(row),
        kind: kinds.at(row),
        is_task: types[row] == i64::from(EventKind::TaskFunction.id()),
    };
    each_row(stretches).map(|(thread, row)| call(thread, row)).collect()
}

pub fn callers(batch: &RecordBatch, stretches: Stretches, lines: &SourceLines) -> Vec<Caller> {
    let [times_ns, types] = ["time_ns", "event_type"].map(|name| values::<Int64Type>(batch, name));
    let event_values = values::<UInt64Type>(batch, "value");
    let caller =
        |(thread, row): (u32, usize)| lines.caller(thread, times_ns[row], types[row] as u32, event_values[row]);
    each_row(stretches).filter_map(caller).collect()
}

pub fn waits(batch: &RecordBatch, names: &mut Names) -> Vec<Wait> {
    let spans = Spans::new(batch);
    let calls = Texts::new(batch, "call", |text| names.callee(text));
    let waits_ns = values::<Int64Type>(batch, "ideal_ns");
    (0..batch.num_rows())
        .map(|row| Wait { span: spans.at(row), call: calls.at(row), ideal_ns: waits_ns[row] })
        .collect()
}

fn kinds<'a>(batch: &'a RecordBatch, name: &str) -> Texts<'a, CallKind> {
    Texts::new(batch, name, |label| label.parse().unwrap_or_default())
}

fn each_row(stretches: Stretches<'_>) -> impl Iterator<Item = (u32, usize)> {
    stretches.iter().flat_map(|(thread, rows)| rows.clone().map(|row| (*thread, row)))
}
