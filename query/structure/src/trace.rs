//! What the analysis reads of a run.

use std::ops::Range;

use poplake_model::{ABSENT, Activity, CallKind, Facts, MemoryBudget, Role};

use crate::names::{Callee, Name, Names, Purpose};
use crate::span::Span;

/// The stored tables of one run. A row's `thread` is an index into [`Subject::threads`].
///
/// A scan gives each thread's rows in order, and the callers of a call before that call. It may give rows that were
/// not asked for.
pub trait Trace: Send + Sized {
    type Error: Send;

    fn scan_calls(&mut self, threads: &[u32], visit: &mut dyn FnMut(Rows<Call>)) -> Result<(), Self::Error>;

    fn scan_intervals(&mut self, span: Span, visit: &mut dyn FnMut(Rows<Interval>)) -> Result<(), Self::Error> {
        self.follow_intervals(span, &mut |rows, _| {
            visit(rows);
            true
        })
    }

    /// The same, each time with the texts so far. It may stop once `visit` returns false.
    fn follow_intervals(
        &mut self,
        span: Span,
        visit: &mut dyn FnMut(Rows<Interval>, &Names) -> bool,
    ) -> Result<(), Self::Error>;

    /// The waits of the replay on the ideal network.
    fn scan_waits(&mut self, span: Span, visit: &mut dyn FnMut(&[Wait])) -> Result<(), Self::Error>;

    /// The texts of all rows so far.
    fn names(&self) -> &Names;

    fn names_mut(&mut self) -> &mut Names;

    /// Traces whose intervals can be scanned side by side, if that pays. Each has a range of the threads, which it
    /// numbers from 0. The ranges are in order, and no task is in two.
    fn parts(&self, span: Span) -> Vec<(Range<u32>, Self)>;
}

pub enum Rows<'a, Row> {
    Callers(&'a [Caller]),
    Main(&'a [Row]),
}

/// What is known of a run before its tables are read.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    /// The host threads and streams of the first application, by task and thread.
    pub threads: Vec<Thread>,
    /// What the run's metrics cover.
    pub extent: Span,
    /// What useful time is averaged over.
    pub units: u32,
    pub uses_mpi: bool,
    pub has_parallel_functions: bool,
    pub is_replayed: bool,
    /// Examine this stretch in place of the main loop.
    pub window: Option<Span>,
    pub marker: Option<Marker>,
    /// For what grows with the number of iterations, steps or noisy bursts.
    pub budget: MemoryBudget,
}

impl Subject {
    /// The whole of a run.
    pub fn new(facts: &Facts, all_threads: &[poplake_model::Thread]) -> Self {
        let mut threads: Vec<Thread> = all_threads.iter().filter_map(Thread::examined).collect();
        threads.sort_by_key(|thread| (thread.task, thread.thread));
        let units = match (facts.devices, facts.uses("MPI")) {
            (0, _) => threads.iter().filter(|thread| thread.ever_runs).count() as u32,
            (devices, true) => facts.host_threads + devices,
            (_, false) => facts.processes(),
        };
        Self {
            threads,
            extent: Span::new(0, facts.duration_ns),
            units,
            uses_mpi: facts.uses("MPI"),
            has_parallel_functions: facts.has_parallel_functions,
            is_replayed: facts.no_replay.is_none(),
            window: None,
            marker: None,
            budget: MemoryBudget::default(),
        }
    }

    /// The index of a thread of the first application.
    pub fn index_of(&self, task: u32, thread: u32) -> Option<u32> {
        self.threads.binary_search_by_key(&(task, thread), |own| (own.task, own.thread)).ok().map(|index| index as u32)
    }

    /// The first host thread of each task.
    pub fn first_threads(&self) -> Vec<u32> {
        let mut hosts: Vec<(u32, &Thread)> = (0..).zip(&self.threads).filter(|(_, thread)| thread.is_host()).collect();
        hosts.dedup_by_key(|(_, thread)| thread.task);
        hosts.into_iter().map(|(index, _)| index).collect()
    }

