//! A sink for tests and fuzzing, which keeps the rows with their names spelled out.

use std::sync::{Mutex, PoisonError};

use crate::*;

#[derive(Clone, Debug, PartialEq)]
pub struct StoredInterval {
    pub row: Interval,
    pub context: Context,
    pub call: Option<String>,
    pub region_path: Option<String>,
}

impl StoredInterval {
    pub fn ns(&self) -> i64 {
        self.row.end_ns - self.row.start_ns
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredCall {
    pub row: Call,
    pub site: Site,
    pub name: String,
}

#[derive(Debug, Default)]
pub struct Stored {
    pub intervals: Vec<StoredInterval>,
    pub calls: Vec<StoredCall>,
    pub events: Vec<Event>,
    pub messages: Vec<Message>,
    pub io_calls: Vec<IoCall>,
    pub steps: Vec<ReplayStep>,
    pub path: Vec<PathPiece>,
}

#[derive(Debug, Default)]
pub struct MemorySink(Mutex<Stored>);

impl MemorySink {
    /// The rows, with intervals and calls ordered by thread and time.
    pub fn into_rows(self) -> Stored {
        let mut stored = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        stored.intervals.sort_by_key(|interval| (interval.row.thread, interval.row.start_ns));
        stored.calls.sort_by_key(|call| (call.row.thread, call.row.sequence));
        stored
    }
}

impl Sink for MemorySink {
    fn write(&self, _: &[Thread], batch: Batch<'_>) -> Result<()> {
        let mut stored = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match batch {
            Batch::Intervals(rows, dictionary) => stored.intervals.extend(rows.iter().map(|&row| {
                let context = dictionary.contexts[row.context];
                let call = dictionary.text(context.call).map(str::to_owned);
                StoredInterval { row, context, call, region_path: dictionary.path(context.region).map(String::from) }
            })),
            Batch::Calls(rows, dictionary) => stored.calls.extend(rows.iter().map(|&row| {
                let site = dictionary.sites[row.site];
                StoredCall { row, site, name: dictionary.text(site.name).unwrap_or_default().to_owned() }
            })),
            Batch::Events(rows) => stored.events.extend(rows),
            Batch::Messages(rows) => stored.messages.extend(rows),
            Batch::IoCalls(rows) => stored.io_calls.extend_from_slice(rows),
            Batch::ReplaySteps(rows, _) => stored.steps.extend(rows),
            Batch::CriticalPath(rows, _) => stored.path.extend(rows),
        }
        Ok(())
    }

    fn restart(&self) -> Result<()> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Stored::default();
        Ok(())
    }
}
