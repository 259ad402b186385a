use crate::tally::{Tally, TallyPlan};
use crate::{
    Call, Dictionary, Event, Interval, IoCall, Message, PathPiece, Place, Renumbering, ReplayStep, Result, Thread,
};

/// The rows of one Parquet row group: few enough to stay in cache, and to skip by time.
pub const ROWS_PER_BATCH: usize = 65_536;

/// Rows of one table, in any order.
#[derive(Clone, Copy)]
pub enum Batch<'a> {
    Intervals(&'a [Interval], &'a Dictionary),
    Calls(&'a [Call], &'a Dictionary),
    Events(&'a [Event]),
    Messages(&'a [Message]),
    IoCalls(&'a [IoCall]),
    ReplaySteps(&'a [ReplayStep], &'a [Place]),
    CriticalPath(&'a [PathPiece], &'a [Place]),
}

/// Takes rows from any number of threads at once.
pub trait Sink: Sync {
    fn write(&self, threads: &[Thread], batch: Batch<'_>) -> Result<()>;

    /// Forgets all that was written, because the reader starts again.
    fn restart(&self) -> Result<()>;
}

/// Collects one worker's rows into batches. Push onto the vectors, and call `write_full` now and then.
pub struct Batcher<'a> {
    sink: &'a dyn Sink,
    threads: &'a [Thread],
    pub dictionary: Dictionary,
    pub intervals: Vec<Interval>,
    pub calls: Vec<Call>,
    pub events: Vec<Event>,
    pub messages: Vec<Message>,
    pub io_calls: Vec<IoCall>,
    pub tally: Tally,
    plan: Option<&'a TallyPlan>,
    /// How many of the waiting intervals, calls and messages the tally has.
    tallied: [usize; 3],
}

impl<'a> Batcher<'a> {
    pub fn new(sink: &'a dyn Sink, threads: &'a [Thread]) -> Self {
        Self {
            sink,
            threads,
            dictionary: Dictionary::default(),
            intervals: Vec::new(),
            calls: Vec::new(),
            events: Vec::new(),
            messages: Vec::new(),
            io_calls: Vec::new(),
            tally: Tally::default(),
            plan: None,
            tallied: [0; 3],
        }
    }

    pub fn tallying(self, plan: &'a TallyPlan) -> Self {
        Self { plan: Some(plan), ..self }
    }

    pub fn threads(&self) -> &'a [Thread] {
        self.threads
    }

    /// Writes the tables that hold a whole batch.
    pub fn write_full(&mut self) -> Result<()> {
        self.write(ROWS_PER_BATCH)
    }

    /// Writes all rows that use the dictionary, and [renews](Dictionary::renew) it. That ends the tally.
    pub fn renew_dictionary(&mut self) -> Result<Renumbering<'_>> {
        self.tally.give_up();
        let (sink, threads, dictionary) = (self.sink, self.threads, &self.dictionary);
        drain(&mut self.intervals, 1, |rows| sink.write(threads, Batch::Intervals(rows, dictionary)))?;
        drain(&mut self.calls, 1, |rows| sink.write(threads, Batch::Calls(rows, dictionary)))?;
        self.tallied = [0; 3];
        Ok(self.dictionary.renew())
    }

    /// Writes what is left.
    pub fn finish(&mut self) -> Result<()> {
        self.write(1)?;
        self.tally.finish();
        (self.intervals, self.calls, self.events, self.messages) = Default::default();
        Ok(())
    }

    fn write(&mut self, at_least: usize) -> Result<()> {
        let (sink, threads, dictionary) = (self.sink, self.threads, &self.dictionary);
        if let Some(plan) = self.plan {
            let [intervals, calls, messages] = self.tallied;
            let fresh = (&self.intervals[intervals..], &self.calls[calls..], &self.messages[messages..]);
            self.tally.add(plan, fresh, dictionary);
        }
        drain(&mut self.intervals, at_least, |rows| sink.write(threads, Batch::Intervals(rows, dictionary)))?;
        drain(&mut self.calls, at_least, |rows| sink.write(threads, Batch::Calls(rows, dictionary)))?;
        drain(&mut self.events, at_least, |rows| sink.write(threads, Batch::Events(rows)))?;
        drain(&mut self.messages, at_least, |rows| sink.write(threads, Batch::Messages(rows)))?;
        self.tallied = [self.intervals.len(), self.calls.len(), self.messages.len()];
        drain(&mut self.io_calls, at_least, |rows| sink.write(threads, Batch::IoCalls(rows)))
    }
}

fn drain<T>(rows: &mut Vec<T>, at_least: usize, write: impl FnOnce(&[T]) -> Result<()>) -> Result<()> {
    if rows.len() >= at_least {
        write(rows)?;
        rows.clear();
    }
    Ok(())
}
