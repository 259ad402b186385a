//! What a finished replay tells: the ideal runtime, wait states, the critical path and the ideal clock.

use std::cmp::Reverse;

use poplake_model::cpu::prefetch;
use poplake_model::{
    Anomaly, Batch, Cause, Diagnostics, Doubt, PathPiece, Place, ROWS_PER_BATCH, ReplayStep, Result, Sink, Wait,
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::AHEAD;
use crate::edge::{Edge, Source};
use crate::graph::Graph;
use crate::network::Network;
use crate::run::{Binding, Meeting};
use crate::spill::Array;

const REPAIRED: Anomaly = Anomaly::warning("replay_repaired", Doubt::Replay, "");
const SLOWER: Anomaly = Anomaly::warning("ideal_exceeds_real", Doubt::Replay, "");

pub struct Replay<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) network: Network,
    /// Per task, the ideal entry of each call and then the task's ideal end.
    pub(crate) entries: Vec<Array<i64>>,
    pub(crate) meetings: Vec<Meeting>,
    /// The (task, edge) pairs given up to break deadlocks.
    pub(crate) dropped: FxHashSet<(u32, usize)>,
    pub(crate) first_deadlock: Option<String>,
}

impl Replay<'_> {
    pub fn runtime_ns(&self) -> i64 {
        self.entries.iter().filter_map(|entries| entries.last().copied()).max().unwrap_or(0)
    }

    /// What had to be done for the replay to end.
    pub fn repair(&self) -> Option<String> {
        let (count, first) = (self.dropped.len(), self.first_deadlock.as_ref()?);
        Some(format!("the replay was repaired: {count} dependences were dropped to break deadlocks (first: {first})"))
    }

    pub fn diagnostics(&self) -> Diagnostics {
        let mut diagnostics = self.graph.diagnostics.clone();
        diagnostics.describe(&REPAIRED, self.dropped.len() as u64, self.repair().unwrap_or_default());
        let excess = self.runtime_ns() - self.graph.program.duration_ns;
        let message =
            format!("the ideal run is {excess} ns longer than the real one, which skipped waits that the replay makes");
        diagnostics.describe(&SLOWER, u64::from(excess > 0 && self.network.is_ideal()), message);
        diagnostics
    }

    /// Maps a real time of a task, counted from 0, to its ideal time. The map is monotonic.
    pub fn ideal_time(&self, task: u32, real_ns: i64) -> i64 {
        let (real, entries) = (&self.graph.program.tasks[task as usize], &self.entries[task as usize]);
        let real_ns = real_ns.min(real.end_ns);
        let next = real.calls.partition_point(|call| call.exit <= real_ns);
        match real.calls.get(next) {
            Some(call) if call.entry <= real_ns => {
                (entries[next] + real_ns - call.entry).min(self.exit(task, next as u32))
            }
            _ if next > 0 => {
                self.exit(task, next as u32 - 1) + self.network.compute_ns(real_ns - real.calls[next - 1].exit)
            }
            _ => {
                let free = real.cut_call.map_or(0, |(start, end)| real_ns.clamp(start, end) - start);
                self.network.compute_ns(real_ns - free)
            }
        }
    }

    /// The ideal entry and exit of a task's `call`-th call.
    pub fn ideal_span(&self, task: u32, call: u32) -> (i64, i64) {
        (self.entries[task as usize][call as usize], self.exit(task, call))
    }

    /// Writes the replay's steps and its critical path.
    pub fn write(&self, sink: &dyn Sink) -> Result<()> {
        let mut places: Vec<Place> = self.graph.program.sites.iter().map(|site| site.place.clone()).collect();
        places.push(Place::default());
        let write_steps = |steps: &[ReplayStep]| sink.write(&[], Batch::ReplaySteps(steps, &places));
        let tasks: Vec<u32> = (0..self.entries.len() as u32).collect();
        let steps = || {
            tasks.par_chunks(tasks.len().div_ceil(4 * rayon::current_num_threads()).max(1)).try_for_each(|tasks| {
                let mut batch = Vec::new();
                for step in tasks.iter().flat_map(|&task| self.steps(task)) {
                    batch.push(step);
                    if batch.len() == ROWS_PER_BATCH {
                        write_steps(&batch)?;
                        batch.clear();
                    }
                }
                if batch.is_empty() { Ok(()) } else { write_steps(&batch) }
            })
        };
        let write_path = |pieces: &[PathPiece]| sink.write(&[], Batch::CriticalPath(pieces, &places));
        let (path, steps) = rayon::join(|| self.critical_path().chunks(ROWS_PER_BATCH).try_for_each(write_path), steps);
        steps.and(path)
    }

    /// The calls of a task that waited, and the stretches at its ends that the replay skips.
    pub(crate) fn steps(&self, task: u32) -> impl Iterator<Item = ReplayStep> + '_ {
        let program = &self.graph.program;
        let real = &program.tasks[task as usize];
        let skip = move |cause, start_ns, end_ns: i64, ideal_start_ns| {
            let ideal = Some(Wait { cause, blamed_task: task + 1, ns: start_ns - end_ns });
            let place = program.sites.len() as u32;
            (end_ns > start_ns).then_some(ReplayStep {
                task: task + 1,
                place,
                start_ns,
                end_ns,
                ideal_start_ns,
                ideal,
                observed: None,
            })
        };
        let cut = real.cut_call.and_then(|(start, end)| skip(Cause::CutCall, start, end, start));
        // An open call lasts to the end of the trace, and is free already.
        let ideal_end = self.entries[task as usize][real.calls.len()];
        let finished =
            skip(Cause::Finished, real.end_ns, program.duration_ns, ideal_end).filter(|_| !real.ends_in_call);
        let waits = self.graph.edges[task as usize].chunk_by(|a, b| a.call == b.call).filter_map(move |edges| {
            self.prefetch_after(task, edges);
            let call = edges[0].call;
            let (start_ns, end_ns) = (program.call(task, call).entry, program.call(task, call).exit);
            let (ideal_start_ns, ideal_end_ns) = self.ideal_span(task, call);
            let wait = |edge, peer: u32, ns| Wait { cause: cause(edge), blamed_task: peer + 1, ns };
            let ideal = self.bound_by(task, edges).map(|(edge, by)| wait(edge, by.task, ideal_end_ns - ideal_start_ns));
            let late = edges.iter().filter(|edge| edge.is_late()).map(|&edge| (edge, self.graph.real_source(edge)));
            let latest = late.max_by_key(|&(edge, (peer, entry))| (entry, Reverse((peer, edge))));
            let observed = latest.map(|(edge, (peer, entry))| wait(edge, peer, entry.min(end_ns) - start_ns));
            let observed = observed.filter(|wait| wait.ns > 0);
            let place = program.site_index(task, call);
            let step = ReplayStep { task: task + 1, place, start_ns, end_ns, ideal_start_ns, ideal, observed };
            (ideal.is_some() || observed.is_some()).then_some(step)
        });
        cut.into_iter().chain(waits).chain(finished)
    }

    /// From time 0 to the end; the pieces sum to the ideal runtime.
    pub(crate) fn critical_path(&self) -> Vec<PathPiece> {
        let program = &self.graph.program;
        let last = (0..).zip(&self.entries).max_by_key(|&(task, entries)| (entries.last(), Reverse(task)));
        let mut next = last.map(|(task, entries): (u32, _)| (task, entries.len() as u32 - 1));
        let mut pieces = Vec::new();
        while let Some((task, until)) = next {
            let (real, edges) = (&program.tasks[task as usize], &self.graph.edges[task as usize]);
            let earlier = edges[..edges.partition_point(|edge| edge.call < until)].chunk_by(|a, b| a.call == b.call);
            let jump = earlier.rev().find_map(|edges| Some((edges[0].call, self.bound_by(task, edges)?.1)));
            let until_call = real.calls.get(until as usize);
            pieces.push(PathPiece {
                task: task + 1,
                place: until_call.map_or(program.sites.len() as u32, |_| program.site_index(task, until)),
                start_ns: jump.map_or(0, |(call, _)| program.call(task, call).exit),
                end_ns: until_call.map_or(real.end_ns, |call| call.entry),
                ideal_start_ns: jump.map_or(0, |(_, by)| by.entry),
                ideal_end_ns: self.entries[task as usize][until as usize],
            });
            next = jump.map(|(_, by)| (by.task, by.call));
        }
        pieces.retain(|piece| piece.ideal_end_ns > piece.ideal_start_ns);
        pieces.reverse();
        pieces
    }

    /// The sources of a task's edges lie in other tasks' arrays.
    fn prefetch_after(&self, task: u32, edges: &[Edge]) {
        let all = &self.graph.edges[task as usize];
        let ahead = all.element_offset(&edges[0]).and_then(|first| all.get(first + AHEAD..)).unwrap_or_default();
        for edge in ahead.iter().take(edges.len()) {
            if let Source::Send { task, call, .. } | Source::Post { task, call } = edge.source() {
                prefetch(&self.entries[task as usize], call as usize);
                if edge.is_late() {
                    prefetch(&self.graph.program.tasks[task as usize].calls, call as usize);
                }
            }
        }
    }

    fn exit(&self, task: u32, call: u32) -> i64 {
        self.entries[task as usize][call as usize + 1] - self.gap_before(task, call + 1)
    }

    /// Of one call's edges, that which held it up, if one did; of several, that on the lowest task.
    fn bound_by(&self, task: u32, edges: &[Edge]) -> Option<(Edge, Binding)> {
        let call = edges[0].call;
        if self.exit(task, call) == self.entries[task as usize][call as usize] {
            return None;
        }
        let first = self.graph.edges[task as usize].element_offset(&edges[0])?;
        let kept =
            (first..).zip(edges).filter(|(index, _)| !self.dropped.contains(&(task, *index))).map(|(_, edge)| *edge);
        let completes_receive = kept.clone().any(Edge::completes_receive);
        let bindings = kept.filter_map(|edge| Some((edge, self.binding(task, edge)?)));
        let latest = bindings.max_by_key(|&(edge, by)| (by.release, Reverse((by.task, edge))));
        latest.filter(|(_, by)| by.release > self.unhindered_exit(task, call, completes_receive))
    }
}

fn cause(edge: Edge) -> Cause {
    match edge.source() {
        Source::Send { .. } => Cause::LateSender,
        Source::Post { .. } => Cause::LateReceiver,
        Source::Collective(_) => Cause::Collective,
    }
}
