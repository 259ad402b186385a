//! The rows that readers produce and the lake stores.
//!
//! A [`Reader`] streams its large tables through a [`Batcher`] into a [`Sink`], and returns the rest as a [`Run`].
//! Times are integer nanoseconds from the start of the trace.

mod activity;
mod batcher;
mod counting_sort;
pub mod cpu;
mod diagnostic;
mod dictionary;
mod error;
mod event_kind;
mod footprint;
pub mod grid;
pub mod input;
mod interner;
mod memory;
mod mpi;
pub mod numbers;
mod reader;
pub mod resident;
mod rows;
mod run;
pub mod sheet;
mod spill;
pub mod tally;
mod texts;
mod thread;
mod totals;

pub use activity::Activity;
pub use batcher::{Batch, Batcher, ROWS_PER_BATCH, Sink};
pub use counting_sort::counting_sort;
pub use diagnostic::{Anomaly, CUT_OFF, Diagnostic, Diagnostics, Doubt, Severity};
pub use dictionary::{CallKind, Context, Dictionary, Ending, Name, Region, Renumbering, Site};
pub use error::{Error, Fault, Result};
pub use event_kind::EventKind;
pub use footprint::{Footprint, LimitTooLow};
pub use input::ReadOptions;
pub use interner::Interner;
pub use memory::{MemorySink, Stored, StoredCall, StoredInterval};
pub use mpi::MpiOperation;
pub use reader::{Content, Reader};
pub use rows::*;
pub use run::*;
pub use spill::array::{Array, Map};
pub use spill::budget::MemoryBudget;
pub use texts::Texts;
pub use thread::{Role, Thread};
pub use totals::*;

/// The most threads a run may have. A header can declare any number, so readers check it before allocating.
pub const MAX_THREADS: usize = 1_000_000;
/// The deepest nesting of calls or regions on one thread.
pub const MAX_DEPTH: usize = 65_536;
/// The longest line of any input, in bytes. A Paraver header grows with the task count.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// The latest time a run of `threads` threads may hold, such that sums over all threads fit in 64 bits.
pub fn max_time_ns(threads: usize) -> i64 {
    i64::MAX / 4 / threads.max(1) as i64
}
