//! What is remembered of a thread between its changes: its timeline, and its stacks of calls and regions.

use poplake_model::{Batcher, CallKind, Dictionary, Region, Renumbering, Role};

use crate::call::OpenCall;
use crate::timeline::Timeline;

pub struct ThreadState {
    pub timeline: Timeline,
    /// Index into the flattener's tasks.
    pub task: usize,
    pub role: Role,
    pub seat: Seat,
    /// How many events and entries it has had, which numbers them.
    pub events: i64,
    pub entries: i64,
    pub mpi: Option<OpenCall>,
    /// The other open runtime calls, in order of entry.
    pub calls: Vec<OpenCall>,
    /// In order of entry.
    pub regions: Vec<OpenRegion>,
    /// The regions of the task's first thread, which enclose this thread's own.
    inherited: Region,
    /// The context's region lags behind `inherited`.
    inherits_late: bool,
    /// How many parallel functions are open, and when the outermost began.
    pub function_depth: u32,
    pub function_entry_ns: i64,
    pub gpu_call_ns: i64,
}

/// A thread's place in its task.
#[derive(Clone, Copy, PartialEq)]
pub enum Seat {
    Alone,
    First,
    Worker,
}

pub struct OpenRegion {
    pub call: OpenCall,
    /// The nest that ends with this region.
    inside: Region,
}

impl ThreadState {
    pub fn new(timeline: Timeline, task: usize, role: Role, seat: Seat) -> Self {
        Self {
            timeline,
            task,
            role,
            seat,
            events: 0,
            entries: 0,
            mpi: None,
            // Most threads never hold more, and there may be a million.
            calls: Vec::with_capacity(1),
            regions: Vec::new(),
            inherited: Region::default(),
            inherits_late: false,
            function_depth: 0,
            function_entry_ns: 0,
            gpu_call_ns: 0,
        }
    }

    #[inline(always)]
    pub fn advance(&mut self, time_ns: i64, out: &mut Batcher) {
        self.timeline.advance(time_ns, out);
        if self.inherits_late {
            self.inherits_late = false;
            self.refresh_regions(0, &mut out.dictionary);
        }
    }

    /// A resting worker is not cut: a first thread that calls millions of functions would multiply its rows.
    pub fn inherit(&mut self, region: Region, time_ns: i64, out: &mut Batcher) {
        self.inherited = region;
        self.inherits_late = true;
        if self.timeline.rests_until(time_ns) {
            self.timeline.context.region = Region::default();
        } else {
            self.advance(time_ns, out);
        }
    }

    pub fn push_region(&mut self, call: OpenCall, dictionary: &mut Dictionary) {
        self.regions.push(OpenRegion { call, inside: Region::default() });
        self.refresh_regions(self.regions.len() - 1, dictionary);
    }

    pub fn remove_region(&mut self, position: usize, dictionary: &mut Dictionary) -> OpenCall {
        let removed = self.regions.remove(position);
        self.refresh_regions(position, dictionary);
        removed.call
    }

    /// Shows the innermost runtime call in the context. An MPI call wins over any other.
    #[inline]
    pub fn refresh_call(&mut self) {
        let innermost = self.mpi.as_ref().or(self.calls.last());
        let context = &mut self.timeline.context;
        (context.call, context.call_kind) = innermost.map(|call| (call.site.name, call.site.kind)).unwrap_or_default();
    }

    /// As `refresh_call`, after a call of this kind has begun or ended.
    pub fn refresh_call_of(&mut self, kind: CallKind) {
        let is_open = || self.calls.iter().rev().any(|call| call.site.kind == kind);
        match kind {
            CallKind::PosixIo => self.timeline.context.in_posix_io = is_open(),
            CallKind::Flush => self.timeline.context.flushing = is_open(),
            _ => {}
        }
        self.refresh_call();
    }

    pub fn renumber(&mut self, renumbering: &mut Renumbering) {
        self.timeline.renumber(renumbering);
        renumbering.region(&mut self.inherited);
        self.regions.iter_mut().for_each(|region| renumbering.region(&mut region.inside));
        let regions = self.regions.iter_mut().map(|region| &mut region.call);
        for call in self.mpi.iter_mut().chain(&mut self.calls).chain(regions) {
            call.site_id = renumbering.site(&mut call.site);
        }
    }

    /// Recomputes the nests from the `first` open region inwards.
    fn refresh_regions(&mut self, first: usize, dictionary: &mut Dictionary) {
        let mut nest = first.checked_sub(1).map_or(self.inherited, |outer| self.regions[outer].inside);
        for region in &mut self.regions[first..] {
            nest = dictionary.enter(nest, region.call.site.name);
            region.inside = nest;
        }
        self.timeline.context.region = nest;
    }
}
