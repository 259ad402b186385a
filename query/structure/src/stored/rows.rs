//! Turns batches of the stored tables into the analysis's rows.

use std::ops::Range;

use arrow::array::RecordBatch;
use arrow::datatypes::{Int64Type, UInt64Type};
use poplake_lake::StoredGroup;
use poplake_lake::batch::values;
use poplake_model::{ABSENT, Activity, CallKind, EventKind};

use super::columns::{Spans, flags, meanings, numbers_or, telling};
use crate::names::{Name, Names};
use crate::source_lines::SourceLines;
use crate::trace::{Call, Caller, Count, Doing, Interval, Wait};

const INTERVAL_COLUMNS: &[&str] = &[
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

/// The rows to take, by thread.
type Stretches<'a> = &'a [(u32, Range<usize>)];

pub fn interval_columns(group: &StoredGroup) -> Vec<&'static str> {
    let mut columns = telling(group, INTERVAL_COLUMNS);
    columns.retain(|column| *column != "call_kind" || kind_of_all_calls(group).is_none());
    columns
}

pub fn call_columns(group: &StoredGroup) -> Vec<&'static str> {
    telling(group, &["app", "task", "thread", "start_ns", "end_ns", "name", "kind", "event_type"])
}

pub fn caller_columns(group: &StoredGroup) -> Vec<&'static str> {
    telling(group, &["app", "task", "thread", "time_ns", "event_type", "value"])
}

pub fn wait_columns(_: &StoredGroup) -> Vec<&'static str> {
    vec!["start_ns", "end_ns", "call", "ideal_ns"]
}

/// Of a group of intervals whose calls are all of one kind, as in a pure MPI program.
fn kind_of_all_calls(group: &StoredGroup) -> Option<CallKind> {
    let has_kind_with_call = group.nulls("call")? == group.nulls("call_kind")?;
    group.only_text("call_kind").filter(|_| has_kind_with_call)?.parse().ok()
}

/// `batch` is one of `group`.
pub fn intervals(group: &StoredGroup, batch: &RecordBatch, stretches: Stretches, names: &mut Names) -> Vec<Interval> {
    let spans = Spans::new(batch);
    let states = values::<Int64Type>(batch, "state_id");
    let calls = meanings(batch, "call", |text| names.callee(text));
    let usual_kind = kind_of_all_calls(group);
    let kinds = if usual_kind.is_some() { Vec::new() } else { kinds(batch, "call_kind") };
    let regions = meanings(batch, "region", |text| names.name(text));
    let parallel_regions = numbers_or(batch, "parallel_region", 0);
    let [instructions, cycles, bursts_ns] =
        ["instructions", "cycles", "burst_ns"].map(|name| numbers_or(batch, name, ABSENT));
    let (parallel_regions, instructions, cycles, bursts_ns) =
        (&*parallel_regions, &*instructions, &*cycles, &*bursts_ns);
    let [in_posix_io, flushing] = ["in_posix_io", "flushing"].map(|name| flags(batch, name));
    let doing = |row: usize| {
        // Half of all rows need no more.
        if states[row] == Activity::Useful as i64 {
            return Doing::Useful;
        }
        let has_call = calls[row].name != Name::NONE;
        let kind = usual_kind.map_or_else(|| kinds[row], |kind| if has_call { kind } else { CallKind::None });
        let [flushing, in_posix_io] = [flushing, in_posix_io].map(|set| set.is_some_and(|set| set.value(row)));
        Doing::of(Activity::from_id(states[row] as u32), kind, calls[row], flushing, in_posix_io)
    };
    let mut intervals = Vec::with_capacity(batch.num_rows());
    for (thread, rows) in stretches {
        intervals.extend(rows.clone().map(|row| Interval {
            thread: *thread,
            span: spans.at(row),
            doing: doing(row),
            call: calls[row],
            region: regions[row],
            parallel_region: parallel_regions[row],
            instructions: Count(instructions[row]),
            cycles: Count(cycles[row]),
            burst_goes_on: bursts_ns[row] == 0,
        }));
    }
    intervals
}

pub fn calls(batch: &RecordBatch, stretches: Stretches, names: &mut Names) -> Vec<Call> {
    let spans = Spans::new(batch);
    let callees = meanings(batch, "name", |text| names.callee(text));
    let kinds = kinds(batch, "kind");
    let types = values::<Int64Type>(batch, "event_type");
    let call = |thread, row| Call {
        thread,
        span: spans.at(row),
        callee: callees[row],
        kind: kinds[row],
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
    let calls = meanings(batch, "call", |text| names.callee(text));
    let waits_ns = values::<Int64Type>(batch, "ideal_ns");
    (0..batch.num_rows()).map(|row| Wait { span: spans.at(row), call: calls[row], ideal_ns: waits_ns[row] }).collect()
}

fn kinds(batch: &RecordBatch, name: &str) -> Vec<CallKind> {
    meanings(batch, name, |label| label.parse().unwrap_or_default())
}

fn each_row(stretches: Stretches<'_>) -> impl Iterator<Item = (u32, usize)> {
    stretches.iter().flat_map(|(thread, rows)| rows.clone().map(|row| (*thread, row)))
}
