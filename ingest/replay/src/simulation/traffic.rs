//! Takes transfers through links and buses.

use super::agenda::{Agenda, Event};
use super::buses::Buses;
use super::links::{Direction, Ports};
use crate::machine::hardware::Machine;
use crate::machine::placement::Placement;

#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub sender: u32,
    pub receiver: u32,
    pub bytes: u32,
    pub cargo: Cargo,
}

#[derive(Clone, Copy, Debug)]
pub enum Cargo {
    /// Index into the script's messages.
    Message(u32),
    /// A member's share of this instance of `MPI_Reduce`.
    Contribution(u32),
}

pub struct Traffic<'a> {
    placement: &'a Placement,
    bytes_per_ns: f64,
    /// Those under way or waiting, by number. The numbers of finished ones are used again.
    transfers: Vec<Transfer>,
    free_numbers: Vec<u32>,
    node_ports: Ports,
    task_ports: Ports,
    /// Between nodes. Collectives take them too.
    pub network_buses: Buses,
    /// Per node.
    inside_buses: Vec<Buses>,
}

impl<'a> Traffic<'a> {
    pub fn new(machine: &Machine, placement: &'a Placement) -> Self {
        Self {
            placement,
            bytes_per_ns: machine.bytes_per_ns,
            transfers: Vec::new(),
            free_numbers: Vec::new(),
            node_ports: Ports::new(placement.nodes.iter().map(|node| node.links)),
            task_ports: Ports::new((0..placement.task_count()).map(|task| placement.node_of(task).inside.links)),
            network_buses: Buses::new(machine.buses),
            inside_buses: placement.nodes.iter().map(|node| Buses::new(node.inside.buses)).collect(),
        }
    }

    /// An [`Event::TransferEnd`] follows, once the transfer has had its links and a bus for long enough.
    pub fn start(&mut self, transfer: Transfer, agenda: &mut Agenda) {
        let number = self.free_numbers.pop().unwrap_or(self.transfers.len() as u32);
        match self.transfers.get_mut(number as usize) {
            Some(slot) => *slot = transfer,
            None => self.transfers.push(transfer),
        }
        let Transfer { sender, receiver, .. } = transfer;
        match self.common_node(number) {
            Some(_) => self.task_ports.announce(number, sender as usize, receiver as usize),
            None => self.node_ports.announce(number, self.placement.host(sender), self.placement.host(receiver)),
        }
        self.advance(number, agenda);
    }

    /// Passes a transfer's links and bus on to those that wait for them.
    pub fn finish(&mut self, number: u32, agenda: &mut Agenda) -> Transfer {
        let common_node = self.common_node(number);
        for end in [Direction::Out, Direction::In] {
            for &queue in self.ports(common_node).release(number, end) {
                if let Some(next) = self.ports(common_node).next_in_line(number, end, queue) {
                    self.advance(next, agenda);
                }
            }
        }
        self.buses(common_node).release(Event::TransferEnd(number), agenda);
        self.free_numbers.push(number);
        self.transfers[number as usize]
    }

    /// Tries for the links, and with them asks for a bus.
    fn advance(&mut self, number: u32, agenda: &mut Agenda) {
        let common_node = self.common_node(number);
        let (has_links, bytes_per_ns) = match common_node {
            Some(node) => (self.task_ports.take_in_turn(number), self.placement.nodes[node].inside.bytes_per_ns),
            None => (self.node_ports.take_or_steal(number), self.bytes_per_ns),
        };
        if has_links {
            let length_ns = (f64::from(self.transfers[number as usize].bytes) / bytes_per_ns).round() as i64;
            self.buses(common_node).request(length_ns, Event::TransferEnd(number), agenda);
        }
    }

    /// `None` for a transfer between nodes.
    fn common_node(&self, number: u32) -> Option<usize> {
        let Transfer { sender, receiver, .. } = self.transfers[number as usize];
        Some(self.placement.host(sender)).filter(|node| *node == self.placement.host(receiver))
    }

    fn ports(&mut self, common_node: Option<usize>) -> &mut Ports {
        if common_node.is_some() { &mut self.task_ports } else { &mut self.node_ports }
    }

    fn buses(&mut self, common_node: Option<usize>) -> &mut Buses {
        common_node.map_or(&mut self.network_buses, |node| &mut self.inside_buses[node])
    }
}
