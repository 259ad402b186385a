//! What the pass yields.

use std::collections::BTreeMap;
use std::ops::Range;

use poplake_model::{Array, Interner, MemoryBudget};
use poplake_results::structure::Work;
use rustc_hash::FxHashMap;

use super::catalog::Catalog;
use super::devices::Devices;
use super::intrusions::{Intrusion, Intrusions};
use super::outside::Outside;
use super::per_iteration::PerIteration;
use super::pictures::Pictures;
use super::plan::Plan;
use super::standstill::Standstill;
use super::team::{Kind, Team};
use crate::callers::{Callers, Lines};
use crate::names::{Name, Purpose};
use crate::span::Span;
use crate::trace::{Doing, Wait};

/// One thread's totals in the window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub by_doing_ns: [i64; Doing::COUNT],
    pub work: Work,
    /// Useful time outside parallel regions, and the noise in it.
    pub serial_ns: i64,
    pub serial_noise_ns: i64,
}

impl Totals {
    pub fn time_ns(&self, doing: Doing) -> i64 {
        self.by_doing_ns[doing as usize]
    }
}

/// The time of a task's first thread around the parallel regions of one function.
#[derive(Clone, Copy, Debug, Default)]
pub struct Around {
    pub serial_before_ns: i64,
    /// In the regions or in the threading runtime, but not in MPI.
    pub inside_ns: i64,
}

/// The threads of one task.
pub struct TaskSums {
    pub team: Team,
    /// The team's sums once the pass is over. Like `around`, by index into [`Survey::functions`].
    pub kinds: BTreeMap<u32, Kind>,
    pub around: BTreeMap<u32, Around>,
}

/// Time by what a thread does, in which call, and from where.
#[derive(Default)]
pub struct CallTimes {
    calls: Interner<(Doing, Name, Lines)>,
    totals_ns: Vec<i64>,
}

impl CallTimes {
    #[inline(always)]
    pub fn add(&mut self, call @ (_, name, lines): (Doing, Name, Lines), time_ns: i64) {
        let index = self.calls.intern_hinted(&call, name.number() ^ lines.number() << 16) as usize;
        match self.totals_ns.get_mut(index) {
            Some(total_ns) => *total_ns += time_ns,
            None => self.totals_ns.push(time_ns),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&(Doing, Name, Lines), &i64)> + Clone {
        self.calls.values().iter().zip(&self.totals_ns)
    }
}

pub struct Survey<'a> {
    pub threads: Range<u32>,
    /// Of each of those.
    pub totals: Vec<Totals>,
    pub team: Team,
    /// The team's sums once the pass is over.
    pub kinds: BTreeMap<u32, Kind>,
    pub tasks: BTreeMap<u32, TaskSums>,
    pub functions: Interner<(Name, Lines)>,
    pub catalog: Catalog,
    pub callers: Callers,
    pub tracer: Intrusions,
    pub io: Intrusions,
    pub noise: Intrusions,
    /// What `noise` sums, each with the time of its burst's middle.
    pub long_bursts: Array<(Intrusion, i64)>,
    /// The members' time in each call.
    pub calls_ns: CallTimes,
    /// Their waits in each call on the ideal network.
    pub ideal_waits_ns: FxHashMap<Name, i64>,
    /// Only for a run without a replay.
    pub standstill: Option<Standstill>,
    pub outside: Outside,
    pub per_iteration: PerIteration<'a>,
    pub devices: Devices,
    pub pictures: Pictures,
    budget: &'a MemoryBudget,
}

impl<'a> Survey<'a> {
    pub fn new(plan: &Plan<'a>, threads: Range<u32>, catalog: Catalog, devices: Devices) -> Self {
        let (extent, budget) = (plan.subject.extent, &plan.subject.budget);
        let outside = plan.edges.filter(|_| plan.is_loop()).map(|edges| {
            Outside::new(
                Span::new(extent.start_ns, plan.window.start_ns),
                Span::new(edges.remnant_end_ns, extent.end_ns),
            )
        });
        Self {
            totals: Vec::new(),
            team: Team::new(budget),
            kinds: BTreeMap::new(),
            tasks: BTreeMap::new(),
            functions: Interner::default(),
            catalog,
            callers: Callers::default(),
            tracer: Intrusions::new(budget),
            io: Intrusions::new(budget),
            noise: Intrusions::new(budget),
            long_bursts: budget.array(),
            calls_ns: CallTimes::default(),
            ideal_waits_ns: FxHashMap::default(),
            standstill: (!plan.subject.is_replayed).then(|| Standstill::new(plan.window)),
            outside: outside.unwrap_or_default(),
            per_iteration: PerIteration::new(plan.edges.map_or(&[], |edges| &edges.times_ns), budget),
            devices,
            pictures: Pictures::new(plan.subject.threads.len(), threads.clone(), plan.window.length_ns()),
            threads,
            budget,
        }
    }

    pub fn task(&mut self, task: u32) -> &mut TaskSums {
        let blank = || TaskSums { team: Team::new(self.budget), kinds: BTreeMap::new(), around: BTreeMap::new() };
        self.tasks.entry(task).or_insert_with(blank)
    }

    pub fn close_tasks(&mut self) {
        for task in self.tasks.values_mut() {
            task.kinds = task.team.take_kinds();
        }
    }

    pub fn add_wait(&mut self, wait: &Wait, window: Span) {
        if wait.ideal_ns <= 0 || wait.call.purpose == Purpose::Lifecycle {
            return;
        }
        let inside = match wait.span.length_ns() {
            0 => f64::from(wait.span.distance_ns(window) == 0),
            length_ns => wait.span.overlap_ns(window) as f64 / length_ns as f64,
        };
        *self.ideal_waits_ns.entry(wait.call.name).or_default() += (wait.ideal_ns as f64 * inside) as i64;
    }
}
