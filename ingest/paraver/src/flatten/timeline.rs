//! Cuts one thread into intervals, and gives each its share of the counters.
//!
//! Whatever is about to change calls `advance` first. Empty intervals are never written, so any number of changes
//! may share an instant. A counter reading covers the time since the previous one, so intervals are held back
//! until theirs arrives.

use poplake_model::grid::share;
use poplake_model::{ABSENT, Batcher, Context, Dictionary, Interval, state};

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
    held: Vec<Interval>,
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

    #[inline(always)]
    pub fn advance(&mut self, time: i64, out: &mut Batcher) {
        if self.now < time {
            self.cut_up_to(time, out);
        }
    }

    #[inline(never)]
    fn cut_up_to(&mut self, time: i64, out: &mut Batcher) {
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
    pub fn read_counter(&mut self, slot: usize, value: i64, dictionary: &mut Dictionary) -> bool {
        let first = std::mem::replace(&mut self.uncounted[slot], self.held.len());
        match &mut self.held[first..] {
            [] => false,
            [only] if !self.overflowed[slot] => {
                only.counters[slot] = value;
                true
            }
            span => {
                self.overflowed[slot] = false;
                prorate(span, slot, value, dictionary);
                false
            }
        }
    }

    pub fn finish(&mut self, end: i64, out: &mut Batcher) {
        self.advance(end, out);
        self.release(self.held.len(), out);
        self.held = Vec::new();
    }

    #[inline(always)]
    fn cut(&mut self, until: i64, out: &mut Batcher) {
        let start = std::mem::replace(&mut self.now, until);
        let (length, mut burst_ns) = (until - start, ABSENT);
        if self.context.state != state::RUNNING {
            self.burst_ns = 0;
            self.gap_ns += if self.state_end == NEVER { length } else { 0 };
        } else {
            if self.burst_ns > 0
                && let Some(previous) = self.held.last_mut()
            {
                (previous.burst_ns, burst_ns) = (0, self.burst_ns + length);
            }
            self.burst_ns += length;
            self.ever_runs = true;
        }
        let (context, parallel_region) = (out.dictionary.contexts.intern(&self.context), self.parallel_region);
        let interval = Interval { parallel_region, burst_ns, ..Interval::new(self.row, context, start, until) };
        // With readings at every record, one interval is held at a time.
        if let ([previous], [1, 1]) = (self.held.as_mut_slice(), self.uncounted) {
            out.intervals.push(*previous);
            (*previous, self.uncounted) = (interval, [0; 2]);
            return;
        }
        let counted = self.uncounted[0].min(self.uncounted[1]);
        if counted > 0 {
            self.release(counted, out);
        } else if self.held.len() >= self.max_held {
            self.overflow(out);
        }
        self.held.push(interval);
    }

    #[inline(never)]
    fn release(&mut self, count: usize, out: &mut Batcher) {
        out.intervals.extend(self.held.drain(..count));
        self.uncounted = self.uncounted.map(|first| first.saturating_sub(count));
    }

    /// Lets go of all but the latest useful interval, so that the next reading still counts as useful.
    #[cold]
    fn overflow(&mut self, out: &mut Batcher) {
        let useful = self.held.iter().rposition(|interval| is_useful(interval, &out.dictionary));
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
fn prorate(span: &mut [Interval], slot: usize, value: i64, dictionary: &mut Dictionary) {
    let any_useful = span.iter().any(|interval| is_useful(interval, dictionary));
    let weight = |interval: &Interval, dictionary: &Dictionary| {
        if any_useful && !is_useful(interval, dictionary) { 0 } else { interval.end_ns - interval.start_ns }
    };
    let total = span.iter().map(|interval| weight(interval, dictionary)).sum();
    let mut covered = 0;
    for interval in span {
        let piece = (covered, covered + weight(interval, dictionary));
        (interval.counters[slot], covered) = (share(value, (0, total), piece), piece.1);
        let context = dictionary.contexts[interval.context];
        interval.context = dictionary.contexts.intern(&Context { prorated: context.prorated | 1 << slot, ..context });
    }
}

fn is_useful(interval: &Interval, dictionary: &Dictionary) -> bool {
    dictionary.contexts[interval.context].state == state::RUNNING
}
