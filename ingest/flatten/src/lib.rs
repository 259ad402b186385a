//! States, entries and exits in; intervals and calls out. Every reader of a timeline builds on this crate.
//!
//! Each worker of a reader has one [`Flattener`], and takes it through these steps:
//!
//! 1. [`Flattener::begin_tasks`] with the threads of some whole tasks;
//! 2. those tasks' changes, **each task's in order of time**;
//! 3. [`Flattener::end_tasks`], and then either the first step again or [`Flattener::finish`].
//!
//! [`conclude`] then puts what the workers have learnt into the run.
//!
//! A task is the unit because its threads depend on each other: workers inherit their first thread's user regions
//! and parallel region, and the task is in MPI while any of them is.

mod call;
mod calls;
mod files;
mod flattener;
mod renewal;
mod summary;
mod task;
mod teams;
#[cfg(test)]
mod tests;
mod thread;
mod timeline;

pub use call::{Callee, Detail, Details, OpenCall};
pub use calls::TooDeep;
pub use flattener::Flattener;
pub use summary::{Part, ThreadSummary, conclude, count_resources};
pub use timeline::Counter;
