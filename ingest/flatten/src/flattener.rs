//! The flattener's life cycle, and the changes that need no stack: states, counters, events and messages.

use std::iter::repeat;
use std::ops::Range;

use poplake_model::{Activity, Batcher, Event, Message, Region, Result, Texts, Thread};
use rustc_hash::FxHashMap;

use crate::summary::{Part, Signs, ThreadSummary};
use crate::task::TaskState;
use crate::thread::{Seat, ThreadState};
use crate::timeline::{Counter, Timeline};

/// Intervals that all threads together may hold back while they wait for a counter reading.
const HELD_INTERVALS: usize = 262_144;

/// One worker's share of a trace. A `thread` is always an index into the run's threads.
pub struct Flattener<'a> {
    pub(crate) out: Batcher<'a>,
    /// The first of the threads that have begun.
    first_thread: u32,
    pub(crate) threads: Vec<ThreadState>,
    pub(crate) tasks: Vec<TaskState>,
    /// By an entry's type, value and region: the site that it has if its own exit ends it.
    pub(crate) sites: FxHashMap<(u32, u64, Region), u32>,
    /// How many were still in use when the dictionary was last renewed.
    pub(crate) carried_contexts: usize,
    pub(crate) file_names: Texts,
    pub(crate) signs: Signs,
    ended: Vec<ThreadSummary>,
    expects_counters: bool,
}

impl<'a> Flattener<'a> {
    pub fn new(out: Batcher<'a>) -> Self {
        Self {
            out,
            first_thread: 0,
            threads: Vec::new(),
            tasks: Vec::new(),
            sites: FxHashMap::default(),
            carried_contexts: 0,
            file_names: Texts::default(),
            signs: Signs::default(),
            ended: Vec::new(),
            expects_counters: true,
        }
    }

    /// A reader that knows that no reading will come spares the intervals their wait for one.
    pub fn expecting_counters(self, expects_counters: bool) -> Self {
        Self { expects_counters, ..self }
    }

    /// Takes on the threads of one or more whole tasks. They are idle until their first state.
    pub fn begin_tasks(&mut self, threads: Range<u32>) {
        assert!(self.threads.is_empty(), "the previous tasks have not ended");
        let all = self.out.threads();
        let max_held = if self.expects_counters { (HELD_INTERVALS / all.len().max(1)).clamp(8, 4096) } else { 0 };
        let is_same_task = |a: &Thread, b: &Thread| (a.app, a.task) == (b.app, b.task);
        self.first_thread = threads.start;
        self.threads.reserve_exact(threads.len());
        for members in all[threads.start as usize..threads.end as usize].chunk_by(is_same_task) {
            let first = self.threads.len();
            let first_seat = if members.len() == 1 { Seat::Alone } else { Seat::First };
            for (member, seat) in members.iter().zip([first_seat].into_iter().chain(repeat(Seat::Worker))) {
                let timeline = Timeline::new(self.thread_of(self.threads.len()), max_held);
                self.threads.push(ThreadState::new(timeline, self.tasks.len(), member.role, seat));
            }
            self.tasks.push(TaskState { threads: first..self.threads.len(), ..TaskState::default() });
        }
    }

    /// Continues the tasks' threads as they are up to the run's end. Calls that are still open are not stored:
    /// see [`Self::end_thread`].
    pub fn end_tasks(&mut self, duration_ns: i64) -> Result<()> {
        for (mut state, thread) in std::mem::take(&mut self.threads).into_iter().zip(self.first_thread..) {
            // What follows a thread's last change is no gap in its states.
            let stateless_ns = state.timeline.stateless_ns;
            state.timeline.finish(duration_ns, &mut self.out);
            self.ended.push(ThreadSummary {
                thread,
                ever_runs: state.timeline.ever_runs,
                forks: self.tasks[state.task].forks(),
                stateless_ns,
                untraced_ns: state.timeline.untraced_ns,
                unknown_state_ns: state.timeline.unknown_state_ns,
                gpu_call_ns: state.gpu_call_ns,
            });
            self.out.write_full()?;
        }
        self.signs.orphan_functions += self.tasks.drain(..).map(|task| task.orphan_functions()).sum::<u64>();
        Ok(())
    }

