//! Breaks a cycle of waiting tasks.
//!
//! Edges that the real run obeyed point forward in real time, so a cycle holds one that it contradicted: the
//! library buffered a large send, a root left a collective early, or the tracer crossed two messages.

use rustc_hash::{FxHashMap, FxHashSet};

use super::clocks::Clocks;
use crate::link::edge::{Edge, Source};
use crate::link::graph::Graph;
use crate::program::Program;

const WAITS_DESCRIBED: usize = 4;

/// The edges given up to break deadlocks.
#[derive(Debug, Default)]
pub struct Repairs {
    /// Each is a task, and a position among its edges.
    dropped: FxHashSet<(u32, usize)>,
    first_cycle: Option<String>,
}

impl Repairs {
    pub fn count(&self) -> usize {
        self.dropped.len()
    }

    pub fn has_dropped(&self, task: u32, edge: usize) -> bool {
        self.dropped.contains(&(task, edge))
    }

    /// Each with its task.
    pub fn dropped_edges(&self, graph: &Graph) -> FxHashSet<(u32, Edge)> {
        self.dropped.iter().map(|&(task, position)| (task, graph.edges[task as usize][position])).collect()
    }

    pub fn describe(&self) -> Option<String> {
        let first = self.first_cycle.as_ref()?;
        let count = self.count();
        Some(format!("the replay was repaired: {count} dependences were dropped to break deadlocks (first: {first})"))
    }

    /// Returns the task that need not wait any longer. `parked_on` gives the position of a task's current edge.
    pub fn drop_an_edge(&mut self, clocks: &Clocks, stuck_task: u32, parked_on: impl Fn(u32) -> usize) -> u32 {
        let program = &clocks.graph.program;
        let cycle = cycle_from(stuck_task, |task| Parked::on(clocks, task, parked_on(task)));
        let weakest = cycle.iter().min_by_key(|parked| parked.strength(program));
        let task = weakest.map_or(stuck_task, |parked| parked.task);
        self.first_cycle.get_or_insert_with(|| describe_cycle(program, &cycle));
        self.dropped.insert((task, parked_on(task)));
        task
    }
}

/// A waiting task, and the call that it waits for.
#[derive(Clone, Copy)]
struct Parked {
    task: u32,
    edge: Edge,
    peer: u32,
    peer_call: u32,
}

impl Parked {
    fn on(clocks: &Clocks, task: u32, position: usize) -> Self {
        let edge = clocks.graph.edges[task as usize][position];
        let (peer, peer_call) = match edge.source() {
            Source::Send { task, call, .. } | Source::Post { task, call } => (task, call),
            Source::Collective(instance) => latest_absentee(clocks, instance).unwrap_or((task, edge.call)),
        };
        Self { task, edge, peer, peer_call }
    }

    /// The weakest is one that the real run contradicted, then one that is no message's, then the earliest.
    fn strength(&self, program: &Program) -> impl Ord + use<> {
        let call = program.call(self.task, self.edge.call);
        let was_obeyed = call.exit >= program.call(self.peer, self.peer_call).entry;
        (was_obeyed, self.edge.completes_receive(), call.exit, call.entry)
    }

    fn describe(&self, program: &Program) -> String {
        let name = program.site(self.task, self.edge.call).place.call.as_deref().unwrap_or("a call");
        let entry = program.call(self.task, self.edge.call).entry;
        format!("task {} waits in {name} at {entry} ns for task {}", self.task + 1, self.peer + 1)
    }
}

fn cycle_from(mut task: u32, parked: impl Fn(u32) -> Parked) -> Vec<Parked> {
    let mut chain = Vec::new();
    let mut positions = FxHashMap::default();
    loop {
        if let Some(first) = positions.insert(task, chain.len()) {
            return chain.split_off(first);
        }
        let link = parked(task);
        chain.push(link);
        task = link.peer;
    }
}

/// Of the members that have not reached a collective, the one that really entered it last, with its call.
fn latest_absentee(clocks: &Clocks, instance: u32) -> Option<(u32, u32)> {
    let members = clocks.graph.collectives.members(instance).iter();
    let absentees = members.filter_map(|&member| Some((member, call_still_ahead(clocks, member, instance)?)));
    absentees.max_by_key(|&(member, call)| clocks.graph.program.call(member, call).entry)
}

fn call_still_ahead(clocks: &Clocks, member: u32, instance: u32) -> Option<u32> {
    let collectives = &clocks.graph.collectives;
    let group = collectives.get(instance).group;
    let arrivals = &collectives.arrivals[member as usize];
    let reached = clocks.timeline.reached(member);
    let ahead = &arrivals[arrivals.partition_point(|arrival| arrival.call < reached)..];
    // A member that has arrived holds no later call of this group at or before this instance.
    let next = ahead
        .iter()
        .find(|arrival| arrival.instance >= instance && collectives.get(arrival.instance).group == group)?;
    (next.instance == instance).then_some(next.call)
}

fn describe_cycle(program: &Program, cycle: &[Parked]) -> String {
    let waits: Vec<_> = cycle.iter().take(WAITS_DESCRIBED).map(|parked| parked.describe(program)).collect();
    let rest = if cycle.len() > WAITS_DESCRIBED { ", and so on" } else { "" };
    waits.join(", ") + rest
}
