//! Ways to improve a phase or region, as changes to its bursts.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::pace::Change;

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
    pub fn changes(self, bursts: &[Burst]) -> Vec<Change> {
        let bursts: Vec<Burst> = bursts.iter().copied().filter(|burst| burst.length_ns() > 0).collect();
        match self {
            Self::Faster(factor) => bursts.iter().map(|burst| burst.scaled(1.0 / factor)).collect(),
            Self::Balanced => balance(&bursts),
            Self::WithoutNoise => remove_noise(&bursts),
        }
    }
}

impl Burst {
    fn length_ns(&self) -> i64 {
        self.end_ns - self.start_ns
    }

    fn scaled(&self, factor: f64) -> Change {
        let new_ns = (self.length_ns() as f64 * factor).round() as i64;
        Change { task: self.task, start_ns: self.start_ns, end_ns: self.end_ns, new_ns }
    }

    /// Time per instruction; without counters, the burst counts as one piece of work.
    fn slowness(&self) -> f64 {
        self.length_ns() as f64 / self.counted_instructions().unwrap_or(1) as f64
    }

    fn counted_instructions(&self) -> Option<i64> {
        self.instructions.filter(|instructions| *instructions > 0)
    }
}

fn balance(bursts: &[Burst]) -> Vec<Change> {
    let mut changes = Vec::with_capacity(bursts.len());
    for round in group(bursts.iter().map(|burst| (burst.round, *burst))) {
        let tasks = group(round.iter().map(|burst| (burst.task, *burst)));
        let mean_ns = total_ns(&round) / tasks.len() as f64;
        for task in tasks {
            let factor = mean_ns / total_ns(&task);
            changes.extend(task.iter().map(|burst| burst.scaled(factor)));
        }
    }
    changes
}

/// Compares each burst with those at the same place in the task's other rounds, so that lasting imbalance stays.
fn remove_noise(bursts: &[Burst]) -> Vec<Change> {
    let mut placed = Vec::with_capacity(bursts.len());
    for mut turn in group(bursts.iter().map(|burst| ((burst.task, burst.round), *burst))) {
        turn.sort_unstable_by_key(|burst| burst.start_ns);
        let numbered = turn.into_iter().enumerate();
        placed.extend(
            numbered.map(|(place, burst)| ((burst.task, place, burst.counted_instructions().is_some()), burst)),
        );
    }
    let mut changes = Vec::new();
    for alike in group(placed) {
        let usual = median(alike.iter().map(Burst::slowness).collect());
        let noisy = alike.iter().filter(|burst| burst.slowness() > NOISE_FACTOR * usual);
        changes.extend(noisy.map(|burst| burst.scaled(usual / burst.slowness())));
    }
    changes
}

fn group<K: Eq + Hash>(keyed: impl IntoIterator<Item = (K, Burst)>) -> Vec<Vec<Burst>> {
    let mut groups: FxHashMap<K, Vec<Burst>> = FxHashMap::default();
    for (key, burst) in keyed {
        groups.entry(key).or_default().push(burst);
    }
    groups.into_values().collect()
}

fn total_ns(bursts: &[Burst]) -> f64 {
    bursts.iter().map(Burst::length_ns).sum::<i64>() as f64
}

/// Of an even number, the upper one.
fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
