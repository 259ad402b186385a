//! A program with all its dependences.

use std::collections::VecDeque;

use poplake_model::{Anomaly, Array, Diagnostics, Doubt, MemoryBudget, counting_sort};
use rayon::prelude::*;

use super::collectives::Instances;
use super::edge::{Edge, Source};
use super::loose_calls::LooseCalls;
use super::messages::MessageEdges;
use super::skew;
use crate::program::{Collective, Program, Transfer};
use crate::rules::Rule;

/// Messages of this size or more wait for their receiver.
pub const DEFAULT_EAGER_LIMIT: u64 = 32_768;

const OUTSIDE_CALLS: Anomaly = Anomaly::warning(
    "message_outside_call",
    Doubt::Replay,
    "messages have an end outside every MPI call and were not replayed",
);
const INCOMPLETE: Anomaly = Anomaly::warning(
    "incomplete_collective",
    Doubt::Replay,
    "collective calls lack a partner or a known communicator and wait for nothing in the replay",
);

/// A program with its dependences resolved, ready to be run any number of times, also at once.
#[derive(Debug)]
pub struct Graph {
    pub(crate) program: Program,
    pub(crate) collectives: Instances,
    /// Per task, sorted by call.
    pub(crate) edges: Vec<Array<Edge>>,
    pub(crate) diagnostics: Diagnostics,
    eager_limit: u64,
}

impl Graph {
    pub(crate) fn link(
        program: Program,
        collectives: Vec<Array<Collective>>,
        transfers: Vec<Array<Transfer>>,
        eager_limit: u64,
    ) -> Self {
        let (collectives, messages) =
            rayon::join(|| Instances::of(&program, collectives), || MessageEdges::of(&program, transfers, eager_limit));
        let MessageEdges { mut edges, has_message, outside_calls, skew } = messages;

        let tasks = (0..program.tasks.len() as u32).into_par_iter().zip(&mut edges).zip(has_message);
        let loose_calls = tasks.map(|((task, edges), has_message)| {
            add_collective_edges(&program, &collectives, task, &has_message, edges);
            *edges = sorted_by_call(edges, has_message.len());
            LooseCalls::of(&program, task, &has_message)
        });
        let loose_calls = loose_calls.reduce(LooseCalls::default, LooseCalls::add);

        let mut diagnostics = Diagnostics::default();
        diagnostics.add(&INCOMPLETE, collectives.incomplete);
        diagnostics.add(&OUTSIDE_CALLS, outside_calls);
        loose_calls.report(&program, outside_calls > 0 || program.is_cut, &mut diagnostics);
        skew::report(&skew, &collectives.skew, program.duration_ns, &mut diagnostics);
        Self { program, collectives, edges, diagnostics, eager_limit }
    }

    pub fn measured_runtime_ns(&self) -> i64 {
        self.program.duration_ns
    }

    /// What its arrays count towards.
    pub fn budget(&self) -> &MemoryBudget {
        &self.program.budget
    }

    /// Whether any call but `MPI_Init` depends on another task.
    pub fn has_communication(&self) -> bool {
        let communicates =
            |task: u32| self.edges[task as usize].iter().any(|edge| self.program.rule(task, edge.call) != Rule::Init);
        self.program.task_ids().any(communicates)
    }

    pub(crate) fn is_large(&self, bytes: u32) -> bool {
        u64::from(bytes) >= self.eager_limit
    }

    /// A task's edges, those of one call at a time.
    pub(crate) fn edges_by_call(&self, task: u32) -> impl DoubleEndedIterator<Item = &[Edge]> {
        self.edges[task as usize].chunk_by(|a, b| a.call == b.call)
    }

    /// The task that an edge waits for in the real run, and when that task's call began.
    pub(crate) fn real_source(&self, edge: Edge) -> (u32, i64) {
        match edge.source() {
            Source::Send { task, call, .. } | Source::Post { task, call } => {
                (task, self.program.call(task, call).entry)
            }
            Source::Collective(instance) => {
                let instance = self.collectives.get(instance);
                (instance.last_task, instance.last_entry_ns)
            }
        }
    }
}

/// A blocking collective waits in its own call. A non-blocking one waits in the next `MPI_Wait` that has no message.
fn add_collective_edges(
    program: &Program,
    collectives: &Instances,
    task: u32,
    has_message: &[bool],
    edges: &mut Array<Edge>,
) {
    let mut arrivals = collectives.arrivals[task as usize].iter().peekable();
    let mut started = VecDeque::new();
    for (call, &has_message) in (0..).zip(has_message) {
        let arrival = arrivals.next_if(|arrival| arrival.call == call);
        let joined = arrival.filter(|arrival| arrival.waits).map(|arrival| arrival.instance);
        let awaited = match program.rule(task, call) {
            Rule::NonBlockingCollective => {
                started.push_back(joined);
                None
            }
            Rule::Wait if !has_message => started.pop_front().flatten(),
            _ => joined,
        };
        if let Some(instance) = awaited {
            let is_late = collectives.get(instance).last_entry_ns > program.call(task, call).entry;
            edges.push(Edge::new(call, Source::Collective(instance), is_late));
        }
    }
}

/// There are about as many calls as edges, which suits a counting sort.
fn sorted_by_call(edges: &Array<Edge>, call_count: usize) -> Array<Edge> {
    let mut ends = edges.allocator().filled(0, call_count);
    let mut sorted = edges.clone();
    let calls = edges.iter().map(|edge| edge.call as usize);
    counting_sort(calls, &mut ends, |edge, position| sorted[position] = edges[edge]);
    // Messages come in no fixed order, and no result may depend on it.
    sorted.chunk_by_mut(|a, b| a.call == b.call).for_each(<[_]>::sort_unstable);
    sorted
}
