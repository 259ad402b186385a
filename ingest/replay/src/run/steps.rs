//! The calls that waited, and for whom.

use std::cmp::Reverse;
use std::ops::Range;

use poplake_model::cpu::prefetch;
use poplake_model::{Cause, ReplayStep, Wait};

use super::replay::Replay;
use crate::link::edge::{Edge, Source};
use crate::program::AHEAD;

impl Replay<'_> {
    /// The calls of a task that waited, and the stretches at its ends that the replay skips.
    pub(crate) fn steps(&self, task: u32) -> impl Iterator<Item = ReplayStep> + '_ {
        let graph = self.clocks.graph;
        let measured = graph.program.task(task);
        let cut_call = measured.cut_call.clone().and_then(|cut| self.skip(task, Cause::CutCall, cut.start, cut));
        let waits = graph.edges_by_call(task).filter_map(move |edges| self.step(task, edges));
        let ideal_end_ns = self.clocks.timeline.entry(task, measured.calls.len() as u32);
        let finished = self.skip(task, Cause::Finished, ideal_end_ns, measured.end_ns..graph.program.duration_ns);
        // An open call lasts to the end of the trace, and is free already.
        cut_call.into_iter().chain(waits).chain(finished.filter(|_| !measured.ends_in_call))
    }

    fn skip(&self, task: u32, cause: Cause, ideal_start_ns: i64, stretch: Range<i64>) -> Option<ReplayStep> {
        (!stretch.is_empty()).then_some(ReplayStep {
            task: task + 1,
            place: self.no_place(),
            start_ns: stretch.start,
            end_ns: stretch.end,
            ideal_start_ns,
            ideal: Some(Wait { cause, blamed_task: task + 1, ns: stretch.start - stretch.end }),
            observed: None,
        })
    }

    /// `edges` are those of one call.
    #[inline(always)]
    fn step(&self, task: u32, edges: &[Edge]) -> Option<ReplayStep> {
        self.clocks.graph.budget().keep_pace();
        self.prefetch_after(task, edges);
        let call = edges[0].call;
        let measured = self.clocks.graph.program.call(task, call);
        let ideal = self.ideal_wait(task, edges);
        let observed = self.observed_wait(task, edges);
        (ideal.is_some() || observed.is_some()).then(|| ReplayStep {
            task: task + 1,
            place: measured.site,
            start_ns: measured.entry,
            end_ns: measured.exit,
            ideal_start_ns: self.clocks.timeline.entry(task, call),
            ideal,
            observed,
        })
    }

    fn ideal_wait(&self, task: u32, edges: &[Edge]) -> Option<Wait> {
        let binding = self.binding(task, edges)?;
        let timeline = &self.clocks.timeline;
        let ns = timeline.exit(task, binding.edge.call) - timeline.entry(task, binding.edge.call);
        Some(Wait { cause: cause(binding.edge), blamed_task: binding.source.task + 1, ns })
    }

    /// From the call's real entry to that of the last of its sources.
    fn observed_wait(&self, task: u32, edges: &[Edge]) -> Option<Wait> {
        let graph = self.clocks.graph;
        let late = edges.iter().filter(|edge| edge.is_late()).map(|&edge| (edge, graph.real_source(edge)));
        let (edge, (peer, peer_entry)) = late.max_by_key(|&(edge, (peer, entry))| (entry, Reverse((peer, edge))))?;
        let call = graph.program.call(task, edge.call);
        let ns = peer_entry.min(call.exit) - call.entry;
        (ns > 0).then_some(Wait { cause: cause(edge), blamed_task: peer + 1, ns })
    }

    /// The sources of a task's edges lie in other tasks' arrays.
    fn prefetch_after(&self, task: u32, edges: &[Edge]) {
        let graph = self.clocks.graph;
        let all = &graph.edges[task as usize];
        let ahead = all.element_offset(&edges[0]).and_then(|first| all.get(first + AHEAD..)).unwrap_or_default();
        for edge in ahead.iter().take(edges.len()) {
            if let Source::Send { task, call, .. } | Source::Post { task, call } = edge.source() {
                prefetch(&self.clocks.timeline.entries[task as usize], call as usize);
                if edge.is_late() {
                    prefetch(&graph.program.task(task).calls, call as usize);
                }
            }
        }
    }
}

fn cause(edge: Edge) -> Cause {
    match edge.source() {
        Source::Send { .. } => Cause::LateSender,
        Source::Post { .. } => Cause::LateReceiver,
        Source::Collective(_) => Cause::Collective,
    }
}
