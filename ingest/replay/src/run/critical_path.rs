//! The chain of work that decides the ideal runtime.

use std::cmp::Reverse;

use poplake_model::{Array, PathPiece};

use super::replay::{Binding, Replay};

impl Replay<'_> {
    /// From time 0 to the end; the pieces sum to the ideal runtime.
    ///
    /// Walks back from the task that ends last, and at each call that waited goes over to what it waited for.
    pub(crate) fn critical_path(&self) -> Array<PathPiece> {
        let timeline = &self.clocks.timeline;
        let ends = self.clocks.graph.program.task_ids().map(|task| (task, timeline.reached(task) - 1));
        let mut next = ends.max_by_key(|&(task, end)| (timeline.entry(task, end), Reverse(task)));
        let mut pieces = self.clocks.graph.budget().array();
        while let Some((task, call)) = next {
            let wait = self.last_wait_before(task, call);
            pieces.push(self.piece(task, wait, call));
            next = wait.map(|wait| (wait.source.task, wait.source.call));
        }
        pieces.retain(|piece| piece.ideal_end_ns > piece.ideal_start_ns);
        pieces.reverse();
        pieces
    }

    fn last_wait_before(&self, task: u32, call: u32) -> Option<Binding> {
        let edges = &self.clocks.graph.edges[task as usize];
        let earlier = &edges[..edges.partition_point(|edge| edge.call < call)];
        earlier.chunk_by(|a, b| a.call == b.call).rev().find_map(|edges| self.binding(task, edges))
    }

    /// From the end of a wait, or the task's start, to the entry of a call, or the task's end.
    fn piece(&self, task: u32, after: Option<Binding>, until_call: u32) -> PathPiece {
        let program = &self.clocks.graph.program;
        let measured = program.task(task);
        let until = measured.calls.get(until_call as usize);
        PathPiece {
            task: task + 1,
            place: until.map_or(self.no_place(), |call| call.site),
            start_ns: after.map_or(0, |wait| program.call(task, wait.edge.call).exit),
            end_ns: until.map_or(measured.end_ns, |call| call.entry),
            ideal_start_ns: after.map_or(0, |wait| wait.source.entry),
            ideal_end_ns: self.clocks.timeline.entry(task, until_call),
        }
    }
}
