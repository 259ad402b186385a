//! Cuts one thread into intervals, and gives each its share of the counters.
//!
//! Whatever is about to change calls `advance` first. Empty intervals are never written, so any number of changes
//! may share an instant. A counter reading covers the time since the previous one, so intervals are held back
//! until theirs arrives.

use poplake_model::cpu::prefetch;
use poplake_model::grid::share;
use poplake_model::{ABSENT, Activity, Batcher, Context, Dictionary, Interval, Renumbering};

/// The end of the time that has no state.
const NEVER: i64 = i64::MAX;
/// A batch outgrows the cache, so its next places are asked for early.
const ROWS_AHEAD: usize = 8;

/// The counters that intervals hold, in the order of [`Interval::counters`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Counter {
    Instructions,
    Cycles,
}

pub struct Timeline {
    thread: u32,
    /// Where the interval in progress began.
    now_ns: i64,
    pub context: Context,
    pub parallel_region: i64,
    /// What the thread does where no state covers it.
    pub ground: Activity,
    state_end_ns: i64,
    /// The overlapped (state, end) pairs that will resume, innermost last.
    outer_states: Vec<(u32, i64)>,
    held: Vec<Interval>,
    /// Bounds the memory of a thread that goes on without readings. 0 if none can come.
    max_held: usize,
    /// Per counter, the first held interval that its next reading covers.
    uncounted: [usize; 2],
    /// Per counter, whether the next reading also covers intervals that could not be held.
    overflowed: [bool; 2],
    /// The length so far of the useful burst in progress.
    burst_ns: i64,
    pub ever_runs: bool,
    pub stateless_ns: i64,
    pub untraced_ns: i64,
    pub unknown_state_ns: i64,
}

impl Timeline {
    pub fn new(thread: u32, max_held: usize) -> Self {
        Self {
            thread,
            now_ns: 0,
            context: Context::default(),
            parallel_region: ABSENT,
            ground: Activity::Idle,
            state_end_ns: NEVER,
            outer_states: Vec::new(),
            held: Vec::new(),
            max_held,
            uncounted: [0; 2],
            overflowed: [false; 2],
            burst_ns: 0,
            ever_runs: false,
            stateless_ns: 0,
            untraced_ns: 0,
            unknown_state_ns: 0,
        }
    }

    #[inline(always)]
    pub fn advance(&mut self, time_ns: i64, out: &mut Batcher) {
        if self.now_ns < time_ns {
            self.cut_up_to(time_ns, out);
        }
    }

    /// Begins a state now. Returns whether it overlaps another, which resumes after it.
    #[inline]
    pub fn begin_state(&mut self, state: u32, end_ns: i64) -> bool {
        let overlaps = self.state_end_ns != NEVER;
        if overlaps && self.state_end_ns > end_ns {
            self.outer_states.push((self.context.state, self.state_end_ns));
        }
        self.context.state = state;
        self.state_end_ns = end_ns;
        overlaps
    }

    #[inline]
    pub fn set_ground(&mut self, activity: Activity) {
        self.ground = activity;
        if self.state_end_ns == NEVER {
            self.context.state = activity.id();
        }
    }

    /// Whether the thread does nothing from now to `time_ns`.
    pub fn rests_until(&self, time_ns: i64) -> bool {
        let rests = self.context.is(Activity::Idle) || self.context.is(Activity::NotCreated);
        rests && self.state_end_ns >= time_ns
    }

    pub fn end_burst(&mut self) {
        self.burst_ns = 0;
    }

    /// Takes a reading made now. Returns whether one interval holds it as it was recorded.
    #[inline]
    pub fn read_counter(&mut self, counter: Counter, count: i64, dictionary: &mut Dictionary) -> bool {
        let slot = counter as usize;
        let first = std::mem::replace(&mut self.uncounted[slot], self.held.len());
        match &mut self.held[first..] {
            [] => false,
            [only] if !self.overflowed[slot] => {
                only.counters[slot] = count;
                true
            }
            span => {
                self.overflowed[slot] = false;
                prorate(span, slot, count, dictionary);
                false
            }
        }
    }

    /// Lets the next readings cover only the time from now on.
    pub fn restart_counters(&mut self) {
        self.uncounted = [self.held.len(); 2];
        self.overflowed = [false; 2];
    }