    pub fn streams(&self) -> Vec<u32> {
        (0..).zip(&self.threads).filter(|(_, thread)| !thread.is_host()).map(|(index, _)| index).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Thread {
    /// From 1.
    pub app: u32,
    /// From 1.
    pub task: u32,
    /// Inside its task, from 1.
    pub thread: u32,
    /// For a stream, its device.
    pub device: Option<String>,
    pub ever_runs: bool,
    /// Its task marks the start of parallel regions, so their numbers are positive.
    pub forks: bool,
}

impl Thread {
    fn examined(row: &poplake_model::Thread) -> Option<Self> {
        (row.app == 1 && matches!(row.role, Role::Host | Role::Stream)).then(|| Self::new(row))
    }

    pub fn new(row: &poplake_model::Thread) -> Self {
        let device = (row.role == Role::Stream).then(|| row.device.clone().unwrap_or_default());
        Self { app: row.app, task: row.task, thread: row.thread, device, ever_runs: row.ever_runs, forks: row.forks }
    }

    pub fn is_host(&self) -> bool {
        self.device.is_none()
    }
}

/// What the user says comes once in each iteration.
#[derive(Clone, Debug)]
pub enum Marker {
    /// A call, region, kernel or source line.
    Named(String),
    /// An event, with the times at which it begins an iteration, and that of its last reset to 0.
    Event { name: String, times_ns: Vec<i64>, reset_ns: Option<i64> },
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub thread: u32,
    pub span: Span,
    pub callee: Callee,
    pub kind: CallKind,
    /// It is the execution of an OpenMP task.
    pub is_task: bool,
}

/// A source line that leads to the MPI call, or that holds the parallel function, which a thread enters at that time.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    pub thread: u32,
    pub time_ns: i64,
    /// 0 for the line of the call itself; less than [`CALLER_LEVELS`].
    pub level: u8,
    pub line: Name,
}

pub const CALLER_LEVELS: usize = 6;

#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub thread: u32,
    pub span: Span,
    pub doing: Doing,
    pub call: Callee,
    pub region: Name,
    /// As in the table `intervals`, with 0 for NULL.
    pub parallel_region: i64,
    pub instructions: Count,
    pub cycles: Count,
    /// It is useful, and the next interval is part of the same burst.
    pub burst_goes_on: bool,
}

/// A counter's value, or [`ABSENT`]. It is half the size of an `Option`, which fits an interval into a cache line.
#[derive(Clone, Copy, Debug)]
pub struct Count(pub i64);

impl Count {
    #[inline]
    pub fn get(self) -> Option<i64> {
        (self.0 != ABSENT).then_some(self.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub span: Span,
    pub call: Callee,
    pub ideal_ns: i64,
}

/// What a thread does, in the classes that causes are told apart by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Doing {
    Useful,
    Untraced,
    Tracer,
    Io,
    Mpi,
    /// Forks, joins, barriers, scheduling and locks.
    Threading,
    /// In any other runtime, such as that of a GPU.
    Runtime,
    Idle,
}

impl Doing {
    pub const COUNT: usize = Self::Idle as usize + 1;

    #[inline]
    pub fn of(activity: Option<Activity>, kind: CallKind, call: Callee, flushing: bool, in_posix_io: bool) -> Self {
        match (activity, kind) {
            (Some(Activity::Useful), _) => Self::Useful,
            (Some(Activity::Untraced), _) => Self::Untraced,
            (Some(Activity::Profiling | Activity::OnlineAnalysis), _) | (_, CallKind::Flush) => Self::Tracer,
            _ if flushing || call.purpose == Purpose::TracerStart => Self::Tracer,
            _ if call.purpose == Purpose::Lifecycle => Self::Idle,
            (_, CallKind::Mpi) => Self::Mpi,
            (Some(Activity::Io), _) | (_, CallKind::MpiIo | CallKind::PosixIo) => Self::Io,
            _ if in_posix_io => Self::Io,
            (_, CallKind::Openmp | CallKind::Pthread | CallKind::Ompss) => Self::Threading,
            (_, CallKind::GpuApi | CallKind::Runtime | CallKind::Transfer) => Self::Runtime,
            (Some(Activity::ForkJoin | Activity::Synchronization), _) => Self::Threading,
            _ => Self::Idle,
        }
    }
}
