//! A finished replay on a [`Network`], which can tell why each call waited.

use std::cmp::Reverse;

use poplake_model::{Anomaly, Diagnostics, Doubt, Facts};

use super::clocks::{Begun, Clocks, Costs};
use super::deadlock::Repairs;
use super::network::Network;
use super::scheduler::{self, Finished};
use crate::link::edge::Edge;
use crate::link::graph::Graph;
use crate::pace::{Change, Pace};
use crate::timeline::Timeline;

pub const APPROXIMATE: &str = "approximate: the replay leaves out MPI calls on worker threads";
const REPAIRED: Anomaly = Anomaly::warning("replay_repaired", Doubt::Replay, "");
const SLOWER: Anomaly = Anomaly::warning("ideal_exceeds_real", Doubt::Replay, "");

pub struct Replay<'a> {
    pub(super) clocks: Clocks<'a>,
    network: Network,
    pub(crate) repairs: Repairs,
}

/// The edge that held a call up.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub edge: Edge,
    pub source: Begun,
    release: i64,
}

impl Graph {
    /// The replay on a network that moves data in no time.
    pub fn ideal(&self) -> Replay<'_> {
        self.run(Network::default(), &[])
    }

    /// The runtime of a changed program on the ideal network.
    pub fn ideal_runtime_ns(&self, changes: &[Change]) -> i64 {
        self.run(Network::default(), changes).runtime_ns()
    }

    pub(crate) fn run(&self, network: Network, changes: &[Change]) -> Replay<'_> {
        let pace = Pace::new(vec![network.cpu_speed; self.program.tasks.len()], changes, &self.program.budget);
        let Finished { clocks, repairs } = scheduler::run(self, &network, pace);
        Replay { clocks, network, repairs }
    }
}

impl<'a> Replay<'a> {
    pub fn runtime_ns(&self) -> i64 {
        self.clocks.timeline.runtime_ns()
    }

    pub fn into_timeline(self) -> Timeline<'a> {
        self.clocks.timeline
    }

    /// What had to be done for the replay to end.
    pub fn repair(&self) -> Option<String> {
        self.repairs.describe()
    }

    /// Notes in a run's facts that it has this replay, and how far to trust it.
    pub fn describe_in(&self, facts: &mut Facts) {
        let approximation = facts.replay_note.take().filter(|note| note == APPROXIMATE);
        facts.no_replay = None;
        facts.replay_note = self.repair().or(approximation);
    }

    pub fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.clocks.graph.diagnostics.clone();
        if let Some(repair) = self.repair() {
            diagnostics.describe(&REPAIRED, self.repairs.count() as u64, repair);
        }
        let excess_ns = self.runtime_ns() - self.clocks.graph.program.duration_ns;
        if excess_ns > 0 {
            let message = format!(
                "the ideal run is {excess_ns} ns longer than the real one, which skipped waits that the replay makes"
            );
            diagnostics.describe(&SLOWER, 1, message);
        }
        diagnostics
    }

    /// Of one call's edges, that which held it up, if one did; of several, that on the lowest task.
    pub(super) fn binding(&self, task: u32, edges: &[Edge]) -> Option<Binding> {
        let call = edges[0].call;
        let entry = self.clocks.timeline.entry(task, call);
        if self.clocks.timeline.exit(task, call) == entry {
            return None;
        }
        let first = self.clocks.graph.edges[task as usize].element_offset(&edges[0])?;
        let numbered = (first..).zip(edges);
        let kept = numbered.filter(|(position, _)| !self.repairs.has_dropped(task, *position)).map(|(_, edge)| *edge);
        let completes_receive = kept.clone().any(Edge::completes_receive);
        let bindings = kept.filter_map(|edge| self.bind(task, edge));
        let latest = bindings.max_by_key(|binding| (binding.release, Reverse((binding.source.task, binding.edge))))?;
        let graph = self.clocks.graph;
        let own_ns = self.network.own_ns(graph, graph.program.call(task, call), completes_receive);
        (latest.release > entry.saturating_add(own_ns)).then_some(latest)
    }

    #[inline(always)]
    fn bind(&self, waiter: u32, edge: Edge) -> Option<Binding> {
        let source = self.clocks.source(edge)?;
        Some(Binding { edge, source, release: self.network.release(&self.clocks, waiter, edge, source)? })
    }

    /// The index of the [`poplake_model::Place`] that stands for no call.
    pub(super) fn no_place(&self) -> u32 {
        self.clocks.graph.program.sites.len() as u32
    }
}
