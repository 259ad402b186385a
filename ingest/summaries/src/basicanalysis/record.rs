//! One trace's result, in our terms and in BasicAnalysis's.

use std::collections::BTreeMap;

use poplake_model::{Diagnostics, Facts, Totals};
use serde::{Deserialize, Serialize};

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
    pub(super) trace: String,
    pub(super) mode: Option<String>,
    /// Threads and GPU streams.
    pub(super) processes: u32,
    pub(super) tasks: Option<u32>,
    pub(super) nodes: Option<u32>,
    /// The values that are numbers, times in microseconds.
    pub(super) values: BTreeMap<&'static str, f64>,
    /// What the layout has no place for, if we wrote the file.
    pub(super) exact: Option<RawRun>,
    pub(super) partial: bool,
    pub(super) diagnostics: Diagnostics,
}
