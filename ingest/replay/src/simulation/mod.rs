//! Runs a graph on a machine, by Dimemas's rules.
//!
//! Transfers queue for links and buses, so what one costs depends on all others, and events must be taken in the
//! order of their time.

mod agenda;
mod buses;
mod groups;
mod links;
mod processors;
pub mod script;
pub mod tasks;
mod traffic;
