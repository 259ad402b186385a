//! Puts a program's tasks on a machine's nodes.

use rustc_hash::FxHashMap;

use super::hardware::{Machine, Mapping, Node};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlacementError {
    #[error("rank {rank} would run on node {node}, counted from 0, but the machine has {nodes} nodes")]
    NoSuchNode { rank: u32, node: u32, nodes: u64 },
    #[error("the run has {ranks} ranks, but the machine's \"mapping information\" places only {placed}")]
    ShortList { ranks: u32, placed: usize },
}

#[derive(Debug)]
pub struct Placement {
    /// Those in use.
    pub nodes: Vec<Node>,
    /// Per task, an index into `nodes`.
    hosts: Vec<u32>,
}

impl Placement {
    pub fn new(machine: &Machine, task_count: u32) -> Result<Self, PlacementError> {
        let mut placement = Self { nodes: Vec::new(), hosts: Vec::new() };
        let mut indices = FxHashMap::default();
        for (rank, number) in (0..).zip(node_numbers(machine, task_count)?) {
            let missing = || PlacementError::NoSuchNode { rank, node: number, nodes: machine.node_count() };
            let index = *indices.entry(number).or_insert(placement.nodes.len());
            if index == placement.nodes.len() {
                placement.nodes.push(machine.node(number).ok_or_else(missing)?);
            }
            placement.hosts.push(index as u32);
        }
        Ok(placement)
    }

    pub fn task_count(&self) -> u32 {
        self.hosts.len() as u32
    }

    /// The index of a task's node.
    pub fn host(&self, task: u32) -> usize {
        self.hosts[task as usize] as usize
    }

    pub fn node_of(&self, task: u32) -> &Node {
        &self.nodes[self.host(task)]
    }

    /// Both ends of a message pay that of the sender's node.
    pub fn latency_ns(&self, sender: u32, receiver: u32) -> i64 {
        let node = self.node_of(sender);
        if self.host(sender) == self.host(receiver) { node.inside.latency_ns } else { node.latency_ns }
    }
}

fn node_numbers(machine: &Machine, task_count: u32) -> Result<Vec<u32>, PlacementError> {
    let tasks = 0..task_count;
    Ok(match &machine.mapping {
        Mapping::PerNode(ranks) => tasks.map(|task| task / ranks.max(&1)).collect(),
        Mapping::Interleaved => tasks.map(|task| (u64::from(task) % machine.node_count()) as u32).collect(),
        Mapping::FillNodes => {
            let nodes = (0..).map_while(|number| Some((number, machine.node(number)?)));
            let processors = nodes.flat_map(|(number, node)| std::iter::repeat_n(number, node.processors as usize));
            let overflow = std::iter::repeat((machine.node_count() - 1) as u32);
            processors.chain(overflow).take(task_count as usize).collect()
        }
        Mapping::Listed(numbers) => {
            let too_short = PlacementError::ShortList { ranks: task_count, placed: numbers.len() };
            numbers.get(..task_count as usize).ok_or(too_short)?.to_vec()
        }
    })
}
