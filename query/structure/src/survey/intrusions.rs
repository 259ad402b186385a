//! Time that holds up a thread and is not its work: the tracer, files and noise.

use poplake_model::{Map, MemoryBudget};

use super::catalog::Variety;

/// Intrusions of one slot happen side by side, so that the run waits only for the longest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slot {
    pub step: usize,
    pub parallel_region: i64,
    /// For noise, the bursts' site.
    pub site: u32,
}

/// One thread's part in a slot.
#[derive(Clone, Copy, Debug, Default)]
pub struct Intrusion {
    pub slot: Slot,
    pub thread: u32,
    pub time_ns: i64,
    /// It holds up a whole rank: the thread is a member of the run's team, and outside parallel regions.
    pub is_direct: bool,
    /// For noise, the burst's.
    pub variety: Variety,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Filled {
    pub longest: Intrusion,
    pub count: u32,
    pub total_ns: i64,
    pub direct_ns: i64,
    /// One bit for each thread, modulo 64.
    threads: u64,
}

impl Filled {
    /// What most threads meet at once is part of the program, not noise.
    pub fn is_common(&self, threads: usize) -> bool {
        2 * self.count as usize > threads && 2 * self.threads.count_ones() as usize > threads.min(64)
    }
}

pub struct Intrusions(Map<Slot, Filled>);

impl Intrusions {
    pub fn new(budget: &MemoryBudget) -> Self {
        Self(budget.map())
    }

    pub fn add(&mut self, intrusion: Intrusion) {
        if intrusion.time_ns == 0 {
            return;
        }
        self.fill(Filled {
            longest: intrusion,
            count: 1,
            total_ns: intrusion.time_ns,
            direct_ns: if intrusion.is_direct { intrusion.time_ns } else { 0 },
            threads: 1 << (intrusion.thread % 64),
        });
    }

    /// `own` gives an intrusion of the other the numbers that it has here.
    pub fn absorb(&mut self, other: Self, own: impl Fn(Intrusion) -> Intrusion) {
        other.0.into_values().for_each(|filled| self.fill(Filled { longest: own(filled.longest), ..filled }));
    }

    fn fill(&mut self, more: Filled) {
        self.0.allocator().keep_pace();
        let filled = self.0.entry(more.longest.slot).or_default();
        if (more.longest.time_ns, filled.longest.thread) > (filled.longest.time_ns, more.longest.thread) {
            filled.longest = more.longest;
        }
        filled.count += more.count;
        filled.total_ns += more.total_ns;
        filled.direct_ns += more.direct_ns;
        filled.threads |= more.threads;
    }

    /// Joins it to the thread's `pending` one while the slot stays the same.
    pub fn extend(&mut self, pending: &mut Intrusion, intrusion: Intrusion) {
        if pending.slot == intrusion.slot && pending.time_ns > 0 {
            pending.time_ns += intrusion.time_ns;
        } else {
            self.add(std::mem::replace(pending, intrusion));
        }
    }

    pub fn get(&self, slot: Slot) -> Option<&Filled> {
        self.0.allocator().keep_pace();
        self.0.get(&slot)
    }

    pub fn slots(&self) -> impl Iterator<Item = &Filled> {
        self.0.values()
    }
}
