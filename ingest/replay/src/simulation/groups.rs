//! How a communicator's members lie on the nodes, and what its collectives cost for that.

use std::collections::BTreeMap;

use poplake_model::MpiOperation;

use crate::machine::collectives::Level;
use crate::machine::hardware::{Machine, Node};
use crate::machine::placement::Placement;
use crate::program::Sizes;

pub struct Group {
    node_count: u32,
    /// The insides of its nodes, each kind once.
    insides: Vec<Level>,
}

impl Group {
    pub fn new(members: &[u32], placement: &Placement) -> Self {
        let mut members_per_node: BTreeMap<usize, u32> = BTreeMap::new();
        for &member in members {
            *members_per_node.entry(placement.host(member)).or_default() += 1;
        }
        let inside = |(&node, &parties): (&usize, &u32)| {
            let inside = placement.nodes[node].inside;
            Level { parties, latency_ns: inside.latency_ns, bytes_per_ns: inside.bytes_per_ns, buses: 0 }
        };
        let mut insides: Vec<Level> = members_per_node.iter().map(inside).collect();
        insides.dedup();
        Self { node_count: members_per_node.len() as u32, insides }
    }

    /// The phases between nodes, and those inside the slowest node. `node` is that of the member whose `sizes` count.
    pub fn cost_ns(&self, machine: &Machine, operation: MpiOperation, node: &Node, sizes: Sizes) -> i64 {
        let model = machine.collectives.of(operation);
        let network = Level {
            parties: self.node_count,
            latency_ns: node.latency_ns,
            bytes_per_ns: machine.bytes_per_ns,
            buses: machine.buses,
        };
        let between_ns = if machine.node_count() > 1 { model.cost_ns(network, sizes) } else { 0.0 };
        let inside_ns = self.insides.iter().map(|inside| model.cost_ns(*inside, sizes)).fold(0.0, f64::max);
        (between_ns + inside_ns).round() as i64
    }

    /// What a member on `node` pays to start or to complete a collective that does not hold all members at once.
    pub fn latency_ns(&self, node: &Node) -> i64 {
        let shares_a_node = self.insides.iter().any(|inside| inside.parties > 1);
        let between_ns = if self.node_count > 1 { node.latency_ns } else { 0 };
        let inside_ns = if shares_a_node { node.inside.latency_ns } else { 0 };
        between_ns.max(inside_ns)
    }
}
