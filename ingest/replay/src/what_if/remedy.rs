//! Ways to improve a phase or region, as changes to its bursts.

use poplake_model::{Array, MemoryBudget};

/// A burst is noisy if it takes this much longer than is usual for its work.
const NOISE_FACTOR: f64 = 1.2;

/// A stretch of computation on a task's first thread, within the phase or region to improve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Burst {
    pub task: u32,
    /// Which occurrence of the phase it belongs to, such as the iteration. A task may have several bursts in one.
    pub round: u32,
    pub start_ns: i64,
    pub end_ns: i64,
    pub instructions: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    /// Every burst's length is divided by this.
    Faster(f64),
    /// In each round, every task that takes part gets the mean of their time.
    Balanced,
    /// A burst that takes unusually long for its work takes the usual time.
    WithoutNoise,
}

impl Remedy {
    /// What each burst's length is multiplied by.
    pub(super) fn factors(self, bursts: &[Burst], budget: &MemoryBudget) -> Array<f64> {
        match self {
            Self::Faster(factor) => budget.filled(factor.recip(), bursts.len()),
            Self::Balanced => balancing_factors(bursts, budget),
            Self::WithoutNoise => quieting_factors(bursts, budget),
        }
    }
}

impl Burst {
    fn length_ns(&self) -> f64 {
        (self.end_ns - self.start_ns) as f64
    }

    /// Time per instruction; without counters, the burst counts as one piece of work.
    fn slowness(&self) -> f64 {
        self.length_ns() / self.counted_instructions().unwrap_or(1) as f64
    }

    fn counted_instructions(&self) -> Option<i64> {
        self.instructions.filter(|instructions| *instructions > 0)
    }
}

fn balancing_factors(bursts: &[Burst], budget: &MemoryBudget) -> Array<f64> {
    let total_ns = |indices: &[usize]| indices.iter().map(|index| bursts[*index].length_ns()).sum::<f64>();
    let mut factors = budget.filled(1.0, bursts.len());
    let order = sorted(bursts, budget, |index| (bursts[index].round, bursts[index].task));
    for round in groups(&order, |index| bursts[index].round) {
        let tasks = || groups(round, |index| bursts[index].task);
        let mean_ns = total_ns(round) / tasks().count() as f64;
        for task in tasks() {
            let factor = mean_ns / total_ns(task);
            task.iter().for_each(|index| factors[*index] = factor);
        }
    }
    factors
}

/// Compares each burst with those at the same place in the task's other rounds, so that lasting imbalance stays.
fn quieting_factors(bursts: &[Burst], budget: &MemoryBudget) -> Array<f64> {
    let places = places_in_round(bursts, budget);
    let kind = |index: usize| (bursts[index].task, places[index], bursts[index].counted_instructions().is_some());
    let mut factors = budget.filled(1.0, bursts.len());
    for alike in groups(&sorted(bursts, budget, kind), kind) {
        let usual = median(&mut budget.collect(alike.iter().map(|index| bursts[*index].slowness())));
        for &index in alike.iter().filter(|index| bursts[**index].slowness() > NOISE_FACTOR * usual) {
            factors[index] = usual / bursts[index].slowness();
        }
    }
    factors
}

/// For each burst, how many its task has had before it in the same round.
fn places_in_round(bursts: &[Burst], budget: &MemoryBudget) -> Array<usize> {
    let turn = |index: usize| (bursts[index].task, bursts[index].round);
    let mut places = budget.filled(0, bursts.len());
    for own in groups(&sorted(bursts, budget, |index| (turn(index), bursts[index].start_ns)), turn) {
        own.iter().enumerate().for_each(|(place, index)| places[*index] = place);
    }
    places
}

/// The indices of the bursts that have a length.
fn sorted<K: Ord>(bursts: &[Burst], budget: &MemoryBudget, key: impl Fn(usize) -> K) -> Array<usize> {
    let mut indices = budget.collect((0..bursts.len()).filter(|index| bursts[*index].length_ns() > 0.0));
    indices.sort_unstable_by_key(|index| (key(*index), *index));
    indices
}

fn groups<K: Eq>(sorted: &[usize], key: impl Fn(usize) -> K) -> impl Iterator<Item = &[usize]> {
    sorted.chunk_by(move |a, b| key(*a) == key(*b))
}

/// Of an even number, the upper one.
fn median(values: &mut [f64]) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
