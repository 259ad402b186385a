//! Turns each task's records, in time order, into intervals and calls.
//!
//! A task is the unit because its threads depend on each other: workers inherit their master's regions and
//! parallel region, and the task is in MPI while any of them is.

mod calls;
mod files;
mod regroup;
mod teams;
mod threads;
mod timeline;

use std::collections::BTreeSet;
use std::ops::Range;

use poplake_model::tally::TallyPlan;
use poplake_model::{Batcher, CallKind, Diagnostics, Ending, Error, Event, Message, Region, Role, Sink};
use rustc_hash::FxHashMap;

use crate::anomalies::*;
use crate::labels::Labels;
use crate::layout::Layout;
use crate::meanings::{Meaning, Meanings, SAMPLE};
use crate::parse::Record;
use regroup::Regrouper;
pub use threads::{TaskState, ThreadState};

/// Intervals that all threads together may hold back while they wait for a counter reading.
const HELD_INTERVALS: usize = 262_144;
/// No real counter gets near this, and sums of smaller ones stay exact.
const MAX_READING: u64 = 1 << 53;
const BURST_MODE: u64 = 2;

/// Why flattening stopped.
#[derive(Debug)]
pub enum Stop {
    /// A task's records step back in time.
    Unsorted,
    Refused(String),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<std::io::Error> for Stop {
    fn from(cause: std::io::Error) -> Self {
        Self::Failed(Error::Storage(format!(
            "cannot use a scratch file in {}: {cause}",
            std::env::temp_dir().display()
        )))
    }
}

/// What all shards share.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub layout: &'a Layout,
    pub labels: &'a Labels,
    pub meanings: &'a Meanings,
    pub tally: &'a TallyPlan,
    /// The trace has no states, so they follow from its kernels, copies and calls.
    pub derives_states: bool,
}

/// What the first application's records show.
#[derive(Debug, Default)]
pub struct Signs {
    pub runtimes: BTreeSet<&'static str>,
    pub mpi_calls: u64,
    pub worker_mpi_calls: u64,
    pub mpi_init_ns: Option<i64>,
    pub mpi_finalize_ns: Option<i64>,
    pub has_parallel_functions: bool,
    pub burst_mode: bool,
    pub has_tracing_mode: bool,
    pub sampled: bool,
    /// Tasks that began, less those that ended.
    pub unfinished_tasks: i64,
    pub failed_poll_ns: u64,
}

/// Flattens a range of tasks.
pub struct Shard<'a> {
    setting: Setting<'a>,
    first_row: u32,
    regrouper: Option<Regrouper>,
    pub threads: Vec<ThreadState>,
    pub tasks: Vec<TaskState>,
    pub out: Batcher<'a>,
    /// By an entry's type, value and region: the site that it has if its own exit ends it.
    sites: FxHashMap<(u32, u64, Region), u32>,
    pub signs: Signs,
    /// Those of further applications, which decide nothing.
    other_signs: Signs,
    pub has_records: bool,
    pub diagnostics: Diagnostics,
}

impl<'a> Shard<'a> {
    pub fn new(setting: Setting<'a>, tasks: Range<usize>, sink: &'a dyn Sink) -> Self {
        let layout = setting.layout;
        let max_held = (HELD_INTERVALS / layout.threads.len()).clamp(8, 4096);
        let mut out = Batcher::new(sink, &layout.threads).tallying(setting.tally);
        out.dictionary.state_names = setting.labels.states.clone().into_iter().collect();
        let mut shard = Self {
            setting,
            first_row: layout.tasks[tasks.start].first,
            regrouper: None,
            threads: Vec::new(),
            tasks: Vec::new(),
            out,
            sites: FxHashMap::default(),
            signs: Signs::default(),
            other_signs: Signs::default(),
            has_records: false,
            diagnostics: Diagnostics::default(),
        };
        for rows in &layout.tasks[tasks] {
            let first = shard.threads.len();
            for row in rows.first..rows.first + rows.count {
                let thread = &layout.threads[row as usize];
                shard.threads.push(ThreadState::new(row, shard.tasks.len(), thread, max_held, setting.derives_states));
            }
            shard.tasks.push(TaskState::new(first..shard.threads.len()));
        }
        let owners = shard.threads.iter().map(|thread| thread.task as u32).collect();
        Self { regrouper: Regrouper::new(shard.first_row, owners, layout.tasks.len()), ..shard }
    }

    pub fn add_records(&mut self, records: &[Record]) -> Result<(), Stop> {
        self.has_records |= !records.is_empty();
        let Some(mut regrouper) = self.regrouper.take() else { return self.apply_records(records) };
        regrouper.add(records, |bucket| self.apply_records(bucket))?;
        self.regrouper = Some(regrouper);
        Ok(())
    }

    /// Applies the records that still wait, after the last has been added.
    pub fn catch_up(&mut self) -> Result<(), Stop> {
        let Some(regrouper) = self.regrouper.take() else { return Ok(()) };
        regrouper.rest().try_for_each(|records| self.apply_records(records))
    }

