//! Takes every task through its script.

use poplake_model::{Array, MpiOperation};

use super::agenda::{Agenda, Event};
use super::groups::Group;
use super::processors::Processors;
use super::script::{Action, Message, Script};
use super::traffic::{Cargo, Traffic, Transfer};
use crate::link::collectives::{Arrival, Root};
use crate::link::graph::Graph;
use crate::machine::hardware::Machine;
use crate::machine::placement::{Placement, PlacementError};
use crate::pace::{Change, Pace};
use crate::rules::Rule;
use crate::timeline::Timeline;

pub fn simulate<'a>(
    graph: &'a Graph,
    script: &Script,
    machine: &Machine,
    changes: &[Change],
) -> Result<Timeline<'a>, PlacementError> {
    let program = &graph.program;
    let placement = Placement::new(machine, program.tasks.len() as u32)?;
    let cpu_speeds = program.task_ids().map(|task| placement.node_of(task).cpu_speed).collect();
    let mut simulation = Simulation {
        graph,
        script,
        machine,
        placement: &placement,
        groups: graph.collectives.groups.iter().map(|members| Group::new(members, &placement)).collect(),
        timeline: Timeline::new(program, Pace::new(cpu_speeds, changes, &program.budget)),
        agenda: Agenda::default(),
        traffic: Traffic::new(machine, &placement),
        processors: placement.nodes.iter().map(|node| Processors::new(node.processors)).collect(),
        tasks: vec![Progress::default(); program.tasks.len()],
        messages: program.budget.filled(Delivery::default(), script.messages.len()),
        meetings: graph.budget().filled(Meeting::default(), graph.collectives.instances.len()),
    };
    simulation.run();
    Ok(simulation.timeline)
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// Runs ahead of the agenda while the task needs nobody.
    clock_ns: i64,
    step: usize,
    has_paid_latency: bool,
    blocked_in: Option<Action>,
}

#[derive(Clone, Copy, Default)]
struct Delivery {
    is_sent: bool,
    is_posted: bool,
    has_arrived: bool,
}

#[derive(Clone, Copy, Default)]
struct Meeting {
    arrived: u32,
    has_ended: bool,
}

struct Simulation<'a, 's> {
    graph: &'a Graph,
    script: &'s Script,
    machine: &'s Machine,
    placement: &'s Placement,
    groups: Vec<Group>,
    timeline: Timeline<'a>,
    agenda: Agenda,
    traffic: Traffic<'s>,
    /// Per node.
    processors: Vec<Processors>,
    tasks: Vec<Progress>,
    messages: Array<Delivery>,
    meetings: Array<Meeting>,
}

impl Simulation<'_, '_> {
    fn run(&mut self) {
        let mut tasks = self.graph.program.task_ids();
        for task in tasks.clone() {
            self.processors[self.placement.host(task)].request(task, &mut self.agenda);
        }
        while let Some(event) = self.agenda.take_next() {
            self.graph.budget().keep_pace();
            match event {
                Event::Resume(task) => self.resume(task),
                Event::TransferEnd(number) => self.deliver(number),
                Event::CollectiveEnd(instance) => {
                    self.traffic.network_buses.release(event, &mut self.agenda);
                    self.end_collective(instance);
                }
            }
        }
        assert!(tasks.all(|task| self.timeline.has_ended(task)), "a script has no deadlock");
    }

    /// Runs a task until it is ahead of the others, has to wait, or ends.
    fn resume(&mut self, task: u32) {
        let now_ns = self.agenda.now_ns();
        self.tasks[task as usize].clock_ns = now_ns;
        loop {
            let action = self.compute_until_action(task);
            if let Some(action) = action {
                self.pay_latency(task, action);
            }
            let lead_ns = self.tasks[task as usize].clock_ns - now_ns;
            if lead_ns > 0 && !action.is_some_and(|action| self.is_settled(action)) {
                return self.agenda.add(lead_ns, Event::Resume(task));
            }
            match action {
                Some(action) if self.perform(task, action) => self.next_step(task),
                _ => {
                    self.tasks[task as usize].blocked_in = action;
                    return self.processors[self.placement.host(task)].release(&mut self.agenda);
                }
            }
        }
    }

    /// Goes through the calls before the task's next step. `None` if it gets to the task's end.
    fn compute_until_action(&mut self, task: u32) -> Option<Action> {
        let program = &self.graph.program;
        let progress = &mut self.tasks[task as usize];
        let step = self.script.steps[task as usize].get(progress.step);
        let last_call = step.map_or(program.task(task).calls.len() as u32, |step| step.call);
        for call in self.timeline.reached(task)..=last_call {
            // Dimemas takes file calls for computation.
            if let Some(left) = call.checked_sub(1).filter(|left| program.rule(task, *left) == Rule::FileIo) {
                let length_ns = self.timeline.pace.on_cpu(task, program.call(task, left).length_ns());
                progress.clock_ns = progress.clock_ns.saturating_add(length_ns);
            }
            progress.clock_ns = self.timeline.enter_next(task, progress.clock_ns);
        }
        step.map(|step| step.action)
    }

    fn pay_latency(&mut self, task: u32, action: Action) {
        if !std::mem::replace(&mut self.tasks[task as usize].has_paid_latency, true) {
            let latency_ns = self.latency_ns(task, action);
            let progress = &mut self.tasks[task as usize];
            progress.clock_ns = progress.clock_ns.saturating_add(latency_ns);
        }
    }

