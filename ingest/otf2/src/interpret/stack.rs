//! What is open on a thread, and what the thread therefore does.

use poplake_model::{Activity, CallKind};

use crate::regions::{Place, Region};

#[derive(Clone, Copy)]
pub enum Opened<'a> {
    Region(&'a Region, Place),
    /// From a fork to its join.
    Fork,
    /// A thread's time in a team.
    Team,
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub opened: Opened<'a>,
    /// What the thread does while this is on top.
    pub activity: Activity,
    /// The entry of the MPI call that this is, or lies in.
    pub mpi_entry_ns: Option<i64>,
    in_posix_io: bool,
    pub io: IoSizes,
}

/// One I/O call may record several operations, as `writev` does.
#[derive(Clone, Copy, Default)]
pub struct IoSizes {
    pub requested_bytes: i64,
    pub done_bytes: i64,
}

#[derive(Default)]
pub struct Stack<'a> {
    frames: Vec<Frame<'a>>,
}

impl<'a> Stack<'a> {
    pub fn depth(&self) -> usize {
        self.frames.len()
    }

    #[inline(always)]
    pub fn top(&self) -> Option<&Frame<'a>> {
        self.frames.last()
    }

    pub fn top_mut(&mut self) -> Option<&mut Frame<'a>> {
        self.frames.last_mut()
    }

    /// Where a region stands that a host thread enters now.
    #[inline(always)]
    pub fn place_on_host(&self, region: &Region) -> Place {
        let Some(top) = self.top() else { return Place::Host };
        let is_nested = match region.meaning(Place::Host).callee.kind {
            CallKind::Mpi | CallKind::MpiIo => top.mpi_entry_ns.is_some(),
            CallKind::PosixIo => top.in_posix_io,
            _ => false,
        };
        if is_nested { Place::Nested } else { Place::Host }
    }

    #[inline(always)]
    pub fn push(&mut self, opened: Opened<'a>, time_ns: i64) {
        let (kind, own_activity) = match opened {
            Opened::Region(region, place) => (region.meaning(place).callee.kind, region.meaning(place).activity),
            Opened::Fork | Opened::Team => (CallKind::Openmp, Activity::ForkJoin),
        };
        let outer = self.top();
        // Whatever happens inside an MPI call or a kernel is part of it.
        let enclosing = outer.filter(|outer| outer.mpi_entry_ns.is_some() || outer.is_in_kernel());
        let frame = Frame {
            opened,
            activity: enclosing.map_or(own_activity, |outer| outer.activity),
            mpi_entry_ns: outer.and_then(|outer| outer.mpi_entry_ns).or(kind.is_mpi().then_some(time_ns)),
            in_posix_io: kind == CallKind::PosixIo || outer.is_some_and(|outer| outer.in_posix_io),
            io: IoSizes::default(),
        };
        self.frames.push(frame);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Opened<'a>> {
        self.frames.pop().map(|frame| frame.opened)
    }

    /// How many frames lie above the innermost that `is_meant`.
    #[inline(always)]
    pub fn frames_above(&self, is_meant: impl Fn(Opened) -> bool) -> Option<usize> {
        self.frames.iter().rev().position(|frame| is_meant(frame.opened))
    }
}

impl Frame<'_> {
    #[inline(always)]
    pub fn is_in_kernel(&self) -> bool {
        matches!(self.opened, Opened::Region(_, Place::Stream)) && self.activity == Activity::Useful
    }
}
