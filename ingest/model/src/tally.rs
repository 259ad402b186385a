//! The sums of `sql/rollup/sums.sql` for a whole run, taken while its rows are still in cache.
//!
//! They only spare the first roll-up a scan of the lake. The SQL defines them, and computes them wherever they are
//! missing or do not fit.

use rustc_hash::FxHashMap;

use crate::cpu::prefetch;
use crate::grid::{Grid, share};
use crate::{ABSENT, Call, Dictionary, Interval, Message, Role, Thread};

/// A run with more threads has hardly fewer sums than intervals, so none are kept, here or in the SQL.
pub const MAX_SUMMED_THREADS: usize = 1 << 15;
/// What all workers together may hold. Past it the SQL, which can spill, does the work.
const MAX_SUMS: usize = 1 << 20;
/// The part of a memory limit that allows one more.
const BYTES_PER_SUM: usize = 600;
/// Each has its region path spelled out in the end.
const MAX_CONTEXTS: usize = 1 << 14;
const SLOTS_PER_THREAD: usize = 256;
const MAX_SLOTS: usize = 1 << 16;

/// A run's tallies, each with the dictionary that its numbers refer to.
#[derive(Debug)]
pub struct Tallies {
    pub grid: Grid,
    /// The (task, thread) pair of each thread's row.
    pub threads: Vec<(u32, u32)>,
    pub parts: Vec<(Tally, Dictionary)>,
}

/// What to sum by, guessed before the first record.
pub struct TallyPlan {
    grid: Grid,
    threads: Vec<(u32, u32)>,
    /// Per thread of the first application, the bins in one piece.
    steps: Vec<u16>,
    bins_per_ns: f64,
    max_sums: usize,
    slots: usize,
    slots_per_thread: usize,
}

impl TallyPlan {
    pub fn new(threads: &[Thread], duration_ns: i64, workers: usize, memory_limit: Option<usize>) -> Self {
        let pair = |thread: &Thread| (thread.task, thread.thread);
        let threads = &threads[..threads.partition_point(|thread| thread.app == 1)];
        let shown = threads.iter().filter(|thread| matches!(thread.role, Role::Host | Role::Stream));
        let grid = Grid::for_report(0, duration_ns, &shown.map(pair).collect::<Vec<_>>());
        let own_threads = threads.len().div_ceil(workers).max(1);
        let slots = (SLOTS_PER_THREAD * own_threads).min(MAX_SLOTS).next_power_of_two();
        Self {
            steps: threads.iter().map(|thread| grid.step(pair(thread)) as u16).collect(),
            threads: threads.iter().map(pair).collect(),
            bins_per_ns: (grid.edges.len() - 1) as f64 / duration_ns as f64,
            max_sums: memory_limit.map_or(MAX_SUMS, |bytes| MAX_SUMS.min(bytes / BYTES_PER_SUM)) / workers,
            slots,
            slots_per_thread: (slots / own_threads).max(1),
            grid,
        }
    }

    /// `None` if a worker gave up.
    pub fn gather(&self, parts: Vec<(Tally, Dictionary)>) -> Option<Tallies> {
        let is_whole = parts.iter().all(|(tally, _)| !tally.gave_up);
        is_whole.then(|| Tallies { grid: self.grid.clone(), threads: self.threads.clone(), parts })
    }

