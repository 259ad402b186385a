//! A network of latency and bandwidth alone.
//!
//! The costs are Dimemas's with one task per node, less the queueing on links and buses, so they are a lower bound.

use poplake_model::MpiOperation;

use super::clocks::{Begun, Clocks, Costs, Waited};
use crate::link::edge::{Edge, Source};
use crate::link::graph::Graph;
use crate::program::MpiCall;
use crate::rules::Rule;

/// The default is the ideal network, on the measured processors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network {
    /// Spent by the caller of every send and of every call that completes a receive.
    pub latency_ns: i64,
    pub bytes_per_ns: f64,
    /// Time between calls is divided by this.
    pub cpu_speed: f64,
}

impl Default for Network {
    fn default() -> Self {
        Self { latency_ns: 0, bytes_per_ns: f64::INFINITY, cpu_speed: 1.0 }
    }
}

impl Costs for Network {
    #[inline(always)]
    fn release(&self, clocks: &Clocks, waiter: u32, edge: Edge, source: Begun) -> Option<i64> {
        match edge.source() {
            Source::Send { post, bytes, .. } => {
                let mut departure = source.entry.saturating_add(self.latency_ns);
                if clocks.graph.is_large(bytes) && post <= edge.call {
                    departure = departure.max(self.posted(clocks, waiter, post)?);
                }
                Some(departure.saturating_add(self.flight_ns(bytes.into())))
            }
            Source::Post { task, call } => self.posted(clocks, task, call),
            Source::Collective(instance) => Some(source.entry.saturating_add(self.collective_ns(clocks, instance))),
        }
    }

    #[inline(always)]
    fn exit(&self, graph: &Graph, _: u32, measured: MpiCall, waited: Waited) -> i64 {
        waited.until.max(waited.entry.saturating_add(self.own_ns(graph, measured, waited.completes_receive)))
    }
}

impl Network {
    /// How long a call takes if it waits for nobody.
    #[inline(always)]
    pub(super) fn own_ns(&self, graph: &Graph, measured: MpiCall, completes_receive: bool) -> i64 {
        match graph.program.sites[measured.site as usize].rule {
            Rule::FileIo => measured.length_ns(),
            rule => {
                let sends = matches!(rule, Rule::Send | Rule::FreeSend | Rule::SendReceive | Rule::Reduce);
                self.latency_ns.saturating_mul(i64::from(sends) + i64::from(completes_receive))
            }
        }
    }

    /// A blocking receive pays the latency before it posts.
    #[inline(always)]
    fn posted(&self, clocks: &Clocks, task: u32, call: u32) -> Option<i64> {
        let latency_ns = if clocks.graph.program.rule(task, call) == Rule::Receive { self.latency_ns } else { 0 };
        Some(clocks.timeline.entry_if_reached(task, call)?.saturating_add(latency_ns))
    }

    fn flight_ns(&self, bytes: u64) -> i64 {
        if self.bytes_per_ns == f64::INFINITY { 0 } else { (bytes as f64 / self.bytes_per_ns).round() as i64 }
    }

    /// From the last member's entry to the end of a collective, by BasicAnalysis's table of models.
    fn collective_ns(&self, clocks: &Clocks, instance: u32) -> i64 {
        let collectives = &clocks.graph.collectives;
        let members = collectives.members(instance).len();
        let bytes = u64::from(clocks.deciding_sizes(instance).larger());
        let (steps, bytes_per_step) = match collectives.get(instance).operation {
            MpiOperation::Reduce => (1, bytes),
            MpiOperation::Alltoall | MpiOperation::Ialltoall => (2 * (members as i64 - 1), 2 * bytes),
            _ => (i64::from(members.next_power_of_two().ilog2()), bytes),
        };
        self.latency_ns.saturating_add(self.flight_ns(bytes_per_step)).saturating_mul(steps)
    }
}
