//! What is normal for a history: its level and its noise, in scores.

use crate::statistics::{bounded_spread, centre, outlier_bound};

/// The nights that a baseline remembers.
pub const MEMORY: usize = 40;

#[derive(Clone, Debug)]
pub struct Baseline {
    pub level: f64,
    /// The nights that the level rests on.
    pub nights: usize,
    /// Of those nights from the level and, while they are few, of earlier nights from their own levels.
    pub deviations: Vec<f64>,
    /// The standard deviation, with outliers pulled in.
    pub noise: f64,
    /// The same with bad nights at their full size: what one night alone must be measured by.
    pub noise_with_spikes: f64,
}

impl Baseline {
    /// Both lists are oldest first.
    pub fn new(normal: &[f64], earlier_deviations: &[f64]) -> Self {
        let normal = last(normal, MEMORY);
        let level = centre(normal);
        let mut deviations = last(earlier_deviations, MEMORY - normal.len()).to_vec();
        deviations.extend(normal.iter().map(|score| score - level));
        let bound = outlier_bound(&deviations);
        Self {
            level,
            nights: normal.len(),
            noise: bounded_spread(&deviations, -bound, bound),
            noise_with_spikes: bounded_spread(&deviations, -bound, f64::INFINITY),
            deviations,
        }
    }

    /// Times the noise, this is the standard error of the difference between the mean of so many nights and the level.
    pub fn error_factor(&self, nights: usize) -> f64 {
        (1.0 / nights as f64 + 1.0 / self.nights.max(1) as f64).sqrt()
    }

    /// Of all pairs of one of these scores and a normal night, the share in which the normal night was no better.
    pub fn overlap(&self, scores: &[f64]) -> f64 {
        let as_bad = |score: &f64| self.deviations.iter().filter(|deviation| **deviation >= score - self.level).count();
        scores.iter().map(as_bad).sum::<usize>() as f64 / (scores.len() * self.deviations.len()) as f64
    }
}

/// The last `count` values, or all if there are fewer.
pub fn last<T>(values: &[T], count: usize) -> &[T] {
    &values[values.len().saturating_sub(count)..]
}
