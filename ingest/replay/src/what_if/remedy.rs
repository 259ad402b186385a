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
        let scaled = bursts.iter().zip(self.factors(bursts)).filter(|(_, factor)| *factor != 1.0);
        let change = |(burst, factor): (&Burst, f64)| Change {
            task: burst.task,
            start_ns: burst.start_ns,
            end_ns: burst.end_ns,
            new_ns: (burst.length_ns() * factor).round() as i64,
        };
        scaled.map(change).collect()
    }

    /// What each burst's length is multiplied by.
    pub(super) fn factors(self, bursts: &[Burst]) -> Vec<f64> {
        match self {
            Self::Faster(factor) => vec![factor.recip(); bursts.len()],
            Self::Balanced => balancing_factors(bursts),
            Self::WithoutNoise => quieting_factors(bursts),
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

fn balancing_factors(bursts: &[Burst]) -> Vec<f64> {
    let total_ns = |indices: &[usize]| indices.iter().map(|index| bursts[*index].length_ns()).sum::<f64>();
    let mut factors = vec![1.0; bursts.len()];
    for round in group(with_length(bursts), |index| bursts[index].round) {
        let tasks = group(round.iter().copied(), |index| bursts[index].task);
        let mean_ns = total_ns(&round) / tasks.len() as f64;
        for task in tasks {
            let factor = mean_ns / total_ns(&task);
            task.into_iter().for_each(|index| factors[index] = factor);
        }
    }
    factors
}

/// Compares each burst with those at the same place in the task's other rounds, so that lasting imbalance stays.
fn quieting_factors(bursts: &[Burst]) -> Vec<f64> {
    let mut places = vec![0; bursts.len()];
    for mut turn in group(with_length(bursts), |index| (bursts[index].task, bursts[index].round)) {
        turn.sort_unstable_by_key(|index| bursts[*index].start_ns);
        turn.into_iter().enumerate().for_each(|(place, index)| places[index] = place);
    }
    let kind = |index: usize| (bursts[index].task, places[index], bursts[index].counted_instructions().is_some());
    let mut factors = vec![1.0; bursts.len()];
    for alike in group(with_length(bursts), kind) {
        let usual = median(alike.iter().map(|index| bursts[*index].slowness()).collect());
        for index in alike.into_iter().filter(|index| bursts[*index].slowness() > NOISE_FACTOR * usual) {
            factors[index] = usual / bursts[index].slowness();
        }
    }
    factors
}

fn with_length(bursts: &[Burst]) -> impl Iterator<Item = usize> {
    (0..bursts.len()).filter(|index| bursts[*index].end_ns > bursts[*index].start_ns)
}

fn group<K: Eq + Hash>(indices: impl Iterator<Item = usize>, key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
    let mut groups: FxHashMap<K, Vec<usize>> = FxHashMap::default();
    for index in indices {
        groups.entry(key(index)).or_default().push(index);
    }
    groups.into_values().collect()
}

/// Of an even number, the upper one.
fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
