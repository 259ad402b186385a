//! Groups the collective calls of all tasks into instances: one node each, never an edge per pair of members.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use poplake_model::{Array, MpiOperation};

use super::alignment;
use super::skew::Violations;
use crate::program::{Collective, Program, Sizes};
use crate::rules::{Flow, Rule};

/// One collective operation, with a call on each member of its group.
#[derive(Clone, Debug)]
pub struct Instance {
    /// Index into [`Instances::groups`].
    pub group: u32,
    pub operation: MpiOperation,
    /// If one is flagged.
    pub root: Option<Root>,
    /// Who entered last in the real run, and when.
    pub last_task: u32,
    pub last_entry_ns: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub task: u32,
    pub sizes: Sizes,
}

/// A task's part in an instance.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub call: u32,
    pub instance: u32,
    pub sizes: Sizes,
    pub waits: bool,
}

#[derive(Debug)]
pub struct Instances {
    /// The members of each communicator in use.
    pub groups: Vec<Vec<u32>>,
    pub instances: Array<Instance>,
    /// Per task, in call order.
    pub arrivals: Vec<Array<Arrival>>,
    /// Calls left free because their instance lacks a member, disagrees or has no known communicator.
    pub incomplete: u64,
    pub(super) skew: Violations,
}

/// One member's call in the instance that is being put together.
#[derive(Clone, Copy)]
struct Part {
    task: u32,
    collective: Collective,
    operation: Option<MpiOperation>,
    entry_ns: i64,
    exit_ns: i64,
}

impl Instances {
    /// `collectives` has each task's collective calls.
    pub fn of(program: &Program, mut collectives: Vec<Array<Collective>>) -> Self {
        let mut found = Self {
            groups: Vec::new(),
            instances: program.budget.array(),
            arrivals: program.array_per_task(),
            incomplete: 0,
            skew: Violations::default(),
        };
        found.add_init(program);
        for (_, own) in program.task_ids().zip(&mut collectives) {
            own.sort_unstable_by_key(|collective| (collective.communicator, collective.call));
        }
        for (communicator, call_count) in call_counts(&collectives) {
            let members = program.communicators.get(&communicator).cloned().unwrap_or_default();
            let calls = Vec::from_iter(members.iter().map(|task| calls_on(communicator, &collectives[*task as usize])));
            let by_members: usize = calls.iter().map(|calls| calls.len()).sum();
            found.incomplete += (call_count - by_members) as u64;
            found.add_group(program, members, &calls);
        }
        for task in program.task_ids() {
            found.arrivals[task as usize].sort_unstable_by_key(|arrival| arrival.call);
        }
        found
    }

    pub fn get(&self, instance: u32) -> &Instance {
        &self.instances[instance as usize]
    }

    pub fn members(&self, instance: u32) -> &[u32] {
        &self.groups[self.get(instance).group as usize]
    }

    /// `MPI_Init` is a barrier among the tasks that have it.
    fn add_init(&mut self, program: &Program) {
        let mut members = Vec::new();
        let mut calls = Vec::new();
        for task in program.task_ids() {
            if let Some(call) = program.task(task).call_ids().find(|call| program.rule(task, *call) == Rule::Init) {
                members.push(task);
                calls.push(Collective { call, ..Collective::default() });
            }
        }
        self.add_group(program, members, &Vec::from_iter(calls.chunks(1)));
    }

    /// The k-th calls of all members form the k-th instance. A task alone waits for nobody.
    fn add_group(&mut self, program: &Program, members: Vec<u32>, calls: &[&[Collective]]) {
        if members.len() < 2 {
            return;
        }
        let orphans = if program.is_cut { alignment::orphans(program, &members, calls) } else { None };
        let orphans = orphans.unwrap_or_else(|| vec![0; members.len()]);
        let aligned: Vec<&[Collective]> = calls.iter().zip(orphans).map(|(calls, orphans)| &calls[orphans..]).collect();
        let rounds = aligned.iter().map(|calls| calls.len()).min().unwrap_or(0);
        self.incomplete += calls.iter().map(|calls| (calls.len() - rounds) as u64).sum::<u64>();

        let mut parts = Vec::with_capacity(members.len());
        for round in 0..rounds {
            parts.clear();
            parts.extend(members.iter().zip(&aligned).map(|(task, calls)| Part::new(program, *task, calls[round])));
            match agreed_operation(&parts) {
                Some(operation) => self.add_instance(operation, &parts),
                None => self.incomplete += parts.len() as u64,
            }
        }
        self.groups.push(members);
    }

    /// Belongs to the group that is pushed next.
    fn add_instance(&mut self, operation: MpiOperation, parts: &[Part]) {
        let Some(last) = parts.iter().max_by_key(|part| (part.entry_ns, Reverse(part.task))) else { return };
        let root = parts.iter().find(|part| part.collective.is_root);
        let only_root_waits = operation == MpiOperation::Reduce && root.is_some();
        let instance = self.instances.len() as u32;
        for part in parts {
            let Collective { call, sizes, is_root, .. } = part.collective;
            let waits = is_root || !only_root_waits;
            self.arrivals[part.task as usize].push(Arrival { call, instance, sizes, waits });
            if let Some(cause) = part.latest_cause(operation, root, last) {
                self.skew.check(cause.task, cause.entry_ns - part.exit_ns);
            }
        }
        self.instances.push(Instance {
            group: self.groups.len() as u32,
            operation,
            root: root.map(|root| Root { task: root.task, sizes: root.collective.sizes }),
            last_task: last.task,
            last_entry_ns: last.entry_ns,
        });
    }
}

impl Part {
    fn new(program: &Program, task: u32, collective: Collective) -> Self {
        program.budget.keep_pace();
        let call = program.call(task, collective.call);
        let operation = program.sites[call.site as usize].operation;
        Self { task, collective, operation, entry_ns: call.entry, exit_ns: call.exit }
    }

    /// The last member without which this call cannot have ended. One that moves no data may return at once.
    fn latest_cause<'a>(&self, operation: MpiOperation, root: Option<&'a Self>, last: &'a Self) -> Option<&'a Self> {
        if operation != MpiOperation::Barrier && self.collective.is_empty {
            return None;
        }
        match Flow::of(operation) {
            Flow::AllToAll => Some(last),
            Flow::FromRoot => root,
            Flow::ToRoot => self.collective.is_root.then_some(last),
            Flow::Unknown => None,
        }
    }
}

fn agreed_operation(parts: &[Part]) -> Option<MpiOperation> {
    let first = parts.first()?.operation?;
    parts.iter().all(|part| part.operation == Some(first)).then_some(first)
}

/// How many calls all tasks make on each communicator.
fn call_counts(collectives: &[Array<Collective>]) -> BTreeMap<i64, usize> {
    let mut counts = BTreeMap::new();
    for alike in collectives.iter().flat_map(|own| own.chunk_by(|a, b| a.communicator == b.communicator)) {
        *counts.entry(alike[0].communicator).or_default() += alike.len();
    }
    counts
}

/// `sorted` is in order of communicators.
fn calls_on(communicator: i64, sorted: &[Collective]) -> &[Collective] {
    let start = sorted.partition_point(|call| call.communicator < communicator);
    let end = sorted.partition_point(|call| call.communicator <= communicator);
    &sorted[start..end]
}
