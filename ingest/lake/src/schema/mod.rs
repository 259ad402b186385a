//! Describes tables once, for the writer, for SQL and for the manual.

mod structure;
mod table;
mod tables;

pub use structure::*;
pub use table::{Column, Kind, Table, column, decode, optional};
pub use tables::*;

/// The tables that grow with the trace.
pub static STREAMED: [&Table; 7] =
    [&INTERVALS, &CALLS, &OTHER_EVENTS, &MESSAGES, &IO_CALLS, &REPLAY_STEPS, &CRITICAL_PATH];

/// Every table that has files.
pub static TABLES: &[&Table] = &[
    &RUNS,
    &RUN_METRICS,
    &REGION_METRICS,
    &THREAD_TIMES,
    &ITERATIONS,
    &PHASES,
    &PARALLEL_REGIONS,
    &DEVICE_GAPS,
    &THREADS,
    &INTERVALS,
    &CALLS,
    &OTHER_EVENTS,
    &MESSAGES,
    &IO_CALLS,
    &REPLAY_STEPS,
    &CRITICAL_PATH,
    &EVENT_LABELS,
    &COMMUNICATORS,
    &IMPORTED_TOTALS,
    &IMPORTED_THREADS,
    &PROFILE,
    &HINTS,
];

pub fn grows_with_trace(table: &str) -> bool {
    STREAMED.iter().any(|streamed| streamed.name == table)
}
