//! Runs a graph with costs that do not depend on what else is under way, so that tasks can go in any order.

mod clocks;
mod critical_path;
mod deadlock;
pub mod measured;
pub mod network;
pub mod replay;
mod scheduler;
mod steps;
mod write;
