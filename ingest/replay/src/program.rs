//! The replay's input. These arrays are most of the memory of a long ingest, hence the packing.

use std::ops::Range;

use poplake_model::{Array, MemoryBudget, MpiOperation, Place};
use rustc_hash::FxHashMap;

use crate::rules::Rule;

/// How many calls or edges ahead of its place a task's arrays are fetched.
pub const AHEAD: usize = 32;

#[derive(Debug)]
pub struct Program {
    pub duration_ns: i64,
    pub tasks: Vec<Task>,
    pub sites: Vec<CallSite>,
    /// The tasks of each communicator, in order.
    pub communicators: FxHashMap<i64, Vec<u32>>,
    /// The trace was cut out of a longer one, so members may have seen different numbers of collectives.
    pub is_cut: bool,
    pub budget: MemoryBudget,
}

impl Program {
    /// Going through them hops between arrays.
    pub fn task_ids(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.tasks.len() as u32).inspect(|_| self.budget.keep_pace())
    }

    pub fn task(&self, task: u32) -> &Task {
        &self.tasks[task as usize]
    }

    pub fn call(&self, task: u32, call: u32) -> MpiCall {
        self.task(task).calls[call as usize]
    }

    pub fn site(&self, task: u32, call: u32) -> &CallSite {
        &self.sites[self.call(task, call).site as usize]
    }

    pub fn rule(&self, task: u32, call: u32) -> Rule {
        self.site(task, call).rule
    }

    /// An empty array for each task.
    pub fn array_per_task<T>(&self) -> Vec<Array<T>> {
        self.tasks.iter().map(|_| self.budget.array()).collect()
    }
}

/// The MPI calls of a task's first thread, in order.
#[derive(Debug)]
pub struct Task {
    pub calls: Array<MpiCall>,
    /// The trace begins inside a call, which is free.
    pub cut_call: Option<Range<i64>>,
    pub end_ns: i64,
    /// The last call has no exit.
    pub ends_in_call: bool,
}

impl Task {
    pub fn call_ids(&self) -> Range<u32> {
        0..self.calls.len() as u32
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub struct MpiCall {
    pub entry: i64,
    pub exit: i64,
    /// Index into [`Program::sites`].
    pub site: u32,
}

impl MpiCall {
    pub fn length_ns(self) -> i64 {
        self.exit - self.entry
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallSite {
    pub operation: Option<MpiOperation>,
    pub rule: Rule,
    pub place: Place,
}

/// What a collective call adds to its [`MpiCall`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Collective {
    pub call: u32,
    pub communicator: i64,
    pub sizes: Sizes,
    pub is_root: bool,
    /// The trace says that it moves no data, which a size that it lacks does not.
    pub is_empty: bool,
}

/// The bytes of one member of a collective.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sizes {
    pub sent: u32,
    pub received: u32,
}

impl Sizes {
    pub fn larger(self) -> u32 {
        self.sent.max(self.received)
    }
}

/// A message between the first threads of two tasks.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
pub struct Transfer {
    pub sender: u32,
    pub receiver: u32,
    pub send_ns: i64,
    pub post_ns: i64,
    pub receive_ns: i64,
    pub bytes: u32,
}
