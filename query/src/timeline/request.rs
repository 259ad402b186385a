//! What the explorer may be asked for.

use std::ops::Range;

use poplake_canvas::Layer;
use serde::Deserialize;

#[derive(Clone, Debug)]
pub struct Request {
    /// The defaults are the run's edges.
    pub from_ns: Option<i64>,
    pub to_ns: Option<i64>,
    pub width: usize,
    /// Of the run's threads and streams; it may reach past the last.
    pub rows: Range<usize>,
    /// More rows than this are folded.
    pub max_lanes: usize,
    pub colour: Colour,
    pub overlays: Vec<Overlay>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Colour {
    #[default]
    State,
    Call,
    Region,
    Phase,
    /// The length of useful bursts.
    Duration,
    Ipc,
    /// The waits of the ideal replay, on its clock.
    Ideal,
}

impl Colour {
    pub(super) fn layer(self) -> Layer {
        match self {
            Self::State => Layer::State,
            Self::Call => Layer::Call,
            Self::Region => Layer::Region,
            Self::Phase => Layer::Phase,
            Self::Duration => Layer::Duration,
            Self::Ipc => Layer::Ipc,
            Self::Ideal => Layer::Ideal,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Overlay {
    Messages,
    CriticalPath,
    Iterations,
}

/// Which of the calls with a name a search is for.
#[derive(Clone, Copy, Debug)]
pub enum Sought {
    Longest,
    /// The first that begins later, or at the same time on a later row.
    After {
        start_ns: i64,
        row: usize,
    },
}
