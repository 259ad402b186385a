//! The main figures of a machine, each of which a user may set.

use super::hardware::{Links, Machine, Mapping, Node};

/// What is `None` stays as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    /// Between nodes.
    pub latency_ns: Option<i64>,
    pub bytes_per_ns: Option<f64>,
    pub cpu_speed: Option<f64>,
    /// Nodes get a processor for each.
    pub ranks_per_node: Option<u32>,
    /// Inside a node.
    pub node_latency_ns: Option<i64>,
    pub node_bytes_per_ns: Option<f64>,
    /// Of a node, each way; 0 for any number.
    pub links: Option<u32>,
    /// 0 for any number.
    pub buses: Option<u32>,
}

impl Settings {
    /// Whether one is set that means nothing without nodes and queues.
    pub fn need_machine(&self) -> bool {
        let plain = Self {
            latency_ns: self.latency_ns,
            bytes_per_ns: self.bytes_per_ns,
            cpu_speed: self.cpu_speed,
            ..Self::default()
        };
        *self != plain
    }

    fn applied_to(&self, mut node: Node) -> Node {
        node.latency_ns = self.latency_ns.unwrap_or(node.latency_ns);
        node.cpu_speed = self.cpu_speed.unwrap_or(node.cpu_speed);
        node.processors = node.processors.max(self.ranks_per_node.unwrap_or(0));
        node.links = self.links.map_or(node.links, |links| Links::new(links, links));
        node.inside.latency_ns = self.node_latency_ns.unwrap_or(node.inside.latency_ns);
        node.inside.bytes_per_ns = self.node_bytes_per_ns.unwrap_or(node.inside.bytes_per_ns);
        node
    }
}

impl Machine {
    pub fn with(&self, settings: &Settings) -> Self {
        let mut machine = self.clone();
        machine.bytes_per_ns = settings.bytes_per_ns.unwrap_or(self.bytes_per_ns);
        machine.buses = settings.buses.unwrap_or(self.buses);
        if let Some(ranks) = settings.ranks_per_node {
            machine.mapping = Mapping::PerNode(ranks);
        }
        for group in &mut machine.node_groups {
            group.node = settings.applied_to(group.node);
        }
        machine
    }

    /// The machine's own figures, less those that differ between its nodes.
    pub fn settings(&self) -> Settings {
        let links_each_way = |node: &Node| match node.links {
            Links::Unlimited => Some(0),
            Links::FullDuplex { inputs, outputs } if inputs == outputs => Some(inputs),
            _ => None,
        };
        Settings {
            latency_ns: self.common(|node| node.latency_ns),
            bytes_per_ns: Some(self.bytes_per_ns),
            cpu_speed: self.common(|node| node.cpu_speed),
            ranks_per_node: match self.mapping {
                Mapping::PerNode(ranks) => Some(ranks),
                Mapping::FillNodes => self.common(|node| node.processors),
                Mapping::Interleaved | Mapping::Listed(_) => None,
            },
            node_latency_ns: self.common(|node| node.inside.latency_ns),
            node_bytes_per_ns: self.common(|node| node.inside.bytes_per_ns),
            links: self.common(links_each_way).flatten(),
            buses: Some(self.buses),
        }
    }

    fn common<T: PartialEq>(&self, property: impl Fn(&Node) -> T) -> Option<T> {
        let mut values = self.node_groups.iter().map(|group| property(&group.node));
        let first = values.next()?;
        values.all(|value| value == first).then_some(first)
    }
}
