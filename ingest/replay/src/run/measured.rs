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
use crate::program::MpiCall;
use crate::program::Program;
use crate::timeline::Timeline;

struct Measured;

impl Graph {
    /// What the run would save with these changes, on the network on which it ran. Negative for a loss.
    pub fn gain_ns(&self, changes: &[Change]) -> i64 {
        let last_end_ns = self.program.tasks.iter().map(|task| task.end_ns).max().unwrap_or(0);
        last_end_ns - self.as_measured(changes).runtime_ns()
    }

    /// How much of the time that the changes cover lies between MPI calls, where alone they have an effect.
    pub fn between_calls_ns(&self, changes: &[Change]) -> i64 {
        let between_calls_ns = |change: &Change| {
            let calls = &self.program.tasks.get(change.task.checked_sub(1)? as usize)?.calls;
            let later = &calls[calls.partition_point(|call| call.exit <= change.start_ns)..];
            let touched = later.iter().take_while(|call| call.entry < change.end_ns);
            let in_calls_ns: i64 =
                touched.map(|call| change.end_ns.min(call.exit) - change.start_ns.max(call.entry)).sum();
            Some(change.end_ns - change.start_ns - in_calls_ns)
        };
        changes.iter().filter_map(between_calls_ns).sum()
    }

    pub(crate) fn as_measured(&self, changes: &[Change]) -> Timeline<'_> {
        let pace = Pace::new(vec![1.0; self.program.tasks.len()], changes, &self.program.budget).keeping_cut_calls();
        let mut timeline = scheduler::run(self, &Measured, pace).clocks.timeline;
        meet_in_finalize(&self.program, &mut timeline);
        timeline
    }
}

/// `MPI_Finalize` has no edges, but tasks that were still in it when the last one entered were waiting for that one.
fn meet_in_finalize(program: &Program, timeline: &mut Timeline) {
    let finalize_of = |task: u32| {
        let call = program.task(task).call_ids().next_back()?;
        (program.site(task, call).operation == Some(MpiOperation::Finalize)).then_some((task, call))
    };
    let finalizes: Vec<(u32, u32)> = program.task_ids().filter_map(finalize_of).collect();
    let measured_last_ns = finalizes.iter().map(|&(task, call)| program.call(task, call).entry).max().unwrap_or(0);
    let replayed_last_ns = finalizes.iter().map(|&(task, call)| timeline.entry(task, call)).max().unwrap_or(0);
    for (task, call) in finalizes {
        let own_ns = program.call(task, call).exit - measured_last_ns;
        if own_ns >= 0 {
            let shift_ns = replayed_last_ns.saturating_add(own_ns) - timeline.exit(task, call);
            let end_ns = &mut timeline.entries[task as usize][call as usize + 1];
            *end_ns = end_ns.saturating_add(shift_ns);
        }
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

    fn exit(&self, graph: &Graph, task: u32, measured: MpiCall, waited: Waited) -> i64 {
        let edges = graph.edges[task as usize][waited.first_edge..].iter().take_while(|edge| edge.call == waited.call);
        let obeyed = edges.filter(|edge| self.obeys(graph, task, **edge));
        let ready_ns = obeyed.map(|edge| graph.real_source(*edge).1).fold(measured.entry, i64::max);
        waited.until.saturating_add(measured.exit - ready_ns)
    }
}
