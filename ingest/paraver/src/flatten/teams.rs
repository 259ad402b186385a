//! What the threads of a task share: the parallel region, and the first thread's user regions.

use poplake_model::{ABSENT, CallKind};

use super::{Shard, Stop, ThreadState};
use crate::parse::Record;

impl Shard<'_> {
    /// A parallel region is an outermost fork on the task's first thread.
    pub(super) fn fork_event(&mut self, index: usize, record: &Record) -> Result<bool, Stop> {
        let task = self.threads[index].task;
        if index != self.tasks[task].threads.start {
            return self.call_event(index, record, CallKind::Openmp, None);
        }
        let depth = self.tasks[task].fork_depth;
        self.tasks[task].fork_depth = if record.value == 0 { depth.saturating_sub(1) } else { depth + 1 };
        if depth == 0 && record.value != 0 {
            self.begin_parallel_region(task, self.tasks[task].parallel_region.max(0) + 1, record.time);
        }
        self.share_region(task, record.time);
        self.call_event(index, record, CallKind::Openmp, None)
    }

    pub(super) fn parallel_function_event(&mut self, index: usize, record: &Record) -> Result<bool, Stop> {
        let thread = &mut self.threads[index];
        thread.advance(record.time, &mut self.out);
        let (task, depth) = (thread.task, thread.function_depth);
        thread.function_depth = if record.value == 0 { depth.saturating_sub(1) } else { depth + 1 };
        let (is_first, region) = (index == self.tasks[task].threads.start, self.tasks[task].parallel_region);
        if thread.function_depth == 0 {
            thread.timeline.parallel_region = ABSENT;
        } else if depth == 0 {
            (thread.timeline.parallel_region, thread.function_entry_ns) = (region, record.time);
            self.tasks[task].functions_before_region += u64::from(region == 0);
            // Whether the task ever forks is not known yet, so regions made from functions count downwards.
            if is_first && region <= 0 {
                self.begin_parallel_region(task, region - 1, record.time);
            }
            self.tasks[task].functions_before_fork += u64::from(region <= 0);
        }
        if is_first {
            self.share_region(task, record.time);
        }
        self.call_event(index, record, CallKind::Openmp, None)
    }

    fn begin_parallel_region(&mut self, task: usize, number: i64, time: i64) {
        let task = &mut self.tasks[task];
        task.parallel_region = number;
        // Lines of one instant come in any order of threads.
        let is_simultaneous = |thread: &&mut ThreadState| thread.function_depth > 0 && thread.function_entry_ns == time;
        for thread in self.threads[task.threads.clone()].iter_mut().filter(is_simultaneous) {
            let previous = std::mem::replace(&mut thread.timeline.parallel_region, number);
            task.functions_before_region -= u64::from(previous == 0);
            task.functions_before_fork -= u64::from(previous <= 0 && number > 0);
        }
    }

    /// Hands the first thread's regions to the workers. Inside a parallel region they keep those of the fork.
    pub(super) fn share_region(&mut self, task: usize, time: i64) {
        let task = &mut self.tasks[task];
        let Some((first, workers)) = self.threads[task.threads.clone()].split_first_mut() else { return };
        let region = first.timeline.context.region;
        if task.fork_depth > 0
            || first.function_depth > 0
            || std::mem::replace(&mut task.shared_region, region) == region
        {
            return;
        }
        workers.iter_mut().for_each(|worker| worker.inherit(region, time, &mut self.out));
    }
}
