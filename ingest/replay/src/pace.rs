//! How long the time between calls takes in a replay.

use poplake_model::{Array, MemoryBudget};

/// A stretch of computation on a task's first thread that lasts `new_ns` in place of its measured length.
///
/// The stretches of one task must not overlap. Any part of one that lies inside an MPI call has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub task: u32,
    pub start_ns: i64,
    pub end_ns: i64,
    pub new_ns: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct Pace {
    /// Per task; empty if all are 1.
    cpu_speeds: Vec<f64>,
    /// Per task, in time order; empty if there is no change.
    changes: Vec<Array<Placed>>,
    /// Whether a call in which the trace begins keeps its length. Otherwise it is free.
    pub keeps_cut_calls: bool,
}

/// A change with the sum of those before it.
#[derive(Clone, Copy, Debug)]
struct Placed {
    change: Change,
    added_before_ns: i64,
}

impl Pace {
    pub fn new(mut cpu_speeds: Vec<f64>, changes: &[Change], budget: &MemoryBudget) -> Self {
        let task_count = cpu_speeds.len();
        if cpu_speeds.iter().all(|speed| *speed == 1.0) {
            cpu_speeds.clear();
        }
        let changes = if changes.is_empty() { Vec::new() } else { place(changes, task_count, budget) };
        Self { cpu_speeds, changes, keeps_cut_calls: false }
    }

    pub fn keeping_cut_calls(self) -> Self {
        Self { keeps_cut_calls: true, ..self }
    }

    /// The replayed length of a task's time from `from_ns` to `to_ns`, of which `free_ns` cost nothing.
    #[inline(always)]
    pub fn length_ns(&self, task: u32, from_ns: i64, to_ns: i64, free_ns: i64) -> i64 {
        let mut length_ns = to_ns - from_ns - free_ns;
        if let Some(changes) = self.changes.get(task as usize) {
            length_ns = length_ns.saturating_add(added_until(changes, to_ns) - added_until(changes, from_ns));
        }
        self.on_cpu(task, length_ns.max(0))
    }

    /// What the task's processor makes of a measured length.
    #[inline(always)]
    pub fn on_cpu(&self, task: u32, measured_ns: i64) -> i64 {
        match self.cpu_speeds.get(task as usize) {
            Some(speed) => (measured_ns as f64 / speed).round() as i64,
            None => measured_ns,
        }
    }
}

fn place(changes: &[Change], task_count: usize, budget: &MemoryBudget) -> Vec<Array<Placed>> {
    let has_effect =
        |change: &&Change| change.end_ns > change.start_ns && (1..=task_count as u32).contains(&change.task);
    let mut counts = vec![0; task_count];
    changes.iter().filter(has_effect).for_each(|change| counts[change.task as usize - 1] += 1);
    let mut tasks: Vec<Array<Placed>> = counts.into_iter().map(|count| budget.with_capacity(count)).collect();
    for &change in changes.iter().filter(has_effect) {
        tasks[change.task as usize - 1].push(Placed { change, added_before_ns: 0 });
    }
    for task in &mut tasks {
        task.sort_unstable_by_key(|placed: &Placed| placed.change.start_ns);
        let mut added_ns = 0i64;
        for placed in task {
            placed.added_before_ns = added_ns;
            added_ns = added_ns.saturating_add(placed.change.added_until(placed.change.end_ns));
        }
    }
    tasks
}

/// What a task's changes add up to `time_ns`; negative if they save time.
fn added_until(changes: &[Placed], time_ns: i64) -> i64 {
    let begun = &changes[..changes.partition_point(|placed| placed.change.start_ns < time_ns)];
    begun.last().map_or(0, |last| last.added_before_ns.saturating_add(last.change.added_until(time_ns)))
}

impl Change {
    /// The difference is spread evenly over the stretch.
    fn added_until(&self, time_ns: i64) -> i64 {
        let measured_ns = self.end_ns - self.start_ns;
        let passed_ns = time_ns.min(self.end_ns) - self.start_ns;
        let added_ns = i128::from(self.new_ns - measured_ns) * i128::from(passed_ns) / i128::from(measured_ns);
        added_ns as i64
    }
}
