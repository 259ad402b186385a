//! Cuts one thread into intervals, and gives each its share of the counters.
//!
//! Whatever is about to change calls `advance` first. Empty intervals are never written, so any number of changes
//! may share an instant. A counter reading covers the time since the previous one, so intervals are held back
//! until theirs arrives.

use poplake_model::{ABSENT, Batcher, Context, Interval, state};

const NEVER: i64 = i64::MAX;

pub struct Timeline {
    row: u32,
    /// Where the interval in progress began.
    pub now: i64,
    pub context: Context,
    pub parallel_region: i64,
    state_end: i64,
    /// The overlapped (state, end) pairs that will resume, innermost last.
    outer_states: Vec<(u32, i64)>,
    held: Vec<(Interval, Context)>,
    /// Bounds the memory of a thread that goes on without readings.
    max_held: usize,
    /// Per counter, the first held interval that its next reading covers.
    uncounted: [usize; 2],
    /// Per counter, whether the next reading also covers intervals that could not be held.
    overflowed: [bool; 2],
    burst_ns: i64,
    pub ever_runs: bool,
    /// Time covered by no state record.
    pub gap_ns: i64,
}

impl Timeline {
    pub fn new(row: u32, max_held: usize) -> Self {
        Self {
            row,
            now: 0,
            context: Context::default(),
            parallel_region: ABSENT,
            state_end: NEVER,
            outer_states: Vec::new(),
            held: Vec::new(),
            max_held,
            uncounted: [0; 2],
            overflowed: [false; 2],
            burst_ns: 0,
            ever_runs: false,
            gap_ns: 0,
        }
    }

    #[inline]
    pub fn advance(&mut self, time: i64, out: &mut Batcher) {
        while self.now < time {
            let until = time.min(self.state_end);
            self.cut(until, out);
            while self.state_end <= until {
                (self.context.state, self.state_end) = self.outer_states.pop().unwrap_or((state::IDLE, NEVER));
            }
        }
    }

    /// Begins a state now. Returns whether it overlaps another, which resumes after it.
    #[inline]
    pub fn begin_state(&mut self, state: u32, end: i64) -> bool {
        let overlaps = self.state_end != NEVER;
        if overlaps && self.state_end > end {
            self.outer_states.push((self.context.state, self.state_end));
        }
        (self.context.state, self.state_end) = (state, end);
        overlaps
    }

    /// Whether the thread does nothing from now to `time`.
    pub fn rests_until(&self, time: i64) -> bool {
        matches!(self.context.state, state::IDLE | state::NOT_CREATED) && self.state_end >= time
    }

    /// Takes a reading made now. Returns whether one interval holds it as it was recorded.
    #[inline]
    pub fn read_counter(&mut self, slot: usize, value: i64) -> bool {
        let first = std::mem::replace(&mut self.uncounted[slot], self.held.len());
        match &mut self.held[first..] {
            [] => false,
            [(only, _)] if !self.overflowed[slot] => {
                only.counters[slot] = value;
                true
            }
            span => {
                self.overflowed[slot] = false;
                prorate(span, slot, value);
                false
            }
        }
    }

    pub fn finish(&mut self, end: i64, out: &mut Batcher) {
        self.advance(end, out);
        self.release(self.held.len(), out);
        self.held = Vec::new();
    }

    #[inline]
    fn cut(&mut self, until: i64, out: &mut Batcher) {
        let mut interval =
            Interval { parallel_region: self.parallel_region, ..Interval::new(self.row, 0, self.now, until) };
        let length = until - std::mem::replace(&mut self.now, until);
        if self.context.state != state::RUNNING {
            self.burst_ns = 0;
            self.gap_ns += if self.state_end == NEVER { length } else { 0 };
        } else {
            if self.burst_ns > 0
                && let Some((previous, _)) = self.held.last_mut()
            {
                (previous.burst_ns, interval.burst_ns) = (0, self.burst_ns + length);
            }
            self.burst_ns += length;
            self.ever_runs = true;
        }
        let counted = self.uncounted[0].min(self.uncounted[1]);
        if counted > 0 {
            self.release(counted, out);
        } else if self.held.len() >= self.max_held {
            self.overflow(out);
        }
        self.held.push((interval, self.context));
    }

    #[inline]
    fn release(&mut self, count: usize, out: &mut Batcher) {
        for (interval, context) in &self.held[..count] {
            out.intervals.push(Interval { context: out.dictionary.contexts.intern(context), ..*interval });
        }
        if count == self.held.len() {
            self.held.clear()
        } else {
            drop(self.held.drain(..count))
        }
        self.uncounted = self.uncounted.map(|first| first.saturating_sub(count));
    }

    /// Lets go of all but the latest useful interval, so that the next reading still counts as useful.
    #[cold]
    fn overflow(&mut self, out: &mut Batcher) {
        let useful = self.held.iter().rposition(|(_, context)| context.state == state::RUNNING);
        let uncounted = self.uncounted;
        self.overflowed = [0, 1].map(|slot| self.overflowed[slot] || uncounted[slot] < self.held.len());
        let kept = useful.map(|index| self.held.remove(index));
        self.release(self.held.len(), out);
        self.held.extend(kept);
        self.uncounted = uncounted.map(|first| usize::from(useful.is_some_and(|index| index < first)));
    }
}

/// Shares a reading exactly among the useful intervals of its span by length, or among all if none is useful.
#[cold]
fn prorate(span: &mut [(Interval, Context)], slot: usize, value: i64) {
    let any_useful = span.iter().any(|(_, context)| context.state == state::RUNNING);
    let weight = |(interval, context): &(Interval, Context)| {
        if any_useful && context.state != state::RUNNING { 0 } else { i128::from(interval.end_ns - interval.start_ns) }
    };
    let total: i128 = span.iter().map(weight).sum();
    let (mut covered, mut given) = (0, 0);
    for entry in span {
        covered += weight(entry);
        let due = (i128::from(value) * covered / total) as i64;
        entry.0.counters[slot] = due - std::mem::replace(&mut given, due);
        entry.1.prorated |= 1 << slot;
    }
}
