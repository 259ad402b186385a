//! A run between its reading and its commit.

use std::sync::Arc;

use poplake_lake::{Difference, Entry, Staging};
use poplake_model::tally::Tallies;
use poplake_query::measure::EarlySearch;
use poplake_replay::Graph;

/// A run whose tables are written, and whose results are not.
pub struct Staged {
    pub staging: Staging,
    pub draft: Draft,
}

pub struct Draft {
    pub entry: Entry,
    /// The lake's run with the same content.
    pub stored: Option<Entry>,
    pub differences: Vec<Difference>,
    /// Whether this reading goes into the lake.
    pub is_kept: bool,
    pub leftovers: Leftovers,
    pub head_start: Option<HeadStart>,
}

/// What the reading has at hand, and the roll-up would otherwise take from the lake.
#[derive(Default)]
pub struct Leftovers {
    pub tallies: Option<Arc<Tallies>>,
    pub graph: Option<Arc<Graph>>,
}

/// What a trace that is ingested alone has begun during its replay.
pub struct HeadStart {
    pub search: EarlySearch,
    pub mpi_calls: i64,
}
