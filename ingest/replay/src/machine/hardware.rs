//! What a machine is made of.

use super::collectives::CollectiveModels;

/// Nodes on one network. The default has as many as needed, one rank on each, one link each way, and no costs.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// Nodes are numbered through the groups, from 0.
    pub(crate) node_groups: Vec<NodeGroup>,
    pub(crate) bytes_per_ns: f64,
    /// How many transfers between nodes can be under way at once; 0 for any number.
    pub(crate) buses: u32,
    pub(crate) mapping: Mapping,
    pub(crate) collectives: CollectiveModels,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeGroup {
    pub count: u32,
    pub node: Node,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub processors: u32,
    /// Computation is divided by this.
    pub cpu_speed: f64,
    /// Towards other nodes.
    pub latency_ns: i64,
    pub links: Links,
    pub inside: Inside,
}

/// Communication between the tasks of one node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inside {
    pub latency_ns: i64,
    pub bytes_per_ns: f64,
    /// 0 for any number.
    pub buses: u32,
    /// Of each task.
    pub links: Links,
}

/// A transfer takes an output link at its source and an input link at its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    Unlimited,
    /// Each serves one direction at a time.
    HalfDuplex(u32),
    FullDuplex {
        inputs: u32,
        outputs: u32,
    },
}

/// Which node each task runs on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mapping {
    /// As many as a node has processors, and any left over on the last node.
    FillNodes,
    PerNode(u32),
    /// One on each node in turn.
    Interleaved,
    Listed(Vec<u32>),
}

impl Default for Machine {
    fn default() -> Self {
        let inside = Inside { latency_ns: 0, bytes_per_ns: f64::INFINITY, buses: 0, links: Links::Unlimited };
        let node = Node { processors: 1, cpu_speed: 1.0, latency_ns: 0, links: Links::new(1, 1), inside };
        Self {
            node_groups: vec![NodeGroup { count: u32::MAX, node }],
            bytes_per_ns: f64::INFINITY,
            buses: 0,
            mapping: Mapping::PerNode(1),
            collectives: CollectiveModels::default(),
        }
    }
}

impl Machine {
    pub(crate) fn node_count(&self) -> u64 {
        self.node_groups.iter().map(|group| u64::from(group.count)).sum()
    }

    pub(crate) fn node(&self, mut number: u32) -> Option<Node> {
        for group in &self.node_groups {
            if number < group.count {
                return Some(group.node);
            }
            number -= group.count;
        }
        None
    }
}

impl Links {
    /// As Dimemas reads the two numbers.
    pub fn new(inputs: u32, outputs: u32) -> Self {
        match (inputs, outputs) {
            (0, 0) => Self::Unlimited,
            (0, links) | (links, 0) => Self::HalfDuplex(links),
            _ => Self::FullDuplex { inputs, outputs },
        }
    }
}
