//! BasicAnalysis's raw data. Each file layout holds [`Record`]s, which convert to and from facts and totals.

pub mod csv;
mod export;
mod import;
pub mod json;
mod keys;
mod numbers;
mod table;
mod write;

use std::collections::BTreeMap;

use poplake_model::{Diagnostics, Facts, Totals};
use serde::{Deserialize, Serialize};

pub use export::mode;
pub use write::{merged_json, rawdata_csv, rawdata_json};

/// One trace's result, as the staged scripts pass it on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RawRun {
    /// The trace's path as it was typed; for a CSV column, `<stem>_<processes>`.
    pub trace: String,
    pub facts: Facts,
    pub totals: Totals,
}

/// One trace in BasicAnalysis's own terms. A CSV column has only the processes and the values.
#[derive(Default)]
pub struct Record {
    trace: String,
    mode: Option<String>,
    /// Threads and GPU streams.
    processes: u32,
    tasks: Option<u32>,
    nodes: Option<u32>,
    /// The values that are numbers, times in microseconds.
    values: BTreeMap<&'static str, f64>,
    /// What the layout has no place for, if we wrote the file.
    exact: Option<RawRun>,
    partial: bool,
    diagnostics: Diagnostics,
}
