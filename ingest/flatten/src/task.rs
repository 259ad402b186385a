//! What the threads of a task share.

use std::ops::Range;

use poplake_model::Region;

use crate::files::OpenFiles;

#[derive(Default)]
pub struct TaskState {
    /// Indices into the flattener's threads.
    pub threads: Range<usize>,
    pub threads_in_mpi: u32,
    pub fork_depth: u32,
    /// Counts up from 1 at forks; until the first fork, down from -1 at the first thread's parallel functions.
    pub parallel_region: i64,
    /// Parallel functions that began before any parallel region, and before any that a fork began.
    pub functions_before_region: u64,
    pub functions_before_fork: u64,
    /// The user regions that the workers last inherited.
    pub shared_region: Region,
    pub files: OpenFiles,
}

impl TaskState {
    pub fn forks(&self) -> bool {
        self.parallel_region > 0
    }

    /// Parallel functions that belong to no parallel region.
    pub fn orphan_functions(&self) -> u64 {
        if self.forks() { self.functions_before_fork } else { self.functions_before_region }
    }
}
