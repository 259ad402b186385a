//! Resolves the dependences between calls.

use std::cmp::Reverse;
use std::collections::VecDeque;

use poplake_model::{Anomaly, Diagnostics, Doubt};
use rayon::prelude::*;

use crate::attach::{Attacher, Link};
use crate::collectives::Instances;
use crate::edge::{Edge, Source};
use crate::program::{Program, Transfer};
use crate::rules::Rule;
use crate::spill::Array;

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
    pub(crate) collectives: Instances,
    /// Per task, sorted by call.
    pub(crate) edges: Vec<Array<Edge>>,
    pub(crate) eager_limit: u64,
    pub diagnostics: Diagnostics,
}

const MAX_CALLS: usize = 1 << 30;
/// More would only wait for the one thread that adds their edges.
const MAX_ATTACHERS: usize = 8;

impl Graph {
    /// Fails, with the reason, on more calls or messages than can be numbered.
    pub fn link(mut program: Program, eager_limit: u64) -> Result<Self, String> {
        let calls: usize = program.tasks.iter().map(|task| task.calls.len()).sum();
        if calls.max(program.transfers.iter().map(|block| block.len()).sum()) > MAX_CALLS {
            return Err(format!("the trace has more than {MAX_CALLS} MPI calls or messages"));
        }
        let transfers = std::mem::take(&mut program.transfers);
        let collectives = Instances::of(&program);
        program.tasks.iter_mut().for_each(|task| task.collectives = Array::default());
        let mut diagnostics = Diagnostics::default();
        diagnostics.add(&INCOMPLETE, collectives.incomplete);
        let mut graph = Self { program, collectives, edges: Vec::new(), eager_limit, diagnostics };

        let mut edges = vec![Array::default(); graph.program.tasks.len()];
        let has_message = graph.add_message_edges(transfers, &mut edges);
        let counts = edges.par_iter_mut().zip(has_message).enumerate().map(|(task, (edges, has_message))| {
            let counts = graph.add_collective_edges(task as u32, edges, &has_message);
            *edges = sorted(edges, has_message.len());
            counts
        });
        let (without_message, unmodelled) = counts.reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        graph.diagnostics.add(&NO_MESSAGE, without_message);
        graph.diagnostics.add(&UNMODELLED, unmodelled);
        Ok(Self { edges, ..graph })
    }

    pub(crate) fn is_large(&self, bytes: u32) -> bool {
        u64::from(bytes) >= self.eager_limit
    }

    /// The task that an edge waits for in the real run, and when that task's call began.
    pub(crate) fn real_source(&self, edge: Edge) -> (u32, i64) {
        match edge.source() {
            Source::Send { task, call, .. } | Source::Post { task, call } => {
                (task, self.program.call(task, call).entry)
            }
            Source::Collective(instance) => {
                let instance = &self.collectives.instances[instance as usize];
                (instance.last_task, instance.last_entry_ns)
            }
        }
    }

    /// Returns, for each call of each task, whether it has a part in a message.
    fn add_message_edges(&mut self, mut blocks: Vec<Array<Transfer>>, edges: &mut [Array<Edge>]) -> Vec<Array<bool>> {
        let program = &self.program;
        let unmarked = |task: &crate::Task| Array::filled(false, task.calls.len());
        let mut has_message: Vec<Array<bool>> = program.tasks.iter().map(unmarked).collect();
        let (mut outside, mut skewed, mut largest_skew) = (0, 0, 0);
        // Blocks of about one time share their calls in cache, and each is freed as its edges grow.
        blocks.sort_by_key(|block| Reverse(block.first().map(|transfer| transfer.send_ns)));
        let workers = rayon::current_num_threads().min(blocks.len()).min(MAX_ATTACHERS);
        let mut attachers: Vec<_> = (0..2 * workers).map(|_| Attacher::new(program)).collect();
        let (mut fresh, mut ready) = (vec![Vec::new(); attachers.len()], vec![Vec::new(); attachers.len()]);
        while !blocks.is_empty() || ready.iter().any(|links| !links.is_empty()) {
            let wave = blocks.split_off(blocks.len().saturating_sub(attachers.len()));
            let attach = |((block, attacher), links): ((Array<Transfer>, &mut Attacher), &mut Vec<Link>)| {
                attacher.link_all(&block, links);
                (block.len() - links.len()) as u64
            };
            let attach_wave =
                || wave.into_par_iter().rev().zip(&mut attachers).zip(&mut fresh).map(attach).sum::<u64>();
            let add = |link: Link| {
                self.add_link(link, edges, &mut has_message);
                skewed += u64::from(link.skew_ns > 0);
                largest_skew = largest_skew.max(link.skew_ns);
            };
            outside += rayon::join(|| ready.iter_mut().flat_map(|links| links.drain(..)).for_each(add), attach_wave).1;
            std::mem::swap(&mut fresh, &mut ready);
        }
        self.diagnostics.add(&OUTSIDE_CALLS, outside);
        let message = format!(
            "{skewed} messages arrive up to {largest_skew} ns before they are sent: clocks are skewed, or pairs are crossed"
        );
        self.diagnostics.describe(&CLOCK_SKEW, skewed, message);
        has_message
    }

    fn add_link(&self, link: Link, edges: &mut [Array<Edge>], has_message: &mut [Array<bool>]) {
        let Link { sender, send, receiver, post, completion, bytes, .. } = link;
        let source = Source::Send { task: sender, call: send, post, bytes };
        edges[receiver as usize].push(Edge::new(completion, source, link.is_sent_late));
        if self.is_large(bytes) && self.program.rule(sender, send).blocks_on_large_sends() {
            let source = Source::Post { task: receiver, call: post };
            edges[sender as usize].push(Edge::new(send, source, link.is_posted_late));
        }
        for (task, call) in [(sender, send), (receiver, post), (receiver, completion)] {
            has_message[task as usize][call as usize] = true;
        }
    }

    /// Also counts the task's calls without a message, and its unmodelled ones.
    fn add_collective_edges(&self, task: u32, edges: &mut Array<Edge>, has_message: &[bool]) -> (u64, u64) {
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
            if let Some(instance) = instance {
                let last_entry_ns = self.collectives.instances[instance as usize].last_entry_ns;
                edges.push(Edge::new(
                    call,
                    Source::Collective(instance),
                    last_entry_ns > self.program.call(task, call).entry,
                ));
            }
            without_message += u64::from(rule.expects_message() && !has_message);
            unmodelled += u64::from(rule == Rule::Unmodelled);
        }
        (without_message, unmodelled)
    }
}

/// A counting sort by call, since there are about as many calls as edges.
fn sorted(edges: &Array<Edge>, calls: usize) -> Array<Edge> {
    let mut next = Array::filled(0u32, calls);
    edges.iter().for_each(|edge| next[edge.call as usize] += 1);
    next.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
    let mut sorted = edges.clone();
    for edge in edges.iter() {
        let slot = &mut next[edge.call as usize];
        sorted[*slot as usize] = *edge;
        *slot += 1;
    }
    sorted.chunk_by_mut(|a, b| a.call == b.call).for_each(<[_]>::sort_unstable);
    sorted
}
