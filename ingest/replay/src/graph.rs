//! The dependences between calls: "this call cannot end before that one begins".

use std::collections::VecDeque;

use poplake_model::{Anomaly, Diagnostics, Doubt};
use rayon::prelude::*;

use crate::attach::{Attacher, Link};
use crate::collectives::Instances;
use crate::program::Program;
use crate::rules::Rule;

const OUTSIDE_CALLS: Anomaly = Anomaly::warning(
    "message_outside_call",
    Doubt::Replay,
    "messages have an end outside every MPI call and were not replayed",
);
const NO_MESSAGE: Anomaly = Anomaly::warning(
    "call_without_message",
    Doubt::Replay,
    "send or receive calls have no message record (as with MPI_PROC_NULL) and wait for nothing in the replay",
);
const INCOMPLETE: Anomaly = Anomaly::warning(
    "incomplete_collective",
    Doubt::Replay,
    "collective calls lack a partner or a known communicator and wait for nothing in the replay",
);
const UNMODELLED: Anomaly = Anomaly::warning(
    "unmodelled_call",
    Doubt::Replay,
    "one-sided or neighbourhood calls wait for nothing in the replay",
);
const CLOCK_SKEW: Anomaly = Anomaly::warning("clock_skew", Doubt::Replay, "");

/// A program with its dependences resolved, ready to be run on any number of networks.
#[derive(Debug)]
pub struct Graph {
    pub(crate) program: Program,
    pub(crate) links: Vec<Link>,
    pub(crate) collectives: Instances,
    /// Per task, sorted by call.
    pub(crate) edges: Vec<Vec<Edge>>,
    pub(crate) eager_limit: u64,
    pub diagnostics: Diagnostics,
}

/// What a call waits for. The two top bits of `source` say of which kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Edge {
    pub call: u32,
    source: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'a> {
    /// The send of a message that the call completes.
    Send(&'a Link),
    /// The post of a large message that the call sends.
    Post(&'a Link),
    Collective(u32),
}

const KIND_SHIFT: u32 = 30;
const ON_SEND: u32 = 0;
const ON_POST: u32 = 1 << KIND_SHIFT;
const ON_COLLECTIVE: u32 = 2 << KIND_SHIFT;
const INDEX: u32 = ON_POST - 1;

impl Graph {
    /// Fails, with the reason, on more calls or messages than an edge can number.
    pub fn link(mut program: Program, eager_limit: u64) -> Result<Self, String> {
        let blocks = std::mem::take(&mut program.transfers);
        let transfers: usize = blocks.iter().map(Vec::len).sum();
        if transfers.max(program.tasks.iter().map(|task| task.calls.len()).sum()) > INDEX as usize {
            return Err(format!("the trace has more than {INDEX} MPI calls or messages"));
        }
        let attach = |attacher: &mut Attacher, block: Vec<_>| {
            let mut links = Vec::with_capacity(block.len());
            links.extend(block.iter().filter_map(|transfer| attacher.link(transfer)));
            links
        };
        let blocks: Vec<Vec<Link>> = blocks.into_par_iter().map_init(|| Attacher::new(&program), attach).collect();
        let mut links = Vec::with_capacity(transfers);
        blocks.into_iter().for_each(|block| links.extend(block));

        let collectives = Instances::of(&program);
        program.tasks.iter_mut().for_each(|task| task.collectives = Vec::new());
        let mut diagnostics = Diagnostics::default();
        diagnostics.add(&OUTSIDE_CALLS, (transfers - links.len()) as u64);
        diagnostics.add(&INCOMPLETE, collectives.incomplete);
        let mut graph = Self { program, links, collectives, edges: Vec::new(), eager_limit, diagnostics };
        graph.add_edges();
        Ok(graph)
    }

    pub(crate) fn source(&self, edge: Edge) -> Source<'_> {
        let index = edge.source & INDEX;
        match edge.source & !INDEX {
            ON_SEND => Source::Send(&self.links[index as usize]),
            ON_POST => Source::Post(&self.links[index as usize]),
            _ => Source::Collective(index),
        }
    }

    pub(crate) fn is_large(&self, link: &Link) -> bool {
        u64::from(link.bytes) >= self.eager_limit
    }

    /// The task that an edge waits for in the real run, and when that task's call began.
    pub(crate) fn real_source(&self, edge: Edge) -> (u32, i64) {
        match self.source(edge) {
            Source::Send(link) => (link.sender, self.program.call(link.sender, link.send).entry),
            Source::Post(link) => (link.receiver, self.program.call(link.receiver, link.post).entry),
            Source::Collective(instance) => {
                let instance = &self.collectives.instances[instance as usize];
                (instance.last_task, instance.last_entry_ns)
            }
        }
    }

    fn add_edges(&mut self) {
        let program = &self.program;
        let mut edges = vec![Vec::new(); program.tasks.len()];
        let mut has_message: Vec<_> = program.tasks.iter().map(|task| vec![false; task.calls.len()]).collect();
        let (mut skewed, mut largest_skew) = (0, 0);
        for (index, link) in (0..).zip(&self.links) {
            edges[link.receiver as usize].push(Edge { call: link.completion, source: ON_SEND | index });
            if self.is_large(link) && program.rule(link.sender, link.send).blocks_on_large_sends() {
                edges[link.sender as usize].push(Edge { call: link.send, source: ON_POST | index });
            }
            for (task, call) in [(link.sender, link.send), (link.receiver, link.post), (link.receiver, link.completion)]
            {
                has_message[task as usize][call as usize] = true;
            }
            let skew = program.call(link.sender, link.send).entry - program.call(link.receiver, link.completion).exit;
            skewed += u64::from(skew > 0);
            largest_skew = largest_skew.max(skew);
        }
        let counts = edges.par_iter_mut().zip(has_message).enumerate().map(|(task, (edges, has_message))| {
            let counts = self.add_collective_edges(task as u32, edges, &has_message);
            edges.sort_unstable();
            counts
        });
        let (without_message, unmodelled) = counts.reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        self.edges = edges;
        self.diagnostics.add(&NO_MESSAGE, without_message);
        self.diagnostics.add(&UNMODELLED, unmodelled);
        let message = format!(
            "{skewed} messages arrive up to {largest_skew} ns before they are sent: clocks are skewed, or pairs are crossed"
        );
        self.diagnostics.describe(&CLOCK_SKEW, skewed, message);
    }

    /// Also counts the task's calls without a message, and its unmodelled ones.
    fn add_collective_edges(&self, task: u32, edges: &mut Vec<Edge>, has_message: &[bool]) -> (u64, u64) {
        let mut arrivals = self.collectives.arrivals[task as usize].iter().peekable();
        let mut started = VecDeque::new();
        let (mut without_message, mut unmodelled) = (0, 0);
        for (call, &has_message) in (0..).zip(has_message) {
            let rule = self.program.rule(task, call);
            let arrival = arrivals.next_if(|arrival| arrival.call == call).filter(|arrival| arrival.waits);
            let mut instance = arrival.map(|arrival| arrival.instance);
            match rule {
                Rule::NonBlockingCollective => started.push_back(instance.take()),
                Rule::Wait if !has_message => instance = started.pop_front().flatten(),
                _ => {}
            }
            edges.extend(instance.map(|instance| Edge { call, source: ON_COLLECTIVE | instance }));
            without_message += u64::from(rule.expects_message() && !has_message);
            unmodelled += u64::from(rule == Rule::Unmodelled);
        }
        (without_message, unmodelled)
    }
}
