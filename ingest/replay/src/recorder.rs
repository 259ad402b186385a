//! Replays a trace as it is ingested, so that no reader has to know of the replay.

use std::sync::{Mutex, MutexGuard, PoisonError};

use poplake_model::{Batch, Facts, MemoryBudget, Result, Run, Sink, Thread};

use crate::builder::{NULL_MESSAGE, ProgramBuilder};
use crate::run::replay::APPROXIMATE;

const SKIPPED: &str = "the replay was skipped (--no-replay)";

/// A sink that hands every row on, and keeps what the replay needs.
pub struct Recorder<'a> {
    sink: &'a dyn Sink,
    budget: MemoryBudget,
    builder: Mutex<ProgramBuilder>,
}

impl<'a> Recorder<'a> {
    pub fn new(sink: &'a dyn Sink, budget: &MemoryBudget) -> Self {
        Self { sink, budget: budget.clone(), builder: Mutex::new(ProgramBuilder::new(budget)) }
    }

    /// Writes the ideal replay's tables, and adds to `run` how it went.
    ///
    /// Does nothing if the reader has named an obstacle in `facts.no_replay`.
    pub fn replay(self, run: &mut Run, eager_limit: u64) -> Result<()> {
        if run.facts.no_replay.is_some() {
            return Ok(());
        }
        let builder = self.builder.into_inner().unwrap_or_else(PoisonError::into_inner);
        run.diagnostics.add(&NULL_MESSAGE, builder.null_messages);
        run.facts.replay_note = builder.has_calls_on_workers.then(|| APPROXIMATE.to_owned());
        match builder.link(run, eager_limit) {
            Ok(graph) => {
                let replay = graph.ideal();
                replay.write(self.sink)?;
                run.diagnostics.merge(replay.diagnostics(), 0);
                replay.describe_in(&mut run.facts);
            }
            Err(too_large) => run.facts.no_replay = Some(too_large.to_string()),
        }
        Ok(())
    }

    fn builder(&self) -> MutexGuard<'_, ProgramBuilder> {
        self.builder.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sink for Recorder<'_> {
    fn write(&self, threads: &[Thread], batch: Batch<'_>) -> Result<()> {
        match batch {
            Batch::Calls(calls, dictionary) => self.builder().add_calls(threads, calls, dictionary),
            Batch::Messages(messages) => self.builder().add_messages(threads, messages),
            _ => {}
        }
        self.sink.write(threads, batch)
    }

    fn restart(&self) -> Result<()> {
        *self.builder() = ProgramBuilder::new(&self.budget);
        self.sink.restart()
    }
}

/// Marks a run that was read without a [`Recorder`].
pub fn skip(run: &mut Run) {
    run.facts.no_replay.get_or_insert_with(|| SKIPPED.to_owned());
}

/// Whether a run has no replay only because none was asked for.
pub fn is_skipped(facts: &Facts) -> bool {
    facts.no_replay.as_deref() == Some(SKIPPED)
}
