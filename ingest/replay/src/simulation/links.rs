//! Hands out the links of nodes, and of tasks inside a node.

use std::collections::VecDeque;

use crate::machine::hardware::Links;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Out,
    In,
}

use Direction::{In, Out};

/// The two links that a transfer needs.
#[derive(Clone, Copy, Debug, Default)]
struct Claim {
    /// By [`Direction`]: the source's port, then the destination's.
    ports: [usize; 2],
    holds: [bool; 2],
}

/// The links of one node or task, and the transfers that wait for them.
struct Port {
    links: Links,
    /// By [`Direction`].
    in_use: [u32; 2],
    waiting: [VecDeque<u32>; 2],
    /// Transfers that hold an output link here while they wait at their destination.
    stalled: VecDeque<u32>,
}

/// The ports of all nodes, or of all tasks. Transfers are known by numbers that the caller gives them.
pub struct Ports {
    ports: Vec<Port>,
    claims: Vec<Claim>,
}

impl Ports {
    pub fn new(links: impl Iterator<Item = Links>) -> Self {
        let port = |links| Port { links, in_use: [0; 2], waiting: Default::default(), stalled: VecDeque::new() };
        Self { ports: links.map(port).collect(), claims: Vec::new() }
    }

    pub fn announce(&mut self, transfer: u32, source: usize, destination: usize) {
        if self.claims.len() <= transfer as usize {
            self.claims.resize(transfer as usize + 1, Claim::default());
        }
        self.claims[transfer as usize] = Claim { ports: [source, destination], holds: [false; 2] };
    }

    /// Between tasks, a transfer keeps its first link while it waits for its second. Returns whether it has both.
    pub fn take_in_turn(&mut self, transfer: u32) -> bool {
        let [source, destination] = self.claims[transfer as usize].ports;
        if source == destination {
            return true;
        }
        // Two transfers in opposite directions must not each hold what the other needs.
        let is_reversed = self.ports[source].is_half_duplex() && source > destination;
        for direction in if is_reversed { [In, Out] } else { [Out, In] } {
            if !self.take(transfer, direction) {
                self.wait(transfer, direction);
                return false;
            }
        }
        true
    }

    /// Between nodes, a transfer that can start takes its links from those that cannot. Returns whether it has both.
    pub fn take_or_steal(&mut self, transfer: u32) -> bool {
        let has_output = self.take(transfer, Out);
        if !has_output && self.port(transfer, Out).stalled.is_empty() {
            self.wait(transfer, Out);
            return false;
        }
        let destination = self.port(transfer, In);
        let can_steal_input = destination.is_half_duplex() && !destination.stalled.is_empty();
        if !destination.has_free(In) && !can_steal_input {
            self.wait(transfer, if has_output { In } else { Out });
            if has_output && self.port(transfer, Out).links != Links::Unlimited {
                self.port(transfer, Out).stalled.push_back(transfer);
            }
            return false;
        }
        if !has_output {
            self.steal(transfer, Out);
        }
        if !self.take(transfer, In) {
            self.steal(transfer, In);
        }
        true
    }

    /// Frees one of a transfer's links, and returns the queues of its port that may move up, in order.
    pub fn release(&mut self, transfer: u32, direction: Direction) -> &'static [Direction] {
        if !std::mem::take(&mut self.claims[transfer as usize].holds[direction as usize]) {
            return &[];
        }
        let port = self.port(transfer, direction);
        port.in_use[direction as usize] -= 1;
        match (direction, port.is_half_duplex()) {
            (Out, false) => &[Out],
            (In, false) => &[In],
            (Out, true) => &[In, Out],
            (In, true) => &[Out, In],
        }
    }

    /// Takes the first transfer off a queue of the port at one end of `finished`.
    pub fn next_in_line(&mut self, finished: u32, end: Direction, queue: Direction) -> Option<u32> {
        let next = self.port(finished, end).waiting[queue as usize].pop_front()?;
        if queue == In {
            remove(&mut self.port(next, Out).stalled, next);
        }
        Some(next)
    }

    fn take(&mut self, transfer: u32, direction: Direction) -> bool {
        let index = direction as usize;
        if !self.claims[transfer as usize].holds[index] && self.port(transfer, direction).has_free(direction) {
            self.port(transfer, direction).in_use[index] += 1;
            self.claims[transfer as usize].holds[index] = true;
        }
        self.claims[transfer as usize].holds[index]
    }

    /// The transfer that loses its link is the first to get one again.
    fn steal(&mut self, thief: u32, direction: Direction) {
        let Some(victim) = self.port(thief, direction).stalled.pop_front() else { return };
        remove(&mut self.port(victim, In).waiting[In as usize], victim);
        self.release(victim, Out);
        self.port(victim, Out).waiting[Out as usize].push_front(victim);
        self.take(thief, direction);
    }

    fn wait(&mut self, transfer: u32, direction: Direction) {
        self.port(transfer, direction).waiting[direction as usize].push_back(transfer);
    }

    fn port(&mut self, transfer: u32, end: Direction) -> &mut Port {
        &mut self.ports[self.claims[transfer as usize].ports[end as usize]]
    }
}

impl Port {
    fn has_free(&self, direction: Direction) -> bool {
        let [outputs_in_use, inputs_in_use] = self.in_use;
        match (self.links, direction) {
            (Links::Unlimited, _) => true,
            (Links::HalfDuplex(links), _) => outputs_in_use + inputs_in_use < links,
            (Links::FullDuplex { outputs, .. }, Out) => outputs_in_use < outputs,
            (Links::FullDuplex { inputs, .. }, In) => inputs_in_use < inputs,
        }
    }

    fn is_half_duplex(&self) -> bool {
        matches!(self.links, Links::HalfDuplex(_))
    }
}

fn remove(queue: &mut VecDeque<u32>, transfer: u32) {
    if let Some(position) = queue.iter().position(|queued| *queued == transfer) {
        queue.remove(position);
    }
}
