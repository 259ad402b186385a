//! The trace's threads: their order, names, roles and devices, and which shard takes each task.

use std::collections::BTreeSet;
use std::ops::Range;

use poplake_model::input::starts_like;
use poplake_model::{Role, Thread, max_time_ns};

use crate::header::{Header, TaskShape};
use crate::row_file::RowFile;

/// A *row* is an index into `threads`.
#[derive(Debug)]
pub struct Layout {
    pub threads: Vec<Thread>,
    pub has_streams: bool,
    /// All applications' tasks in a row.
    pub tasks: Vec<TaskRows>,
    /// The tasks of the header, by application.
    applications: Vec<Vec<TaskRows>>,
    /// Each shard's range of `tasks`.
    pub shards: Vec<Range<usize>>,
    /// How many of the first rows stand for CPUs.
    pub cpu_rows: u32,
    unit_ns: i64,
    /// The latest usable time, in the trace's unit.
    max_time: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct TaskRows {
    pub first: u32,
    count: u32,
    shard: u32,
}

impl TaskRows {
    pub fn rows(&self) -> Range<u32> {
        self.first..self.first + self.count
    }
}

impl Layout {
    /// With `cpu_rows`, the first application is one task of that many CPUs, and the header's applications follow.
    pub fn new(header: &Header, names: &RowFile, shards: usize, cpu_rows: u32) -> Self {
        let task_count = header.applications.iter().map(Vec::len).sum::<usize>() + usize::from(cpu_rows > 0);
        let per_shard = task_count.div_ceil(shards);
        let mut threads: Vec<_> = (1..=cpu_rows).map(|cpu| Thread::host(1, cpu, format!("CPU {cpu}"))).collect();
        let mut tasks = Vec::new();
        if cpu_rows > 0 {
            tasks.push(TaskRows { first: 0, count: cpu_rows, shard: 0 });
        }

        let mut applications = Vec::new();
        let mut labels = names.threads.iter();
        for (app, shapes) in (1 + u32::from(cpu_rows > 0)..).zip(&header.applications) {
            for (task, shape) in (1..).zip(shapes) {
                let shard = (tasks.len() / per_shard) as u32;
                tasks.push(TaskRows { first: threads.len() as u32, count: shape.threads, shard });
                let node = node_name(shape, names);
                threads.extend((1..=shape.threads).map(|number| thread([app, task, number], labels.next(), &node)));
            }
            applications.push(tasks[tasks.len() - shapes.len()..].to_vec());
        }
        separate_devices_by_task_if_needed(&mut threads);

        Self {
            has_streams: threads.iter().any(|thread| thread.role == Role::Stream),
            shards: (0..task_count).step_by(per_shard).map(|first| first..task_count.min(first + per_shard)).collect(),
            max_time: (max_time_ns(threads.len()) / header.unit_ns) as u64,
            unit_ns: header.unit_ns,
            threads,
            tasks,
            applications,
            cpu_rows,
        }
    }

    /// The row and shard of a thread, numbered as in a record.
    #[inline]
    pub fn locate(&self, app: u64, task: u64, thread: u64) -> Option<(u32, usize)> {
        let task = self.applications.get(app.wrapping_sub(1) as usize)?.get(task.wrapping_sub(1) as usize)?;
        let thread = thread.wrapping_sub(1);
        (thread < u64::from(task.count)).then(|| (task.first + thread as u32, task.shard as usize))
    }

    /// Likewise of a CPU, if CPUs have rows.
    pub fn locate_cpu(&self, cpu: u64) -> Option<(u32, usize)> {
        (1..=self.cpu_rows.into()).contains(&cpu).then(|| (cpu as u32 - 1, 0))
    }

    /// `None` for a time that is too late to be summed.
    #[inline(always)]
    pub fn nanoseconds(&self, time: u64) -> Option<i64> {
        (time <= self.max_time).then(|| time as i64 * self.unit_ns)
    }
}

/// The header decides: the `.row` file lists CPUs by node, so their order is not that of the threads.
fn node_name(shape: &TaskShape, names: &RowFile) -> String {
    let named = (shape.node as usize).checked_sub(1).and_then(|node| names.nodes.get(node));
    named.cloned().unwrap_or_else(|| format!("node {}", shape.node))
}

fn thread([app, task, thread]: [u32; 3], label: Option<&String>, node: &str) -> Thread {
    let label = label.filter(|label| !label.is_empty());
    let name = label.cloned().unwrap_or_else(|| format!("THREAD {app}.{task}.{thread}"));
    let device = device_of(&name, node).filter(|_| app == 1);
    let role = match device {
        _ if app > 1 => Role::Ignored,
        Some(_) => Role::Stream,
        None if starts_like(&name, "metrics gpu") => Role::Counters,
        None => Role::Host,
    };
    Thread { app, task, thread, name, node: Some(node.to_owned()), role, device, ..Thread::default() }
}

/// Whether a stream's label names its device beyond doubt. A mere number is as the task sees it.
pub fn has_device_uuid(label: &str) -> bool {
    starts_like(label, "GPU_")
}

/// The device of a stream labelled `CUDA-D1.S2[-node]`, `HIP-D1.S2[-node]`, `GPU-D1.S2...` or `GPU_<uuid>.<stream>`.
fn device_of(label: &str, node: &str) -> Option<String> {
    if has_device_uuid(label) {
        let (uuid, _stream) = label["GPU_".len()..].rsplit_once('.')?;
        return Some(format!("{node}/{uuid}"));
    }
    let (runtime, rest) = label.split_once('-')?;
    let runtime = ["CUDA", "HIP", "GPU"].into_iter().find(|known| known.eq_ignore_ascii_case(runtime))?;
    let (device, stream) = rest.split_once('.')?;
    let number: u32 = device.strip_prefix(['D', 'd'])?.parse().ok()?;
    let own_node = stream.strip_prefix(['S', 's'])?.split_once('-').filter(|_| runtime != "GPU");
    Some(format!("{}/D{number}", own_node.map_or(node, |(_, node)| node)))
}

/// More rows of GPU counters than devices means that each task sees its own GPU under the same number.
fn separate_devices_by_task_if_needed(threads: &mut [Thread]) {
    let devices: BTreeSet<_> = threads.iter().filter_map(|thread| thread.device.as_ref()).collect();
    if threads.iter().filter(|thread| thread.role == Role::Counters).count() > devices.len() {
        for Thread { device, task, .. } in threads {
            *device = device.take().map(|device| format!("{device} of task {task}"));
        }
    }
}