    /// Writes the remaining rows.
    pub fn finish(mut self) -> Result<Part> {
        self.out.finish()?;
        Ok(Part { threads: self.ended, signs: self.signs, tally: self.out.tally, dictionary: self.out.dictionary })
    }

    /// Begins a state whose end is known. Returns whether it overlaps another, which resumes after it.
    #[inline(always)]
    pub fn begin_state(&mut self, thread: u32, span_ns: Range<i64>, state: u32) -> bool {
        self.timeline_at(thread, span_ns.start).begin_state(state, span_ns.end)
    }

    /// Sets what the thread does until further notice, wherever no state covers it.
    #[inline]
    pub fn set_activity(&mut self, thread: u32, time_ns: i64, activity: Activity) {
        let index = self.index_of(thread);
        let state = &mut self.threads[index];
        if state.timeline.ground != activity {
            state.advance(time_ns, &mut self.out);
            state.timeline.set_ground(activity);
        }
    }

    /// Parts two useful bursts that nothing else comes between.
    pub fn end_burst(&mut self, thread: u32, time_ns: i64) {
        self.timeline_at(thread, time_ns).end_burst();
    }

    /// Takes what was counted since the counter's previous reading.
    /// Returns whether one interval holds the count as it is, so that it need not be stored as an event.
    #[inline(always)]
    pub fn read_counter(&mut self, thread: u32, time_ns: i64, counter: Counter, count: i64) -> bool {
        let index = self.index_of(thread);
        let state = &mut self.threads[index];
        state.advance(time_ns, &mut self.out);
        state.timeline.read_counter(counter, count, &mut self.out.dictionary)
    }

    /// Leaves the time since the last readings uncounted.
    pub fn restart_counters(&mut self, thread: u32, time_ns: i64) {
        self.timeline_at(thread, time_ns).restart_counters();
    }

    pub fn set_counter_set(&mut self, thread: u32, time_ns: i64, set: u32) {
        self.timeline_at(thread, time_ns).context.counter_set = set;
    }

    /// Stores an event that neither calls nor intervals hold. Its time may be out of order.
    #[inline(always)]
    pub fn add_event(&mut self, thread: u32, time_ns: i64, event_type: u32, value: u64) {
        let index = self.index_of(thread);
        let events = &mut self.threads[index].events;
        self.out.events.push(Event { thread, event_type, time_ns, value, sequence: *events });
        *events += 1;
    }

    /// Takes messages between any threads, whether or not their tasks have begun or ended.
    #[inline]
    pub fn add_messages(&mut self, messages: &[Message]) {
        self.out.messages.extend_from_slice(messages);
    }

    #[inline(always)]
    pub(crate) fn index_of(&self, thread: u32) -> usize {
        (thread - self.first_thread) as usize
    }

    #[inline(always)]
    pub(crate) fn thread_of(&self, index: usize) -> u32 {
        self.first_thread + index as u32
    }

    /// Whether the thread is the first of its task.
    #[inline]
    pub(crate) fn is_first(&self, index: usize) -> bool {
        self.threads[index].seat != Seat::Worker
    }

    /// Brings a thread up to the time of a change, and returns its index.
    #[inline(always)]
    pub(crate) fn advance(&mut self, thread: u32, time_ns: i64) -> usize {
        let index = self.index_of(thread);
        self.threads[index].advance(time_ns, &mut self.out);
        index
    }

    #[inline(always)]
    fn timeline_at(&mut self, thread: u32, time_ns: i64) -> &mut Timeline {
        let index = self.index_of(thread);
        let state = &mut self.threads[index];
        state.advance(time_ns, &mut self.out);
        &mut state.timeline
    }
}
