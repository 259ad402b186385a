//! What the explorer draws of a run, and what it tells of one moment.

use serde::{Deserialize, Serialize};

/// A stretch of a run, in a given number of pixels and lanes.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Picture {
    pub run_id: String,
    pub name: String,
    pub duration_ns: i64,
    /// `None` without a replay.
    pub ideal_runtime_ns: Option<i64>,
    pub from_ns: i64,
    pub to_ns: i64,
    pub width: usize,
    /// The run's threads and streams, in the order of their tasks.
    pub rows: usize,
    pub lanes: Vec<Lane>,
    /// What the summaries' numbers stand for.
    pub names: Vec<String>,
    /// Each is `None` unless it was asked for and is few enough to draw.
    pub messages: Option<Vec<Arrow>>,
    pub critical_path: Option<Vec<PathPiece>>,
    pub iterations: Option<Vec<IterationSpan>>,
}

/// One row of the run, or several that are folded into one.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Lane {
    pub label: String,
    /// From 0.
    pub first_row: usize,
    pub rows: usize,
    /// Those of the first row.
    pub task: u32,
    pub thread: u32,
    pub last_task: u32,
    /// What the picture is coloured by.
    pub band: Track,
    /// Calls, kernels, copies and user regions. They nest. A folded lane has none.
    pub calls: Track,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Track {
    /// All that is a pixel wide or more, with its true edges; outer before inner.
    pub items: Vec<Item>,
    /// All the rest, and all of a folded lane.
    pub summary: Option<Summary>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Item {
    pub name: String,
    pub start_ns: i64,
    pub end_ns: i64,
}

/// One entry per pixel in each list. Names are indices into [`Picture::names`], or -1 for none.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// The name with most time.
    pub mostly: Vec<i32>,
    /// A name that is rare in the picture, so that it can be marked however short it is.
    pub rare: Vec<i32>,
    /// How many things begin in the pixel.
    pub count: Vec<u32>,
    /// The percentage of the pixel that they take.
    pub cover: Vec<u8>,
}

/// A message, or a link such as a kernel's launch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Arrow {
    pub sender_task: u32,
    pub sender_thread: u32,
    pub send_ns: i64,
    pub receiver_task: u32,
    pub receiver_thread: u32,
    pub receive_ns: i64,
    pub bytes: i64,
    pub tag: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PathPiece {
    pub task: u32,
    pub start_ns: i64,
    pub end_ns: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IterationSpan {
    pub iteration: i64,
    pub start_ns: i64,
    pub end_ns: i64,
}

/// What one thread does at one instant.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Moment {
    pub interval: Option<Stretch>,
    /// Outermost first.
    pub calls: Vec<CallSpan>,
    /// The rest is about the chosen call: its messages, its caller's function and line, and the counters inside it.
    pub messages: Vec<Arrow>,
    pub callers: Vec<String>,
    pub counters: Counters,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stretch {
    pub state: String,
    pub start_ns: i64,
    pub end_ns: i64,
    pub instructions: Option<i64>,
    pub cycles: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallSpan {
    pub task: u32,
    pub thread: u32,
    pub name: String,
    pub kind: String,
    pub start_ns: i64,
    pub end_ns: i64,
    pub bytes: Option<i64>,
    pub received_bytes: Option<i64>,
    /// The thread's place among the run's rows.
    #[serde(default)]
    pub row: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counters {
    pub instructions: Option<i64>,
    pub cycles: Option<i64>,
}

/// Where the time of a stretch goes, and the query that says so.
#[derive(Clone, Debug, Default, Serialize)]
pub struct StretchProfile {
    pub sql: String,
    pub rows: Vec<TimeByName>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TimeByName {
    pub name: String,
    pub time_ns: i64,
}
