//! What each task does in each call. One script serves any number of machines.

use poplake_model::Array;
use rustc_hash::FxHashSet;

use crate::link::edge::{Edge, Source};
use crate::link::graph::Graph;
use crate::rules::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub call: u32,
    pub action: Action,
}

/// In the order in which one call does them: all that others may need comes before any waiting.
///
/// The numbers are those of messages, except where said.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// Lets a large message leave.
    Post(u32),
    Send(u32),
    /// A position among the task's arrivals at collectives.
    Join(u32),
    AwaitPost(u32),
    /// Posts if nothing has, and waits for the message.
    Receive(u32),
    /// An instance.
    AwaitCollective(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Message {
    pub sender: u32,
    pub receiver: u32,
    pub bytes: u32,
}

pub struct Script {
    pub messages: Array<Message>,
    /// Per task, in order.
    pub steps: Vec<Array<Step>>,
}

impl Script {
    /// Leaves out the waits that the ideal replay drops to break deadlocks, so that no simulation has one.
    pub fn of(graph: &Graph) -> Self {
        let script = Self { messages: graph.program.budget.array(), steps: graph.program.array_per_task() };
        let mut writer = Writer { graph, dropped: graph.ideal().repairs.dropped_edges(graph), script };
        for task in graph.program.task_ids() {
            writer.add_task(task);
        }
        writer.script.steps.iter_mut().for_each(|steps| steps.sort_unstable());
        writer.script
    }
}

struct Writer<'a> {
    graph: &'a Graph,
    /// Each with its task.
    dropped: FxHashSet<(u32, Edge)>,
    script: Script,
}

impl Writer<'_> {
    fn add_task(&mut self, task: u32) {
        let graph = self.graph;
        let mut in_order = Vec::new();
        for edges in graph.edges_by_call(task) {
            // One call takes its messages in the order in which they were really sent.
            edges.clone_into(&mut in_order);
            in_order.sort_by_key(|edge| graph.real_source(*edge).1);
            for &edge in &in_order {
                match edge.source() {
                    Source::Send { .. } => self.add_message(task, edge, edges.len() == 1),
                    Source::Collective(instance) if self.is_kept(task, edge) => {
                        self.push(task, edge.call, Action::AwaitCollective(instance));
                    }
                    Source::Collective(_) | Source::Post { .. } => {}
                }
            }
        }
        for (position, arrival) in (0..).zip(&graph.collectives.arrivals[task as usize]) {
            self.push(task, arrival.call, Action::Join(position));
        }
    }

    /// Adds the steps of both ends. `is_alone` if the completing call has no other edge.
    fn add_message(&mut self, receiver: u32, edge: Edge, is_alone: bool) {
        let Source::Send { task: sender, call: send, post, bytes } = edge.source() else { return };
        let program = &self.graph.program;
        let message = self.script.messages.len() as u32;
        self.script.messages.push(Message { sender, receiver, bytes });
        self.push(sender, send, Action::Send(message));
        let is_awaited = self.is_kept(receiver, edge);
        if is_awaited {
            self.push(receiver, edge.call, Action::Receive(message));
        }
        if !self.graph.is_large(bytes) {
            return;
        }
        // A blocking receive pays the latency before it posts.
        let receive_posts =
            is_awaited && is_alone && post == edge.call && program.rule(receiver, post) == Rule::Receive;
        if !receive_posts {
            self.push(receiver, post, Action::Post(message));
        }
        let is_posted_late = program.call(receiver, post).entry > program.call(sender, send).entry;
        let wait_for_post = Edge::new(send, Source::Post { task: receiver, call: post }, is_posted_late);
        if program.rule(sender, send).blocks_on_large_sends() && self.is_kept(sender, wait_for_post) {
            self.push(sender, send, Action::AwaitPost(message));
        }
    }

    fn is_kept(&self, task: u32, edge: Edge) -> bool {
        !self.dropped.contains(&(task, edge))
    }

    fn push(&mut self, task: u32, call: u32, action: Action) {
        self.script.steps[task as usize].push(Step { call, action });
    }
}
