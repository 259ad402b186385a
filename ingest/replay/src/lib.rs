//! Replays MPI calls on an ideal or a modelled network.
//!
//! Each task keeps one clock. Time between calls is copied, and a call costs nothing but may not end before
//! certain other calls have begun. A [`Program`] is linked into a [`Graph`] of those dependences, which is run
//! into a [`Replay`]. The cost is linear in calls and messages, and no result depends on how tasks are numbered.

mod attach;
mod collectives;
mod deadlock;
mod edge;
mod graph;
mod network;
mod outcome;
mod program;
pub mod rules;
mod run;
pub mod spill;
#[cfg(test)]
mod tests;

pub use graph::Graph;
pub use network::Network;
pub use outcome::Replay;
pub use program::{CallSite, Collective, MpiCall, Program, Task, Transfer};
pub use spill::Array;

/// Messages of this size or more wait for their receiver.
pub const DEFAULT_EAGER_LIMIT: u64 = 32_768;

/// How many calls or edges ahead of its place a task's arrays are fetched.
const AHEAD: usize = 32;