    /// The bin of a time inside the grid.
    #[inline]
    fn bin(&self, time: i64) -> usize {
        let edges = &self.grid.edges;
        let guess = ((time as f64 * self.bins_per_ns) as u32 as usize).min(edges.len() - 2);
        if edges[guess] <= time && time < edges[guess + 1] {
            guess
        } else {
            edges.partition_point(|edge| *edge <= time) - 1
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Activity {
    pub thread: u32,
    pub context: u32,
    pub bin: u16,
    pub in_parallel: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Lengths {
    pub count: i64,
    pub total_ns: i64,
    pub max_ns: i64,
}

impl Lengths {
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.total_ns = self.total_ns.wrapping_add(other.total_ns);
        self.max_ns = self.max_ns.max(other.max_ns);
    }

    fn of(ns: i64) -> Self {
        Self { count: 1, total_ns: ns, max_ns: ns }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sums {
    pub ns: i64,
    counters: [i64; 2],
    is_counted: [bool; 2],
}

impl Sums {
    /// Instructions or cycles, unless no row had any.
    pub fn counter(&self, counter: usize) -> Option<i64> {
        self.is_counted[counter].then_some(self.counters[counter])
    }

    #[inline(always)]
    fn add(&mut self, ns: i64, counters: [i64; 2]) {
        self.ns += ns;
        for (counter, count) in counters.into_iter().enumerate() {
            self.counters[counter] = self.counters[counter].wrapping_add(if count == ABSENT { 0 } else { count });
            self.is_counted[counter] |= count != ABSENT;
        }
    }
}

/// The sums of a recent activity, which its next rows reach without a search.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Slot {
    activity: Activity,
    span: (i64, i64),
    sums: Sums,
    is_useful: bool,
}

/// One worker's sums over the first application.
#[derive(Debug, Default)]
pub struct Tally {
    pub activity: FxHashMap<Activity, Sums>,
    slots: Vec<Slot>,
    /// By site.
    pub calls: Vec<Lengths>,
    /// By the binary logarithm of their length.
    pub bursts: Vec<Lengths>,
    /// Messages and bytes, by sending and receiving task.
    pub traffic: FxHashMap<(u32, u32), (i64, f64)>,
    gave_up: bool,
}

impl Tally {
    pub(crate) fn add(&mut self, plan: &TallyPlan, rows: (&[Interval], &[Call], &[Message]), dictionary: &Dictionary) {
        let (intervals, calls, messages) = rows;
        self.gave_up |= plan.threads.len() > MAX_SUMMED_THREADS;
        if self.gave_up {
            return;
        }
        let is_inside = self.add_intervals(plan, intervals, dictionary).is_some();
        self.calls.resize(dictionary.sites.values().len(), Lengths::default());
        for call in calls.iter().filter(|call| (call.thread as usize) < plan.threads.len()) {
            self.calls[call.site as usize].add(Lengths::of(call.end_ns - call.start_ns));
        }
        for message in messages {
            let ends = plan.threads.get(message.sender as usize).zip(plan.threads.get(message.receiver as usize));
            if let Some((sender, receiver)) = ends.filter(|(from, to)| from.0 != to.0 || from.1 == to.1) {
                let (count, bytes) = self.traffic.entry((sender.0, receiver.0)).or_default();
                (*count, *bytes) = (*count + 1, *bytes + message.bytes.max(0) as f64);
            }
        }
        let is_too_large = self.activity.len() + self.traffic.len() > plan.max_sums;
        if !is_inside || is_too_large || dictionary.contexts.values().len() > MAX_CONTEXTS {
            self.give_up();
        }
    }

    pub(crate) fn give_up(&mut self) {
        *self = Self { gave_up: true, ..Self::default() };
    }

    /// `None` if one lies outside the grid.
    fn add_intervals(&mut self, plan: &TallyPlan, intervals: &[Interval], dictionary: &Dictionary) -> Option<()> {
        let (mut slots, mut bursts) = (std::mem::take(&mut self.slots), std::mem::take(&mut self.bursts));
        slots.resize(plan.slots, Slot::default());
        bursts.resize(u64::BITS as usize, Lengths::default());
        let slot_of = |row: &Interval| {
            let variant =
                row.context as usize + if row.parallel_region == ABSENT { 0 } else { plan.slots_per_thread / 2 };
            (row.thread as usize * plan.slots_per_thread + variant) & (plan.slots - 1)
        };
        if plan.slots_per_thread < SLOTS_PER_THREAD {
            intervals.iter().for_each(|row| prefetch(&slots, slot_of(row)));
        }
        for row in intervals.iter().filter(|row| (row.thread as usize) < plan.threads.len()) {
            let (thread, context, in_parallel) = (row.thread, row.context, row.parallel_region != ABSENT);
            let slot = &mut slots[slot_of(row)];
            let key = slot.activity;
            let is_same = (key.thread == thread) & (key.context == context) & (key.in_parallel == in_parallel);
            if is_same & (slot.span.0 <= row.start_ns) & (row.end_ns <= slot.span.1) {
                slot.sums.add(row.end_ns - row.start_ns, row.counters);
            } else {
                slot.is_useful = dictionary.contexts[context].is(crate::Activity::Useful);
                self.move_slot(slot, plan, row)?;
            }
            let burst_ns = if row.burst_ns == ABSENT { row.end_ns - row.start_ns } else { row.burst_ns };
            if slot.is_useful && burst_ns > 0 {
                let bursts = &mut bursts[burst_ns.ilog2() as usize];
                (bursts.count, bursts.total_ns) = (bursts.count + 1, bursts.total_ns + burst_ns);
            }
        }
        (self.slots, self.bursts) = (slots, bursts);
        Some(())
    }

    /// Adds a row piece by piece, and leaves the slot at the last.
    #[inline(never)]
    fn move_slot(&mut self, slot: &mut Slot, plan: &TallyPlan, row: &Interval) -> Option<()> {
        let (edges, whole @ (start, end)) = (&plan.grid.edges, (row.start_ns, row.end_ns));
        if start < 0 || start >= end || end > *edges.last()? {
            return None;
        }
        let step = usize::from(plan.steps[row.thread as usize]);
        // A step is a power of two.
        for bin in (plan.bin(start) & !(step - 1)..).step_by(step).take_while(|bin| edges[*bin] < end) {
            self.empty(slot);
            let in_parallel = row.parallel_region != ABSENT;
            slot.activity = Activity { thread: row.thread, context: row.context, bin: bin as u16, in_parallel };
            slot.span = (edges[bin], edges[bin + step]);
            let piece = (start.max(slot.span.0), end.min(slot.span.1));
            let part = |count| if count == ABSENT || piece == whole { count } else { share(count, whole, piece) };
            slot.sums.add(piece.1 - piece.0, row.counters.map(part));
        }
        Some(())
    }

    fn empty(&mut self, slot: &mut Slot) {
        let sums = std::mem::take(&mut slot.sums);
        if sums.ns > 0 {
            let counters = [0, 1].map(|counter| sums.counter(counter).unwrap_or(ABSENT));
            self.activity.entry(slot.activity).or_default().add(sums.ns, counters);
        }
    }

    pub(crate) fn finish(&mut self) {
        std::mem::take(&mut self.slots).iter_mut().for_each(|slot| self.empty(slot));
    }
}
