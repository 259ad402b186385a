//! The search for a run's structure, which may begin while the run is still being replayed.

use std::sync::mpsc::{Sender, channel};

use poplake_lake::schema::REPLAY_STEPS;
use poplake_lake::{Entry, StoredGroup};
use poplake_structure::{Analysis, Span};
use tokio::task::JoinHandle;

use super::marks::Marks;
use super::stretch;
use crate::Result;
use crate::engine::{Engine, cores};
use crate::structure::{self, Request};

/// The label by which a user names what comes once in each iteration.
pub const LOOP_MARKER: &str = "loop_marker";
/// The part of a memory limit that allows a search one more core.
const BYTES_PER_CORE: usize = 200_000_000;

/// A search in a whole run. It keeps a core busy that the replay, which is mostly serial, would leave idle.
pub struct EarlySearch {
    task: JoinHandle<Result<Analysis>>,
    waits: Sender<Vec<StoredGroup>>,
}

impl EarlySearch {
    /// `entry` has all tables but those of its replay.
    pub fn begin(engine: &Engine, entry: &Entry) -> Self {
        let (waits, coming_waits) = channel();
        let (engine, entry) = (engine.clone(), entry.clone());
        let task = tokio::spawn(async move {
            let request = Request { coming_waits: Some(coming_waits), ..of_whole_run(&engine, &entry).await? };
            structure::find(&engine.lake, &entry, request).await
        });
        Self { task, waits }
    }

    /// Now `entry` has its replay too.
    pub(super) async fn finish(self, engine: &Engine, entry: &Entry) -> Result<Analysis> {
        // A search that has failed takes nothing, and its task says why.
        self.waits.send(engine.lake.row_groups(entry, &REPLAY_STEPS).await?).ok();
        self.task.await?
    }
}

pub(super) async fn of_whole_run(engine: &Engine, entry: &Entry) -> Result<Request> {
    let marker = match entry.label(LOOP_MARKER) {
        Some(text) => Some(Marks::of_run(engine, entry)?.loop_marker(text, entry.manifest.facts.duration_ns).await?),
        None => None,
    };
    let whole = stretch::by_default(entry);
    let extent = Span::new(whole.from_ns, whole.to_ns);
    let affordable = engine.memory_limit.map_or(usize::MAX, |bytes| bytes / BYTES_PER_CORE);
    let budget = engine.budget.clone();
    Ok(Request { extent, window: None, marker, budget, coming_waits: None, cores: cores().min(affordable) })
}
