//! The state of a replay, and what it asks of a model of costs.

use std::cmp::Reverse;

use poplake_model::Array;

use crate::link::collectives::{Arrival, Instance};
use crate::link::edge::{Edge, Source};
use crate::link::graph::Graph;
use crate::pace::Pace;
use crate::program::{MpiCall, Sizes};
use crate::timeline::Timeline;

/// What calls cost.
pub trait Costs {
    /// Whether the waiter has to wait for the edge at all.
    fn obeys(&self, _graph: &Graph, _waiter: u32, _edge: Edge) -> bool {
        true
    }

    /// When an edge lets its waiter go on, given its source. `None` while that is not yet known.
    fn release(&self, clocks: &Clocks, waiter: u32, edge: Edge, source: Begun) -> Option<i64>;

    /// When a call ends.
    fn exit(&self, graph: &Graph, task: u32, measured: MpiCall, waited: Waited) -> i64;
}

/// The call that an edge waits for, once it has begun. For a collective, the last to arrive.
#[derive(Clone, Copy, Debug, Default)]
pub struct Begun {
    pub task: u32,
    pub call: u32,
    pub entry: i64,
}

/// What a call's edges have asked so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Waited {
    pub call: u32,
    pub entry: i64,
    /// The latest release, or the call's entry.
    pub until: i64,
    pub completes_receive: bool,
    /// Where the call's edges begin among its task's.
    pub first_edge: usize,
}

/// The progress of one collective instance.
#[derive(Clone, Debug, Default)]
struct Meeting {
    arrived: u32,
    /// Of several at one instant, the lowest task.
    last: Begun,
    last_sizes: Sizes,
}

pub struct Clocks<'a> {
    pub graph: &'a Graph,
    pub timeline: Timeline<'a>,
    meetings: Array<Meeting>,
}

impl<'a> Clocks<'a> {
    pub fn new(graph: &'a Graph, pace: Pace) -> Self {
        let meetings = graph.budget().filled(Meeting::default(), graph.collectives.instances.len());
        Self { graph, timeline: Timeline::new(&graph.program, pace), meetings }
    }

    /// `None` while the source has not begun.
    #[inline(always)]
    pub fn source(&self, edge: Edge) -> Option<Begun> {
        match edge.source() {
            Source::Send { task, call, .. } | Source::Post { task, call } => {
                Some(Begun { task, call, entry: self.timeline.entry_if_reached(task, call)? })
            }
            Source::Collective(instance) => self.is_complete(instance).then(|| self.meetings[instance as usize].last),
        }
    }

    /// Counts a task into a collective.
    pub fn arrive(&mut self, task: u32, arrival: &Arrival, entry: i64) {
        let meeting = &mut self.meetings[arrival.instance as usize];
        if meeting.arrived == 0 || (entry, Reverse(task)) > (meeting.last.entry, Reverse(meeting.last.task)) {
            meeting.last = Begun { task, call: arrival.call, entry };
            meeting.last_sizes = arrival.sizes;
        }
        meeting.arrived += 1;
    }

    pub fn is_complete(&self, instance: u32) -> bool {
        self.meetings[instance as usize].arrived as usize == self.graph.collectives.members(instance).len()
    }

    /// The sizes that decide a collective's cost: the root's, or else those of the last to arrive.
    pub fn deciding_sizes(&self, instance: u32) -> Sizes {
        let Instance { root, .. } = self.graph.collectives.get(instance);
        root.map_or(self.meetings[instance as usize].last_sizes, |root| root.sizes)
    }
}