    pub fn renumber(&mut self, renumbering: &mut Renumbering) {
        renumbering.parts_of(&mut self.context);
        self.held.iter_mut().for_each(|interval| renumbering.context(&mut interval.context));
    }

    /// Writes the intervals that are held back.
    pub fn finish(&mut self, end_ns: i64, out: &mut Batcher) {
        self.advance(end_ns, out);
        self.release(self.held.len(), out);
        self.held = Vec::new();
    }

    #[inline(never)]
    fn cut_up_to(&mut self, time_ns: i64, out: &mut Batcher) {
        while self.now_ns < time_ns {
            let end_ns = time_ns.min(self.state_end_ns);
            let interval = self.cut(end_ns, &mut out.dictionary);
            self.hold(interval, out);
            while self.state_end_ns <= end_ns {
                (self.context.state, self.state_end_ns) = self.outer_states.pop().unwrap_or((self.ground.id(), NEVER));
            }
        }
    }

    #[inline(always)]
    fn cut(&mut self, end_ns: i64, dictionary: &mut Dictionary) -> Interval {
        let start_ns = std::mem::replace(&mut self.now_ns, end_ns);
        let length_ns = end_ns - start_ns;
        let burst_ns = if self.context.is(Activity::Useful) {
            self.extend_burst(length_ns)
        } else {
            self.end_burst();
            self.count_doubtful_time(length_ns);
            ABSENT
        };
        let context = dictionary.contexts.intern_hinted(&self.context, self.context.hint());
        let plain = Interval::new(self.thread, context, start_ns, end_ns);
        Interval { parallel_region: self.parallel_region, burst_ns, ..plain }
    }

    #[inline(always)]
    fn count_doubtful_time(&mut self, length_ns: i64) {
        if self.state_end_ns == NEVER {
            self.stateless_ns += length_ns;
        }
        match Activity::from_id(self.context.state) {
            Some(Activity::Untraced) => self.untraced_ns += length_ns,
            None => self.unknown_state_ns += length_ns,
            Some(_) => {}
        }
    }

    /// Returns [`Interval::burst_ns`] for the new piece, which takes the burst's length over from the one before.
    #[inline(always)]
    fn extend_burst(&mut self, length_ns: i64) -> i64 {
        let continues = self.burst_ns > 0;
        self.burst_ns += length_ns;
        self.ever_runs = true;
        match self.held.last_mut() {
            Some(previous) if continues => {
                previous.burst_ns = 0;
                self.burst_ns
            }
            _ => ABSENT,
        }
    }

    #[inline(always)]
    fn hold(&mut self, interval: Interval, out: &mut Batcher) {
        // With readings at every record, one interval is held at a time.
        if let [previous] = self.held.as_mut_slice()
            && (self.uncounted == [1, 1] || self.max_held == 0)
        {
            prefetch(&out.intervals, out.intervals.len() + ROWS_AHEAD);
            out.intervals.extend_from_slice(std::slice::from_ref(previous));
            *previous = interval;
            self.uncounted = [0; 2];
            return;
        }
        let counted = self.uncounted[0].min(self.uncounted[1]);
        if counted > 0 {
            self.release(counted, out);
        } else if self.held.len() >= self.max_held.max(1) {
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
fn prorate(span: &mut [Interval], slot: usize, count: i64, dictionary: &mut Dictionary) {
    let any_useful = span.iter().any(|interval| is_useful(interval, dictionary));
    let weight = |interval: &Interval, dictionary: &Dictionary| {
        if any_useful && !is_useful(interval, dictionary) { 0 } else { interval.end_ns - interval.start_ns }
    };
    let total = span.iter().map(|interval| weight(interval, dictionary)).sum();
    let mut before = 0;
    for interval in span {
        let after = before + weight(interval, dictionary);
        interval.counters[slot] = share(count, (0, total), (before, after));
        before = after;
        let context = dictionary.contexts[interval.context];
        interval.context = dictionary.contexts.intern(&Context { prorated: context.prorated | 1 << slot, ..context });
    }
}

fn is_useful(interval: &Interval, dictionary: &Dictionary) -> bool {
    dictionary.contexts[interval.context].is(Activity::Useful)
}