    fn latency_ns(&self, task: u32, action: Action) -> i64 {
        let collective_latency_ns = |instance: u32, applies_to: fn(MpiOperation) -> bool| {
            let instance = self.graph.collectives.get(instance);
            let group = &self.groups[instance.group as usize];
            if applies_to(instance.operation) { group.latency_ns(self.placement.node_of(task)) } else { 0 }
        };
        match action {
            Action::Post(_) | Action::AwaitPost(_) => 0,
            Action::Send(message) | Action::Receive(message) => {
                let Message { sender, receiver, .. } = self.script.messages[message as usize];
                self.placement.latency_ns(sender, receiver)
            }
            Action::Join(position) => collective_latency_ns(self.arrival(task, position).instance, |operation| {
                operation == MpiOperation::Reduce || operation.is_non_blocking_collective()
            }),
            Action::AwaitCollective(instance) => {
                collective_latency_ns(instance, MpiOperation::is_non_blocking_collective)
            }
        }
    }

    /// Whether nothing that happens before the task's clock could matter to the action. That spares an event.
    fn is_settled(&self, action: Action) -> bool {
        matches!(action, Action::Receive(message) if self.messages[message as usize].has_arrived)
    }

    /// Returns whether the task can go on.
    fn perform(&mut self, task: u32, action: Action) -> bool {
        match action {
            Action::Post(message) => {
                self.post(message);
                true
            }
            Action::Send(message) => {
                self.send(message);
                true
            }
            Action::AwaitPost(message) => self.messages[message as usize].is_posted,
            Action::Receive(message) => {
                self.post(message);
                self.messages[message as usize].has_arrived
            }
            Action::Join(position) => self.join(task, self.arrival(task, position)),
            Action::AwaitCollective(instance) => self.meetings[instance as usize].has_ended,
        }
    }

    fn next_step(&mut self, task: u32) {
        let progress = &mut self.tasks[task as usize];
        progress.step += 1;
        progress.has_paid_latency = false;
    }

    fn wake_if_blocked_in(&mut self, task: u32, action: Action) {
        if self.tasks[task as usize].blocked_in == Some(action) {
            self.wake(task);
        }
    }

    fn wake(&mut self, task: u32) {
        self.tasks[task as usize].blocked_in = None;
        self.next_step(task);
        self.processors[self.placement.host(task)].request(task, &mut self.agenda);
    }
}

/// Messages. A small one leaves when it is sent, and a large one once it is also posted.
impl Simulation<'_, '_> {
    fn send(&mut self, message: u32) {
        let delivery = &mut self.messages[message as usize];
        delivery.is_sent = true;
        if delivery.is_posted || !self.graph.is_large(self.script.messages[message as usize].bytes) {
            self.depart(message);
        }
    }

    fn post(&mut self, message: u32) {
        let Message { sender, bytes, .. } = self.script.messages[message as usize];
        let delivery = &mut self.messages[message as usize];
        if !self.graph.is_large(bytes) || std::mem::replace(&mut delivery.is_posted, true) {
            return;
        }
        if delivery.is_sent {
            self.depart(message);
        }
        self.wake_if_blocked_in(sender, Action::AwaitPost(message));
    }

    fn depart(&mut self, message: u32) {
        let Message { sender, receiver, bytes } = self.script.messages[message as usize];
        self.traffic.start(Transfer { sender, receiver, bytes, cargo: Cargo::Message(message) }, &mut self.agenda);
    }

    fn deliver(&mut self, number: u32) {
        let transfer = self.traffic.finish(number, &mut self.agenda);
        match transfer.cargo {
            Cargo::Message(message) => {
                self.messages[message as usize].has_arrived = true;
                self.wake_if_blocked_in(transfer.receiver, Action::Receive(message));
            }
            Cargo::Contribution(instance) => {
                if self.count_in(instance) {
                    self.end_collective(instance);
                }
                self.wake(transfer.sender);
            }
        }
    }
}

/// Collectives. In a reduction each member sends to the root. Any other takes all buses once its members are there.
impl Simulation<'_, '_> {
    fn arrival(&self, task: u32, position: u32) -> Arrival {
        self.graph.collectives.arrivals[task as usize][position as usize]
    }

    /// Returns whether the task can go on.
    fn join(&mut self, task: u32, Arrival { instance, sizes, .. }: Arrival) -> bool {
        let collective = self.graph.collectives.get(instance);
        let reduction_root = collective.root.filter(|_| collective.operation == MpiOperation::Reduce);
        if let Some(root) = reduction_root.filter(|root| root.task != task) {
            let cargo = Cargo::Contribution(instance);
            self.traffic
                .start(Transfer { sender: task, receiver: root.task, bytes: sizes.sent, cargo }, &mut self.agenda);
            return false;
        }
        match (self.count_in(instance), reduction_root) {
            (false, _) => {}
            (true, Some(_)) => self.end_collective(instance),
            (true, None) => self.start_collective(instance, collective.root.unwrap_or(Root { task, sizes })),
        }
        true
    }

    /// Returns whether all members are there now.
    fn count_in(&mut self, instance: u32) -> bool {
        let meeting = &mut self.meetings[instance as usize];
        meeting.arrived += 1;
        meeting.arrived as usize == self.graph.collectives.members(instance).len()
    }

    /// Where no root is flagged, the last to arrive stands in for it.
    fn start_collective(&mut self, instance: u32, root: Root) {
        let collective = self.graph.collectives.get(instance);
        let group = &self.groups[collective.group as usize];
        let cost_ns = group.cost_ns(self.machine, collective.operation, self.placement.node_of(root.task), root.sizes);
        self.traffic.network_buses.request(cost_ns, Event::CollectiveEnd(instance), &mut self.agenda);
    }

    fn end_collective(&mut self, instance: u32) {
        self.meetings[instance as usize].has_ended = true;
        for &member in self.graph.collectives.members(instance) {
            self.wake_if_blocked_in(member, Action::AwaitCollective(instance));
        }
    }
}