    fn apply_records(&mut self, records: &[Record]) -> Result<(), Stop> {
        let [instructions, cycles] = self.setting.meanings.counters;
        // No event type is as large as the stand-in for a missing counter.
        let [instructions, cycles] = [instructions, cycles].map(|code| code.map_or(u64::MAX, u64::from));
        let mut rest = records;
        while let [first, ..] = rest {
            let (row, time) = (first.row(), first.time);
            let index = (row - self.first_row) as usize;
            let mut thread = &mut self.threads[index];
            if time < std::mem::replace(&mut self.tasks[thread.task].now, time) {
                return Err(Stop::Unsorted);
            }
            // A thread's records of one instant mostly follow each other.
            while let [record, later @ ..] = rest
                && (record.time, record.row()) == (time, row)
            {
                rest = later;
                if record.tagged_row != row {
                    thread.advance(time, &mut self.out);
                    thread.saw_state(record);
                    if thread.timeline.begin_state(record.code, record.value as i64) {
                        self.diagnostics.add(&OVERLAPPING_STATE, 1);
                    }
                    continue;
                }
                thread.saw_event(time);
                let code = u64::from(record.code);
                let is_held = if code == instructions || code == cycles {
                    thread.advance(time, &mut self.out);
                    let is_usable = record.value < MAX_READING;
                    if !is_usable {
                        self.diagnostics.add(&BAD_COUNTER, 1);
                    }
                    let value = if is_usable { record.value as i64 } else { 0 };
                    thread.timeline.read_counter(usize::from(code == cycles), value, &mut self.out.dictionary)
                        && is_usable
                } else {
                    let is_held = self.interpret(index, record)?;
                    thread = &mut self.threads[index];
                    is_held
                };
                if !is_held {
                    let (event_type, value, sequence) = (record.code, record.value, thread.events);
                    self.out.events.push(Event { thread: row, event_type, time_ns: time, value, sequence });
                    thread.events += 1;
                }
            }
        }
        Ok(self.out.write_full()?)
    }

    pub fn add_messages(&mut self, messages: &[Message]) -> Result<(), Stop> {
        self.has_records |= !messages.is_empty();
        self.out.messages.extend_from_slice(messages);
        Ok(self.out.write_full()?)
    }

    /// Closes what is open, fills every thread up to the trace's end, and writes the remaining rows.
    pub fn finish(&mut self, duration_ns: i64) -> Result<(), Stop> {
        for task in 0..self.tasks.len() {
            let threads = self.tasks[task].threads.clone();
            for thread in &mut self.threads[threads.clone()] {
                thread.end_ns = thread.end_ns.min(duration_ns);
                thread.advance(thread.end_ns, &mut self.out);
                thread.gap_ns = thread.timeline.gap_ns;
            }
            for index in threads {
                self.abandon_calls(index);
                self.threads[index].timeline.finish(duration_ns, &mut self.out);
                self.out.write_full()?;
            }
        }
        Ok(self.out.finish()?)
    }

    /// Applies an event other than a counter reading. Returns whether `calls` holds it.
    #[inline]
    fn interpret(&mut self, index: usize, record: &Record) -> Result<bool, Stop> {
        match self.setting.meanings.by_type.get(&record.code) {
            None => Ok(false),
            Some(&Meaning::Mpi { is_io }) => Ok(self.mpi_event(index, record, is_io)),
            Some(&meaning) => self.apply(index, record, meaning),
        }
    }

    #[inline(never)]
    fn apply(&mut self, index: usize, record: &Record, meaning: Meaning) -> Result<bool, Stop> {
        let Record { time, value, .. } = *record;
        let thread = &mut self.threads[index];
        let signs = if thread.role == Role::Ignored { &mut self.other_signs } else { &mut self.signs };
        match meaning {
            Meaning::Step(_, Some(runtime)) | Meaning::Stack(_, Some(runtime)) | Meaning::Sign(runtime) => {
                signs.runtimes.insert(runtime);
            }
            Meaning::ParallelFunction => {
                signs.runtimes.insert("OpenMP");
                signs.has_parallel_functions = true;
            }
            _ => {}
        }
        match meaning {
            Meaning::Mpi { is_io } => return Ok(self.mpi_event(index, record, is_io)),
            Meaning::Step(kind, _) => return self.call_event(index, record, kind, Some(Ending::Replaced)),
            Meaning::Stack(kind, _) => return self.call_event(index, record, kind, None),
            Meaning::Marker => return self.marker_event(index, record),
            Meaning::Fork => return self.fork_event(index, record),
            Meaning::ParallelFunction => return self.parallel_function_event(index, record),
            Meaning::MpiAttribute(slot) => thread.mpi_attributes.offer(thread.mpi.as_mut(), slot, record),
            Meaning::IoAttribute(slot) => {
                let call = thread.calls.iter_mut().rfind(|call| call.site.kind == CallKind::PosixIo);
                thread.io_attributes.offer(call, slot, record);
            }
            Meaning::CounterSet => {
                thread.advance(time, &mut self.out);
                thread.timeline.context.counter_set = value as u32;
            }
            Meaning::Application if index == self.tasks[thread.task].threads.start => {
                signs.unfinished_tasks += if value == 0 { -1 } else { 1 }
            }
            Meaning::TracingMode => {
                (signs.has_tracing_mode, signs.burst_mode) = (true, signs.burst_mode || value == BURST_MODE)
            }
            Meaning::FailedPollTime => signs.failed_poll_ns = signs.failed_poll_ns.saturating_add(value),
            Meaning::Stored(name) => signs.sampled |= name == SAMPLE,
            Meaning::Application | Meaning::Counter(_) | Meaning::Sign(_) => {}
        }
        Ok(false)
    }
}
