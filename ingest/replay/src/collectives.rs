//! Groups the collective calls of all tasks into instances: one node each, never an edge per pair of members.

use std::collections::BTreeMap;

use crate::program::{Collective, Program};
use crate::rules::{Rule, always_synchronises};
use crate::spill::Array;

#[derive(Clone, Debug)]
pub(crate) struct Instance {
    /// Index into `Instances::groups`.
    pub group: u32,
    pub value: u32,
    /// The root's bytes, if a root is flagged.
    pub root_bytes: Option<u32>,
    /// Who entered last in the real run, and when.
    pub last_task: u32,
    pub last_entry_ns: i64,
}

/// A task's part in an instance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival {
    pub call: u32,
    pub instance: u32,
    pub bytes: u32,
    pub waits: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Instances {
    pub groups: Vec<Vec<u32>>,
    pub instances: Vec<Instance>,
    /// Per task, in call order.
    pub arrivals: Vec<Array<Arrival>>,
    /// Calls left free because their instance lacks a member, disagrees or has no known communicator.
    pub incomplete: u64,
}

impl Instances {
    pub fn of(program: &Program) -> Self {
        let mut found = Self { arrivals: vec![Array::default(); program.tasks.len()], ..Self::default() };
        found.add_init(program);
        let mut by_communicator: BTreeMap<i64, BTreeMap<u32, Array<Collective>>> = BTreeMap::new();
        for (task, calls) in (0..).zip(&program.tasks) {
            for collective in calls.collectives.iter() {
                by_communicator.entry(collective.communicator).or_default().entry(task).or_default().push(*collective);
            }
        }
        for (communicator, mut callers) in by_communicator {
            let members = program.communicators.get(&communicator).cloned().unwrap_or_default();
            let calls: Vec<_> = members.iter().map(|member| callers.remove(member).unwrap_or_default()).collect();
            found.incomplete += callers.values().map(|calls| calls.len() as u64).sum::<u64>();
            if members.len() > 1 {
                found.add_group(program, members, &calls);
            }
        }
        found.arrivals.iter_mut().for_each(|arrivals| arrivals.sort_unstable_by_key(|arrival| arrival.call));
        found
    }

    /// `MPI_Init` is a barrier among the tasks that have it.
    fn add_init(&mut self, program: &Program) {
        let init_of = |task: u32| {
            let mut calls = 0..program.tasks[task as usize].calls.len() as u32;
            let call = calls.find(|&call| program.rule(task, call) == Rule::Init)?;
            Some((task, Array::from_iter([Collective { call, communicator: 0, bytes: 0, is_root: false }])))
        };
        let (members, calls): (Vec<_>, Vec<_>) = (0..program.tasks.len() as u32).filter_map(init_of).unzip();
        if members.len() > 1 {
            self.add_group(program, members, &calls);
        }
    }

    fn add_group(&mut self, program: &Program, members: Vec<u32>, calls: &[Array<Collective>]) {
        let skipped = if program.is_cut { align(program, &members, calls) } else { None };
        let skipped = skipped.unwrap_or_else(|| vec![0; members.len()]);
        let rounds = calls.iter().zip(&skipped).map(|(calls, skipped)| calls.len() - skipped).min().unwrap_or(0);
        self.incomplete += calls.iter().map(|calls| (calls.len() - rounds) as u64).sum::<u64>();
        for round in 0..rounds {
            let parts = || (0..members.len()).map(|member| (members[member], calls[member][skipped[member] + round]));
            let site = program.site(members[0], calls[0][skipped[0] + round].call);
            if parts().any(|(task, part)| program.site(task, part.call).value != site.value) {
                self.incomplete += members.len() as u64;
                continue;
            }
            let root_bytes = parts().find(|(_, part)| part.is_root).map(|(_, part)| part.bytes);
            let group = self.groups.len() as u32;
            let mut instance = Instance { group, value: site.value, root_bytes, last_task: 0, last_entry_ns: -1 };
            for (task, Collective { call, bytes, is_root, .. }) in parts() {
                let waits = site.rule != Rule::Reduce || is_root || root_bytes.is_none();
                self.arrivals[task as usize].push(Arrival {
                    call,
                    instance: self.instances.len() as u32,
                    bytes,
                    waits,
                });
                let entry = program.call(task, call).entry;
                if entry > instance.last_entry_ns {
                    (instance.last_task, instance.last_entry_ns) = (task, entry);
                }
            }
            self.instances.push(instance);
        }
        self.groups.push(members);
    }
}

/// How many leading calls of each member have lost their partners to the cut.
///
/// Members line up at the first instance in which all overlap in real time. Only a call that always
/// synchronises is sure to overlap, so those are tried first.
fn align(program: &Program, members: &[u32], calls: &[Array<Collective>]) -> Option<Vec<usize>> {
    let first_overlap = |counts: fn(u32) -> bool| {
        let mut cursors = vec![0; members.len()];
        let mut latest_entry = i64::MIN;
        loop {
            let mut moved = false;
            for (member, &task) in members.iter().enumerate() {
                let is_candidate = |part: &Collective| {
                    counts(program.site(task, part.call).value) && program.call(task, part.call).exit >= latest_entry
                };
                cursors[member] += calls[member][cursors[member]..].iter().position(is_candidate)?;
                let entry = program.call(task, calls[member][cursors[member]].call).entry;
                moved |= entry > latest_entry;
                latest_entry = latest_entry.max(entry);
            }
            if !moved {
                return Some(cursors);
            }
        }
    };
    let cursors = first_overlap(always_synchronises).or_else(|| first_overlap(|_| true))?;
    let shared = cursors.iter().copied().min()?;
    Some(cursors.into_iter().map(|cursor| cursor - shared).collect())
}
