//! One view of the library.

use poplake_results::Definition;
use serde::Deserialize;

use crate::Error;

#[derive(Clone, Debug, Default)]
pub struct View {
    pub name: String,
    pub file: String,
    pub sql: String,
    pub meaning: String,
    /// (name, meaning) pairs.
    pub columns: Vec<(String, String)>,
    pub metrics: Vec<Definition>,
    pub needs: Option<Need>,
    /// A roll-up computes it once, however many views read it.
    pub is_stored: bool,
    pub is_custom: bool,
}

impl View {
    pub fn is_public(&self) -> bool {
        !self.name.starts_with('_')
    }

    pub(crate) fn error(&self, cause: impl ToString) -> Error {
        Error::View { file: self.file.clone(), view: self.name.clone(), cause: cause.to_string() }
    }
}

/// What a run must have for a view to have rows. A roll-up does not even plan a view that no run needs.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Intervals,
    /// Another tool's totals in place of intervals.
    Imported,
    Replay,
    /// A replay, and a window that begins after the trace does.
    Window,
    Io,
    Hotspots,
    /// A profile, or entry methods.
    CodeUsage,
    Samples,
    Burst,
    Openmp,
    Hybrid,
    Gpu,
    Devices,
    Nodes,
    /// Rows in the stored table of this name.
    #[serde(untagged)]
    Table(String),
}
