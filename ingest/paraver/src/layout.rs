//! The trace's threads: their order, names, roles and devices, and which worker flattens each task.

use std::collections::BTreeSet;
use std::ops::Range;

use poplake_model::{Role, Thread, max_time_ns};

use crate::header::Header;
use crate::row_file::RowFile;

#[derive(Debug)]
pub struct Layout {
    pub threads: Vec<Thread>,
    /// All applications' tasks in a row.
    pub tasks: Vec<TaskRows>,
    /// The same, by application.
    applications: Vec<Vec<TaskRows>>,
    /// Each shard's range of `tasks`.
    pub shards: Vec<Range<usize>>,
    pub unit_ns: i64,
    /// The latest usable time, in the trace's unit.
    pub max_time: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct TaskRows {
    pub first: u32,
    pub count: u32,
    pub shard: u32,
}

impl Layout {
    pub fn new(header: &Header, rows: &RowFile, shards: usize) -> Self {
        let task_count: usize = header.applications.iter().map(Vec::len).sum();
        let per_shard = task_count.div_ceil(shards);
        let (mut threads, mut tasks, mut applications) = (Vec::new(), Vec::new(), Vec::new());
        for (app, shapes) in (1..).zip(&header.applications) {
            for (task, shape) in (1..).zip(shapes) {
                tasks.push(TaskRows {
                    first: threads.len() as u32,
                    count: shape.threads,
                    shard: (tasks.len() / per_shard) as u32,
                });
                let named = (shape.node as usize).checked_sub(1).and_then(|node| rows.nodes.get(node));
                let node = named.cloned().unwrap_or_else(|| format!("node {}", shape.node));
                for thread in 1..=shape.threads {
                    let label = rows.threads.get(threads.len()).filter(|label| !label.is_empty());
                    let name = label.cloned().unwrap_or_else(|| format!("THREAD {app}.{task}.{thread}"));
                    let by_position = rows.cpus.get(threads.len()).and_then(|cpu| cpu.split_once('.'));
                    let device = device_of(&name, by_position.map_or(&node, |(_, node)| node));
                    let role = match device {
                        _ if app > 1 => Role::Ignored,
                        Some(_) => Role::Stream,
                        None if name.starts_with("Metrics GPU") => Role::Counters,
                        None => Role::Host,
                    };
                    let device = device.filter(|_| role == Role::Stream);
                    threads.push(Thread {
                        app,
                        task,
                        thread,
                        name,
                        node: Some(node.clone()),
                        role,
                        device,
                        ..Thread::default()
                    });
                }
            }
            applications.push(tasks[tasks.len() - shapes.len()..].to_vec());
        }
        separate_devices_by_task_if_needed(&mut threads);
        let shards =
            (0..task_count).step_by(per_shard).map(|first| first..(first + per_shard).min(task_count)).collect();
        let max_time = (max_time_ns(threads.len()) / header.unit_ns) as u64;
        Self { threads, tasks, applications, shards, unit_ns: header.unit_ns, max_time }
    }

    /// The row and shard of a thread, numbered as in a record.
    #[inline]
    pub fn locate(&self, app: u64, task: u64, thread: u64) -> Option<(u32, usize)> {
        let task = self.applications.get(app.wrapping_sub(1) as usize)?.get(task.wrapping_sub(1) as usize)?;
        let thread = thread.wrapping_sub(1);
        (thread < u64::from(task.count)).then(|| (task.first + thread as u32, task.shard as usize))
    }

    pub fn has_streams(&self) -> bool {
        self.threads.iter().any(|thread| thread.role == Role::Stream)
    }
}

/// The device of a stream labelled `CUDA-D1.S2[-node]`, `HIP-D1.S2[-node]`, `GPU-D1.S2...` or `GPU_<uuid>.<stream>`.
fn device_of(label: &str, node: &str) -> Option<String> {
    if let Some((uuid, _)) = label.strip_prefix("GPU_").and_then(|rest| rest.rsplit_once('.')) {
        return Some(format!("{node}/{uuid}"));
    }
    let (runtime, rest) = label.split_once("-D").filter(|(runtime, _)| ["CUDA", "HIP", "GPU"].contains(runtime))?;
    let (number, stream) = rest.split_once(".S").filter(|(number, _)| number.parse::<u32>().is_ok())?;
    let node = stream.split_once('-').filter(|_| runtime != "GPU").map_or(node, |(_, node)| node);
    Some(format!("{node}/D{number}"))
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
