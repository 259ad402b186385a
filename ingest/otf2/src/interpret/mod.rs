//! Turns events into the flattener's changes.
//!
//! A `task` merges the `location`s of its threads by time. Each `thread` then applies its events with the help of its
//! `stack` of open regions, and writes to the worker's `output`.

mod location;
pub mod output;
mod readings;
mod stack;
pub mod task;
mod thread;
