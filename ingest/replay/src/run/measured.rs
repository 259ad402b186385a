//! The network on which the run was measured, whatever it was.
//!
//! Each call keeps the time that it really took once all it needed had begun. So an unchanged program is replayed as
//! it ran, and a changed one loses or gains only waiting.

use poplake_model::MpiOperation;

use super::clocks::{Begun, Clocks, Costs, Waited};
use super::scheduler;
use crate::link::edge::Edge;
use crate::link::graph::Graph;
use crate::pace::{Change, Pace};
use crate::timeline::Timeline;

struct Measured {
    /// The shortest `MPI_Finalize`. The others also wait for the last task, although no edge says so.
    finalize_ns: i64,
}

impl Graph {
    /// What the run would save with these changes, on the network on which it ran. Negative for a loss.
    pub fn gain_ns(&self, changes: &[Change]) -> i64 {
        self.as_measured(1.0, &[]).runtime_ns() - self.as_measured(1.0, changes).runtime_ns()
    }

    pub(crate) fn as_measured(&self, cpu_speed: f64, changes: &[Change]) -> Timeline<'_> {
        let pace = Pace::new(vec![cpu_speed; self.program.tasks.len()], changes);
        scheduler::run(self, &Measured::of(self), pace).clocks.timeline
    }
}

impl Measured {
    fn of(graph: &Graph) -> Self {
        let program = &graph.program;
        let last_calls = program.tasks.iter().filter_map(|task| task.calls.last());
        let finalizes =
            last_calls.filter(|call| program.sites[call.site as usize].operation == Some(MpiOperation::Finalize));
        Self { finalize_ns: finalizes.map(|call| call.length_ns()).min().unwrap_or(i64::MAX) }
    }
}

impl Costs for Measured {
    /// A call that really ended before its source began does not depend on it.
    fn obeys(&self, graph: &Graph, waiter: u32, edge: Edge) -> bool {
        let (_, source_entry) = graph.real_source(edge);
        source_entry <= graph.program.call(waiter, edge.call).exit
    }

    fn release(&self, _: &Clocks, _: u32, _: Edge, source: Begun) -> Option<i64> {
        Some(source.entry)
    }

    fn exit(&self, clocks: &Clocks, task: u32, call: u32, waited: Waited) -> i64 {
        let graph = clocks.graph;
        let measured = graph.program.call(task, call);
        let edges = graph.edges[task as usize][waited.first_edge..].iter().take_while(|edge| edge.call == call);
        let obeyed = edges.filter(|edge| self.obeys(graph, task, **edge));
        let ready_ns = obeyed.map(|edge| graph.real_source(*edge).1).fold(measured.entry, i64::max);
        let mut own_ns = measured.exit - ready_ns;
        if graph.program.site(task, call).operation == Some(MpiOperation::Finalize) {
            own_ns = own_ns.min(self.finalize_ns);
        }
        waited.until.saturating_add(own_ns)
    }
}
