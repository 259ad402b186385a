//! What is remembered of each thread and task between records.

use std::ops::Range;

use poplake_model::{ABSENT, Batcher, CallKind, Dictionary, Name, Region, Role, Site, Thread, state};

use super::files::OpenFiles;
use super::timeline::Timeline;
use crate::meanings::slot;
use crate::parse::Record;

pub struct TaskState {
    /// Indices into the shard's threads.
    pub threads: Range<usize>,
    pub now: i64,
    pub threads_in_mpi: u32,
    pub fork_depth: u32,
    /// Counts up from 1 at forks; until the first fork, down from -1 at the first thread's parallel functions.
    pub parallel_region: i64,
    pub functions_before_region: u64,
    pub functions_before_fork: u64,
    pub shared_region: Region,
    pub files: OpenFiles,
    pub cut_call_end_ns: Option<i64>,
}

impl TaskState {
    pub fn new(threads: Range<usize>) -> Self {
        Self {
            threads,
            now: 0,
            threads_in_mpi: 0,
            fork_depth: 0,
            parallel_region: 0,
            functions_before_region: 0,
            functions_before_fork: 0,
            shared_region: Region::default(),
            files: OpenFiles::default(),
            cut_call_end_ns: None,
        }
    }

    pub fn forks(&self) -> bool {
        self.parallel_region > 0
    }

    /// Parallel functions that belong to no parallel region.
    pub fn orphan_functions(&self) -> u64 {
        if self.forks() { self.functions_before_fork } else { self.functions_before_region }
    }
}

#[derive(Clone, Copy)]
pub struct OpenCall {
    pub site: Site,
    /// The site's number.
    pub site_id: u32,
    pub start_ns: i64,
    pub sequence: i64,
    pub attributes: [i64; slot::COUNT],
}

/// Sizes, communicators and the like may stand before or after the entry that they describe.
pub struct Attributes {
    time: i64,
    values: [i64; slot::COUNT],
}

impl Attributes {
    const NONE: Self = Self { time: -1, values: [ABSENT; slot::COUNT] };

    pub fn offer(&mut self, open: Option<&mut OpenCall>, slot: u8, record: &Record) {
        let (slot, value) = (usize::from(slot), record.value as i64);
        match open {
            Some(call) if call.start_ns == record.time => return call.attributes[slot] = value,
            Some(call) if call.attributes[slot] == ABSENT => call.attributes[slot] = value,
            _ => {}
        }
        if self.time != record.time {
            *self = Self { time: record.time, ..Self::NONE };
        }
        self.values[slot] = value;
    }

    #[inline]
    pub fn take(&mut self, time: i64) -> [i64; slot::COUNT] {
        if self.time == time { std::mem::replace(self, Self::NONE).values } else { Self::NONE.values }
    }
}

pub struct ThreadState {
    pub timeline: Timeline,
    /// Index into the shard's tasks.
    pub task: usize,
    pub row: u32,
    pub role: Role,
    derives_state: bool,
    /// Its first record, not counting "not created", and its last.
    pub start_ns: Option<i64>,
    pub end_ns: i64,
    pub events: i64,
    pub entries: i64,
    pub mpi: Option<OpenCall>,
    pub has_mpi_event: bool,
    /// The other open runtime calls, in order of entry.
    pub calls: Vec<OpenCall>,
    /// The open user regions, in order of entry, each with the nest inside it.
    pub regions: Vec<(OpenCall, Region)>,
    inherited: Region,
    /// The context's region lags behind `inherited`.
    inherits_late: bool,
    pub mpi_attributes: Attributes,
    pub io_attributes: Attributes,
    pub function_depth: u32,
    pub function_entry_ns: i64,
    pub gpu_call_ns: i64,
    /// Time without a state before its last record.
    pub gap_ns: i64,
}

impl ThreadState {
    pub fn new(row: u32, task: usize, thread: &Thread, max_held: usize, derives_state: bool) -> Self {
        let mut state = Self {
            timeline: Timeline::new(row, max_held),
            task,
            row,
            role: thread.role,
            derives_state,
            start_ns: None,
            end_ns: 0,
            events: 0,
            entries: 0,
            mpi: None,
            has_mpi_event: false,
            calls: Vec::new(),
            regions: Vec::new(),
            inherited: Region::default(),
            inherits_late: false,
            mpi_attributes: Attributes::NONE,
            io_attributes: Attributes::NONE,
            function_depth: 0,
            function_entry_ns: 0,
            gpu_call_ns: 0,
            gap_ns: 0,
        };
        state.refresh_call();
        state
    }

    #[inline]
    pub fn saw_event(&mut self, time: i64) {
        self.start_ns.get_or_insert(time);
        self.end_ns = self.end_ns.max(time);
    }

    #[inline]
    pub fn saw_state(&mut self, record: &Record) {
        if record.code != state::NOT_CREATED {
            self.start_ns.get_or_insert(record.time);
        }
        self.end_ns = self.end_ns.max(if record.value == Record::OPEN_END { record.time } else { record.value as i64 });
    }

    #[inline(always)]
    pub fn advance(&mut self, time: i64, out: &mut Batcher) {
        self.timeline.advance(time, out);
        if self.inherits_late {
            self.inherits_late = false;
            self.refresh_regions(0, &mut out.dictionary);
        }
    }

    /// A resting worker is not cut: a master that calls millions of functions would multiply its rows.
    pub fn inherit(&mut self, region: Region, time: i64, out: &mut Batcher) {
        self.inherited = region;
        self.inherits_late = true;
        if self.timeline.rests_until(time) {
            self.timeline.context.region = Region::default();
        } else {
            self.advance(time, out);
        }
    }

    /// Recomputes the nests from the `first` open region inwards.
    pub fn refresh_regions(&mut self, first: usize, dictionary: &mut Dictionary) {
        let mut nest = first.checked_sub(1).map_or(self.inherited, |outer| self.regions[outer].1);
        for (call, inside) in &mut self.regions[first..] {
            nest = dictionary.enter(nest, call.site.name);
            *inside = nest;
        }
        self.timeline.context.region = nest;
    }

    /// Brings the context in line with the open calls.
    #[inline]
    pub fn refresh_call(&mut self) {
        let context = &mut self.timeline.context;
        let innermost = self.mpi.as_ref().or(self.calls.last());
        (context.call, context.call_kind) =
            innermost.map_or((Name::default(), CallKind::None), |call| (call.site.name, call.site.kind));
        if self.derives_state {
            self.derive_state();
        }
    }

    fn derive_state(&mut self) {
        let is_open = |kind| self.calls.iter().any(|call| call.site.kind == kind);
        self.timeline.context.state = match (self.role, &self.mpi) {
            (Role::Stream, _) if is_open(CallKind::Kernel) => state::RUNNING,
            (Role::Stream, _) if is_open(CallKind::Transfer) => state::MEMORY_TRANSFER,
            (Role::Host, Some(call)) if call.site.mpi_operation().is_some_and(|it| it.is_collective()) => {
                state::GROUP_COMMUNICATION
            }
            (Role::Host, mpi) if mpi.is_some() || is_open(CallKind::GpuApi) => state::OTHERS,
            (Role::Host, _) => state::RUNNING,
            _ => state::IDLE,
        };
    }
}
