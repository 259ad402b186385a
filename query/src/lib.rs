//! Runs the SQL library over a lake and compares runs.
//!
//! `engine` makes the lake and `sql/` look like one database to DataFusion. `measure` takes a run, or a part of
//! one, down to its metrics. `compare` does all that involves several runs, as Polars lazy plans over those metrics.

pub mod compare;
pub mod engine;
mod error;
pub mod gate;
pub mod library;
pub mod measure;
pub mod program;
pub mod select;
pub mod study;

pub use error::{Error, Result};

/// Raise it whenever a change to `sql/` changes a stored result.
pub const DEFINITIONS_VERSION: u32 = 1;
