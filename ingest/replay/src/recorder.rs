//! Replays a trace as it is ingested, so that no reader has to know of the replay.

use std::sync::{Mutex, MutexGuard, PoisonError};

use poplake_model::{Batch, Facts, MemoryBudget, Result, Run, Sink, Thread};

use crate::builder::{NULL_MESSAGE, ProgramBuilder};
use crate::link::graph::Graph;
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

    /// `None` if `run` cannot be replayed. Its `facts.no_replay` then says why.
    pub fn finish(self, run: &mut Run) -> Option<Recording> {
        let builder = self.builder.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Err(too_large) = builder.check_size() {
            run.facts.no_replay.get_or_insert(too_large.to_string());
        }
        run.facts.no_replay.is_none().then_some(Recording(builder))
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

/// The calls and messages of a run that can be replayed.
pub struct Recording(ProgramBuilder);

impl Recording {
    pub fn mpi_calls(&self) -> usize {
        self.0.call_count()
    }

    /// Writes the ideal replay's tables, and adds to `run` how it went.
    pub fn replay(self, run: &mut Run, eager_limit: u64, sink: &dyn Sink) -> Result<Graph> {
        let Self(builder) = self;
        run.diagnostics.add(&NULL_MESSAGE, builder.null_messages);
        run.facts.replay_note = builder.has_calls_on_workers.then(|| APPROXIMATE.to_owned());
        let graph = builder.link_checked(run, eager_limit);
        let replay = graph.ideal();
        replay.write(sink)?;
        run.diagnostics.merge(replay.diagnostics(), 0);
        replay.describe_in(&mut run.facts);
        drop(replay);
        Ok(graph)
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
