//! What the members of a team do in each step: ranks between collectives, or threads in parallel regions.

use std::collections::BTreeMap;

use poplake_model::{Array, MemoryBudget};
use poplake_results::structure::Work;
use rustc_hash::FxHashMap;

/// What keeps a member busy.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    /// Without noise, files and the tracer.
    pub busy_ns: i64,
    /// The useful part.
    pub work: Work,
}

/// One member's part in one step.
#[derive(Clone, Copy, Default)]
pub struct Share {
    pub step: usize,
    pub kind: u32,
    pub start_ns: i64,
    pub load: Load,
    /// Noise, files and the tracer.
    pub intruded_ns: i64,
}

/// A member's latest shares. They wait here until it is known which of their bursts were noise.
pub struct Shares(Array<Share>);

impl Shares {
    pub fn new(budget: &MemoryBudget) -> Self {
        Self(budget.array())
    }

    #[inline(always)]
    pub fn of_step(&mut self, step: usize, start_ns: i64, kind: impl FnOnce() -> u32) -> &mut Share {
        if self.0.last().is_none_or(|share| share.step != step) {
            self.0.push(Share { step, kind: kind(), start_ns, ..Share::default() });
        }
        let last = self.0.len() - 1;
        &mut self.0[last]
    }

    pub fn waiting(&self) -> usize {
        self.0.len()
    }

    /// Moves noise out of the load of the share that holds this time.
    pub fn take_noise(&mut self, time_ns: i64, noise_ns: i64) {
        let begun = self.0.partition_point(|share| share.start_ns <= time_ns);
        let Some(share) = self.0[..begun].last_mut() else { return };
        let noise_ns = noise_ns.min(share.load.work.time_ns);
        share.load.busy_ns -= noise_ns;
        share.load.work.time_ns -= noise_ns;
        share.load.work.counted_ns -= noise_ns.min(share.load.work.counted_ns);
        share.intruded_ns += noise_ns;
    }

    /// Hands over all but the last `kept`.
    pub fn hand_over(&mut self, kept: usize, member: u32, team: &mut Team) {
        let complete = self.0.len().saturating_sub(kept);
        self.0.drain(..complete).for_each(|share| team.add(member, &share));
    }
}

#[derive(Clone, Copy, Default)]
struct Step {
    kind: u32,
    max_busy_ns: i64,
    second_busy_ns: i64,
    max_intruded_on_ns: i64,
    max_instructions: i64,
}

impl Step {
    fn add(&mut self, other: &Self) {
        let lesser_max_ns = self.max_busy_ns.min(other.max_busy_ns);
        self.kind = other.kind;
        self.second_busy_ns = self.second_busy_ns.max(other.second_busy_ns).max(lesser_max_ns);
        self.max_busy_ns = self.max_busy_ns.max(other.max_busy_ns);
        self.max_intruded_on_ns = self.max_intruded_on_ns.max(other.max_intruded_on_ns);
        self.max_instructions = self.max_instructions.max(other.max_instructions);
    }
}

pub struct Team {
    steps: Array<Step>,
    /// By kind of step and member.
    loads: FxHashMap<(u32, u32), Load>,
}

/// All steps of one kind.
#[derive(Clone, Debug, Default)]
pub struct Kind {
    pub steps: i64,
    /// The sum over the steps of their busiest member's time.
    pub busiest_ns: i64,
    /// The same for the second busiest.
    pub runner_up_ns: i64,
    /// That of the busiest with noise, files and the tracer.
    pub slowest_ns: i64,
    /// The sum over the steps of the most instructions that a member has.
    pub most_instructions: i64,
    /// Each member that takes part, in order, with its total.
    pub loads: Vec<(u32, Load)>,
}

impl Team {
    pub fn new(budget: &MemoryBudget) -> Self {
        Self { steps: budget.array(), loads: FxHashMap::default() }
    }

    fn add(&mut self, member: u32, share: &Share) {
        let Share { step, kind, load, intruded_ns, .. } = *share;
        let alone = Step {
            kind,
            max_busy_ns: load.busy_ns,
            second_busy_ns: 0,
            max_intruded_on_ns: load.busy_ns + intruded_ns,
            max_instructions: load.work.instructions,
        };
        self.step(step).add(&alone);
        let total = self.loads.entry((kind, member)).or_default();
        total.busy_ns += load.busy_ns;
        total.work += load.work;
    }

    /// Takes on further members.
    pub fn absorb(&mut self, other: Self) {
        for (index, step) in other.steps.iter().enumerate().filter(|(_, step)| step.max_intruded_on_ns > 0) {
            self.step(index).add(step);
        }
        self.loads.extend(other.loads);
    }

    fn step(&mut self, index: usize) -> &mut Step {
        if self.steps.len() <= index {
            self.steps.resize(index + 1, Step::default());
        }
        &mut self.steps[index]
    }

    /// Leaves the team empty.
    pub fn take_kinds(&mut self) -> BTreeMap<u32, Kind> {
        let Self { steps, loads } = std::mem::replace(self, Self::new(self.steps.allocator()));
        let mut kinds: BTreeMap<u32, Kind> = BTreeMap::new();
        for step in steps.iter().filter(|step| step.max_intruded_on_ns > 0) {
            let kind = kinds.entry(step.kind).or_default();
            kind.steps += 1;
            kind.busiest_ns += step.max_busy_ns;
            kind.runner_up_ns += step.second_busy_ns;
            kind.slowest_ns += step.max_intruded_on_ns;
            kind.most_instructions = kind.most_instructions.saturating_add(step.max_instructions);
        }
        for ((kind, member), load) in loads {
            kinds.entry(kind).or_default().loads.push((member, load));
        }
        kinds.values_mut().for_each(|kind| kind.loads.sort_by_key(|(member, _)| *member));
        kinds
    }
}
