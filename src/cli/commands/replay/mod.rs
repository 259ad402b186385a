//! `replay`: why ranks wait, what the critical path is, and what another machine or program would change.

mod command;
mod ideal;
mod predicted;
mod tables;

pub use command::Replay;
