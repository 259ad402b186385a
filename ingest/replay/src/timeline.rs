//! When everything happens in a replay.

use poplake_model::Array;

use crate::pace::Pace;
use crate::program::Program;

/// The replayed time of each MPI call, and through those of any measured time.
#[derive(Debug)]
pub struct Timeline<'a> {
    program: &'a Program,
    pub(crate) pace: Pace,
    /// Per task, the entry of each call reached so far, and last the task's end.
    pub(crate) entries: Vec<Array<i64>>,
}

impl<'a> Timeline<'a> {
    pub(crate) fn new(program: &'a Program, pace: Pace) -> Self {
        let entries = program.tasks.iter().map(|task| program.budget.with_capacity(task.calls.len() + 1)).collect();
        Self { program, pace, entries }
    }

    /// `i64::MAX` if the costs overflow it.
    pub fn runtime_ns(&self) -> i64 {
        self.program.task_ids().filter_map(|task| self.entries[task as usize].last().copied()).max().unwrap_or(0)
    }

    /// Maps a measured time of a task, on any of its threads, to its replayed time. The map is monotonic.
    pub fn time_of(&self, task: u32, measured_ns: i64) -> i64 {
        let task = task - 1;
        let measured = self.program.task(task);
        let measured_ns = measured_ns.min(measured.end_ns);
        let next = measured.calls.partition_point(|call| call.exit <= measured_ns) as u32;
        if let Some(call) = measured.calls.get(next as usize).filter(|call| call.entry <= measured_ns) {
            return (self.entry(task, next) + measured_ns - call.entry).min(self.exit(task, next));
        }
        let previous_exit = next.checked_sub(1).map_or(0, |previous| self.exit(task, previous));
        previous_exit + self.gap_until(task, next, measured_ns)
    }

    /// The replayed entry and exit of a task's `call`-th MPI call, counted from 0.
    pub fn span_of(&self, task: u32, call: u32) -> (i64, i64) {
        (self.entry(task - 1, call), self.exit(task - 1, call))
    }

    pub(crate) fn entry(&self, task: u32, call: u32) -> i64 {
        self.entries[task as usize][call as usize]
    }

    /// `None` until the task has got there.
    #[inline(always)]
    pub(crate) fn entry_if_reached(&self, task: u32, call: u32) -> Option<i64> {
        self.entries[task as usize].get(call as usize).copied()
    }

    #[inline(always)]
    pub(crate) fn exit(&self, task: u32, call: u32) -> i64 {
        self.entry(task, call + 1) - self.gap_before(task, call + 1)
    }

    /// How many calls the task has entered, with its end counted as one more.
    #[inline(always)]
    pub(crate) fn reached(&self, task: u32) -> u32 {
        self.entries[task as usize].len() as u32
    }

    pub(crate) fn has_ended(&self, task: u32) -> bool {
        self.reached(task) as usize > self.program.task(task).calls.len()
    }

    /// Takes the task to its next call, or to its end, and returns when it gets there.
    pub(crate) fn enter_next(&mut self, task: u32, previous_exit: i64) -> i64 {
        self.enter_after(task, previous_exit, self.gap_before(task, self.reached(task)))
    }

    /// The same, for one who knows the replayed time between the two.
    #[inline(always)]
    pub(crate) fn enter_after(&mut self, task: u32, previous_exit: i64, gap_ns: i64) -> i64 {
        let entry = previous_exit.saturating_add(gap_ns);
        self.entries[task as usize].push(entry);
        entry
    }

    /// From the previous call's exit to this call's entry, or to the task's end.
    #[inline(always)]
    fn gap_before(&self, task: u32, call: u32) -> i64 {
        let measured = self.program.task(task);
        self.gap_until(task, call, measured.calls.get(call as usize).map_or(measured.end_ns, |call| call.entry))
    }

    /// From the exit of the call before `call` to a measured time.
    #[inline(always)]
    fn gap_until(&self, task: u32, call: u32, measured_ns: i64) -> i64 {
        let measured = self.program.task(task);
        if let Some(previous) = call.checked_sub(1) {
            return self.pace.length_ns(task, measured.calls[previous as usize].exit, measured_ns, 0);
        }
        let free_call = measured.cut_call.as_ref().filter(|_| !self.pace.keeps_cut_calls);
        let cut_ns = free_call.map_or(0, |cut| measured_ns.min(cut.end).max(cut.start) - cut.start);
        self.pace.length_ns(task, 0, measured_ns, cut_ns)
    }
}
