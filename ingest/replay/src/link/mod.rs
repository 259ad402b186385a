//! Resolves the dependences between calls.

mod alignment;
mod attach;
pub mod collectives;
pub mod edge;
pub mod graph;
mod loose_calls;
mod messages;
mod skew;
