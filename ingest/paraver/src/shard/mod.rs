//! Gives the records of a range of tasks their meaning, and hands them to a flattener.

mod activities;
mod apply;
mod calls;
mod clocks;
mod details;
mod exchanges;
mod pairing;
mod regroup;
mod signs;
mod state;

pub use pairing::Pairer;
pub use signs::{EarlyEffects, Signs};
pub use state::{Finished, Shard};
