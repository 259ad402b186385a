//! Breaks a cycle of waiting tasks.
//!
//! Edges that the real run obeyed point forward in real time, so a cycle holds one that it contradicted: the
//! library buffered a large send, a root left a collective early, or the tracer crossed two messages.

use rustc_hash::FxHashMap;

use crate::edge::{Edge, Source};
use crate::run::Scheduler;

/// A parked task, and the call that it waits for.
#[derive(Clone, Copy)]
struct Step {
    task: u32,
    edge: Edge,
    peer: u32,
    peer_call: u32,
}

const STEPS_DESCRIBED: usize = 4;

impl Scheduler<'_> {
    pub(crate) fn break_deadlock(&mut self, stuck: u32) {
        let cycle = self.cycle_from(stuck);
        let graph = self.replay.graph;
        let order = |step: &&Step| {
            let call = graph.program.call(step.task, step.edge.call);
            let is_contradicted = call.exit < graph.program.call(step.peer, step.peer_call).entry;
            (!is_contradicted, step.edge.completes_receive(), call.exit, call.entry)
        };
        let Some(&Step { task, .. }) = cycle.iter().min_by_key(order) else { return };
        if self.replay.first_deadlock.is_none() {
            let describe = |step: &Step| {
                let name = graph.program.site(step.task, step.edge.call).place.call.as_deref().unwrap_or("a call");
                let entry = graph.program.call(step.task, step.edge.call).entry;
                format!("task {} waits in {name} at {entry} ns for task {}", step.task + 1, step.peer + 1)
            };
            let steps: Vec<_> = cycle.iter().take(STEPS_DESCRIBED).map(describe).collect();
            let rest = if cycle.len() > STEPS_DESCRIBED { ", and so on" } else { "" };
            self.replay.first_deadlock = Some(steps.join(", ") + rest);
        }
        let cursor = &mut self.cursors[task as usize];
        self.replay.dropped.insert((task, cursor.edge));
        cursor.edge += 1;
        self.wake(task);
    }

    fn cycle_from(&self, mut task: u32) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut seen = FxHashMap::default();
        loop {
            if let Some(first) = seen.insert(task, steps.len()) {
                return steps.split_off(first);
            }
            let step = self.step(task);
            steps.push(step);
            task = step.peer;
        }
    }

    fn step(&self, task: u32) -> Step {
        let graph = self.replay.graph;
        let edge = graph.edges[task as usize][self.cursors[task as usize].edge];
        let (peer, peer_call) = match edge.source() {
            Source::Send { task, call, .. } | Source::Post { task, call } => (task, call),
            Source::Collective(instance) => {
                let group = graph.collectives.instances[instance as usize].group;
                let missing = graph.collectives.groups[group as usize].iter().filter_map(|&member| {
                    let arrivals = &graph.collectives.arrivals[member as usize];
                    let entered = self.replay.entries[member as usize].len() as u32;
                    let ahead = &arrivals[arrivals.partition_point(|arrival| arrival.call < entered)..];
                    // A member that has arrived holds no later call of this group at or before this instance.
                    let of_group = |index: u32| graph.collectives.instances[index as usize].group == group;
                    let next =
                        ahead.iter().find(|arrival| arrival.instance >= instance && of_group(arrival.instance))?;
                    (next.instance == instance).then_some((member, next.call))
                });
                let latest = missing.max_by_key(|&(member, call)| graph.program.call(member, call).entry);
                latest.unwrap_or((task, edge.call))
            }
        };
        Step { task, edge, peer, peer_call }
    }
}
