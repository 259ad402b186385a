//! Arranges the archive's locations as tasks, threads and streams.

use std::ops::Range;

use poplake_model::{Role, Thread};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::format::codes::{location_group_kind, location_kind};
use crate::format::definitions::{Definitions, Location, TreeNode};

/// A damaged tree may hold a circle.
const MAX_TREE_DEPTH: usize = 64;

pub struct Layout {
    pub threads: Vec<Thread>,
    /// The location of each of the threads.
    pub locations: Vec<u64>,
    /// The rows of each task's threads.
    pub tasks: Vec<Range<usize>>,
    /// By world rank, the task's index.
    pub ranks: Vec<Option<u32>>,
}

impl Layout {
    /// MPI's ranks come first, each led by the thread that the world lists. Other processes follow by id.
    pub fn new(definitions: &Definitions) -> Self {
        let machine = Machine(definitions);
        let mut tasks = Tasks::default();
        let ranks = definitions.world.iter().map(|&id| tasks.add_rank(id, machine.process_of(machine.thread(id)?)));
        let ranks = ranks.collect();

        let mut others: Vec<_> = (definitions.locations.iter())
            .filter(|(id, _)| machine.thread(**id).is_some() && !tasks.leaders.contains(id))
            .map(|(id, location)| (machine.process_of(location), location.kind == location_kind::STREAM, *id))
            .collect();
        others.sort_unstable();
        for (process, _, id) in others {
            tasks.add_to_process(id, process);
        }

        let mut layout = Self { threads: Vec::new(), locations: Vec::new(), tasks: Vec::new(), ranks };
        for (task, locations) in (1..).zip(tasks.locations) {
            let first_row = layout.threads.len();
            layout.threads.extend((1..).zip(&locations).map(|(thread, id)| machine.describe(task, thread, *id)));
            layout.locations.extend(locations);
            layout.tasks.push(first_row..layout.threads.len());
        }
        layout
    }
}

#[derive(Default)]
struct Tasks {
    /// Those of each task, in order.
    locations: Vec<Vec<u64>>,
    by_process: FxHashMap<u32, usize>,
    leaders: FxHashSet<u64>,
}

impl Tasks {
    /// `None` if the location leads another rank already.
    fn add_rank(&mut self, leader: u64, process: u32) -> Option<u32> {
        let task = self.locations.len();
        self.leaders.insert(leader).then(|| {
            self.locations.push(vec![leader]);
            self.by_process.entry(process).or_insert(task);
            task as u32
        })
    }

    fn add_to_process(&mut self, location: u64, process: u32) {
        let task = *self.by_process.entry(process).or_insert(self.locations.len());
        if task == self.locations.len() {
            self.locations.push(Vec::new());
        }
        self.locations[task].push(location);
    }
}

/// Says where a location runs.
struct Machine<'a>(&'a Definitions);

impl Machine<'_> {
    /// A location that is a thread or a stream.
    fn thread(&self, id: u64) -> Option<&Location> {
        self.0.locations.get(&id).filter(|location| location.kind != location_kind::METRICS)
    }

    /// The id of its location group or, on an accelerator, of the group that created that.
    fn process_of(&self, location: &Location) -> u32 {
        let accelerator =
            self.0.location_groups.get(&location.group).filter(|group| group.kind == location_group_kind::ACCELERATOR);
        let creator = accelerator.map(|group| group.creator);
        creator.filter(|creator| self.0.location_groups.contains_key(creator)).unwrap_or(location.group)
    }

    fn describe(&self, task: u32, thread: u32, id: u64) -> Thread {
        let location = &self.0.locations[&id];
        let node = self.host(location).map(str::to_owned);
        let host = Thread { node, ..Thread::host(task, thread, self.0.text(location.name).to_owned()) };
        if location.kind != location_kind::STREAM {
            return host;
        }
        let device = self.device(location).unwrap_or_else(|| format!("device of task {task}"));
        let device = match &host.node {
            Some(node) => format!("{device} on {node}"),
            None => device,
        };
        Thread { role: Role::Stream, device: Some(device), ..host }
    }

    /// The nearest part of the machine that is a `node`, or else the nearest.
    fn host(&self, location: &Location) -> Option<&str> {
        let nearest = self.tree_node(self.process_of(location))?;
        let upwards = std::iter::successors(Some(nearest), |part| self.0.tree_nodes.get(&part.parent));
        let host = upwards.take(MAX_TREE_DEPTH).find(|part| self.0.text(part.class) == "node");
        Some(self.0.text(host.unwrap_or(nearest).name))
    }

    /// A name that tells a stream's device from the host's others. Older tracers call a stream `CUDA[DEVICE:STREAM]`.
    fn device(&self, stream: &Location) -> Option<String> {
        if self.0.location_groups.get(&stream.group)?.kind == location_group_kind::ACCELERATOR {
            let device = self.tree_node(stream.group)?;
            return Some(format!("{} {}", self.0.text(device.class), self.0.text(device.name)));
        }
        let (runtime, numbers) = self.0.text(stream.name).split_once('[')?;
        let device: u32 = numbers.split_once(':')?.0.parse().ok()?;
        Some(format!("{runtime} Device {device}"))
    }

    fn tree_node(&self, location_group: u32) -> Option<&TreeNode> {
        self.0.tree_nodes.get(&self.0.location_groups.get(&location_group)?.tree_node)
    }
}
