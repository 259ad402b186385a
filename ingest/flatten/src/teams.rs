//! Parallel regions, and the user regions that workers inherit. These changes store no call: a reader that wants
//! one also calls `enter` or `leave`, afterwards.

use poplake_model::{ABSENT, Role};

use crate::flattener::Flattener;

impl Flattener<'_> {
    /// An outermost fork on the task's first thread begins a parallel region.
    pub fn fork(&mut self, thread: u32, time_ns: i64) {
        let index = self.index_of(thread);
        if !self.is_first(index) {
            return;
        }
        let task = &mut self.tasks[self.threads[index].task];
        task.fork_depth += 1;
        if task.fork_depth == 1 {
            let number = task.parallel_region.max(0) + 1;
            self.begin_parallel_region(self.threads[index].task, number, time_ns);
        }
    }

    pub fn join(&mut self, thread: u32, time_ns: i64) {
        let index = self.index_of(thread);
        if self.is_first(index) {
            let task = &mut self.tasks[self.threads[index].task];
            task.fork_depth = task.fork_depth.saturating_sub(1);
            self.share_region(index, time_ns);
        }
    }

    /// The thread begins the body of a parallel region.
    pub fn begin_parallel_function(&mut self, thread: u32, time_ns: i64) {
        let index = self.advance(thread, time_ns);
        let is_first = self.is_first(index);
        let state = &mut self.threads[index];
        self.signs.has_parallel_functions |= state.role != Role::Ignored;
        state.function_depth += 1;
        if state.function_depth > 1 {
            return;
        }
        let task = state.task;
        let region = self.tasks[task].parallel_region;
        state.timeline.parallel_region = region;
        state.function_entry_ns = time_ns;
        self.tasks[task].functions_before_region += u64::from(region == 0);
        self.tasks[task].functions_before_fork += u64::from(region <= 0);
        // Whether the task ever forks is not known yet, so regions made from functions count downwards.
        if is_first && region <= 0 {
            self.begin_parallel_region(task, region - 1, time_ns);
        }
    }

    pub fn end_parallel_function(&mut self, thread: u32, time_ns: i64) {
        let index = self.advance(thread, time_ns);
        let state = &mut self.threads[index];
        self.signs.has_parallel_functions |= state.role != Role::Ignored;
        state.function_depth = state.function_depth.saturating_sub(1);
        if state.function_depth == 0 {
            state.timeline.parallel_region = ABSENT;
        }
        self.share_region(index, time_ns);
    }

    /// Hands a first thread's user regions to its workers. Inside a parallel region they keep those of the fork.
    pub(crate) fn share_region(&mut self, index: usize, time_ns: i64) {
        let first = &self.threads[index];
        let task = &mut self.tasks[first.task];
        let region = first.timeline.context.region;
        let is_parallel = task.fork_depth > 0 || first.function_depth > 0;
        if index != task.threads.start || is_parallel || task.shared_region == region {
            return;
        }
        task.shared_region = region;
        for worker in &mut self.threads[index + 1..task.threads.end] {
            worker.inherit(region, time_ns, &mut self.out);
        }
    }

    fn begin_parallel_region(&mut self, task: usize, number: i64, time_ns: i64) {
        let task = &mut self.tasks[task];
        task.parallel_region = number;
        // The changes of one instant come in any order of threads, so some may have entered already.
        for thread in &mut self.threads[task.threads.clone()] {
            if thread.function_depth > 0 && thread.function_entry_ns == time_ns {
                let previous = std::mem::replace(&mut thread.timeline.parallel_region, number);
                task.functions_before_region -= u64::from(previous == 0);
                task.functions_before_fork -= u64::from(previous <= 0 && number > 0);
            }
        }
    }
}
