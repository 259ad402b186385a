//! How much worse than its baseline a night, or a row of nights, must be.
//!
//! Real noise has spikes, heavy tails and two modes, so one night must stand far out of it. The margin narrows as more
//! nights in a row agree. doc/gate.md has the rates that these constants give.

use crate::baseline::Baseline;
use crate::statistics::{bounded_mean, noise_at_lag, student};

/// From here a night is suspect, or better.
const NOTABLE_SIGMAS: f64 = 2.5;
/// One night alone is red from here.
const ALONE_SIGMAS: f64 = 8.0;
/// Or from here, if the history is quiet and the step is large, both in multiples of the least effect.
const CLEAR_SIGMAS: f64 = 4.5;
const QUIET_NOISE: f64 = 0.5;
const CLEAR_EFFECT: f64 = 1.7;
/// Either way, it must be so many times as far out as any normal night has been.
const BEYOND_WORST: f64 = 2.0;
/// Two suspect nights in a row are red if no normal night was as bad. Each further one allows this much overlap.
const OVERLAP_PER_NIGHT: f64 = 0.05;
/// The most nights that are weighed together. So many are red by their mean, even if some do not stand out.
pub const FULL_ROW: usize = 5;
const FULL_ROW_SIGMAS: f64 = 2.2;
const FULL_ROW_OVERLAP: f64 = 0.15;
/// Levels wander, so it takes about a week to get one independent look at how the mean of a row varies.
const NIGHTS_PER_LOOK: usize = 7;
/// One night moves the mean of its row by no more than if it lay this far from the others.
const PULL_SIGMAS: f64 = 1.5;
/// Drift is tested every night for months, beside steps, so it needs a wider margin than they do.
const DRIFT_SIGMAS: f64 = 6.0;
const DRIFT_BEYOND_FIXED_SIGMAS: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rule {
    /// The smallest relative change that counts.
    pub min_effect: f64,
    /// A fixed margin, in standard deviations of the noise: any night beyond it is red, and none within it.
    pub sigmas: Option<f64>,
    pub min_history: usize,
}

impl Default for Rule {
    fn default() -> Self {
        Self { min_effect: 0.05, sigmas: None, min_history: 5 }
    }
}

impl Rule {
    /// The least difference that counts between the medians of two groups of nights, given all scores of their history.
    pub fn margin_between(&self, history: &[f64], nights: [usize; 2]) -> f64 {
        if history.len() < self.min_history.max(2) {
            return self.least_effect();
        }
        let error_factor = nights.iter().map(|count| 1.0 / *count as f64).sum::<f64>().sqrt();
        let sigmas = student(self.sigmas.unwrap_or(NOTABLE_SIGMAS), history.len());
        self.least_effect().max(sigmas * noise_at_lag(history, 1) * error_factor)
    }

    pub(crate) fn least_effect(&self) -> f64 {
        // Scores of equal values may differ by rounding.
        self.min_effect.ln_1p().max(1e-12)
    }

    pub(crate) fn can_judge(&self, baseline: &Baseline) -> bool {
        baseline.nights > 0 && baseline.deviations.len() >= self.min_history
    }

    /// The distance from the level at which one night stands out.
    pub(crate) fn notable(&self, baseline: &Baseline) -> f64 {
        let sigmas = student(self.sigmas.unwrap_or(NOTABLE_SIGMAS), baseline.deviations.len());
        self.least_effect().max(sigmas * baseline.noise * baseline.error_factor(1))
    }

    /// The margin that these nights in a row exceed, if they are a regression.
    pub(crate) fn exceeded_margin(&self, baseline: &Baseline, row: &[f64]) -> Option<f64> {
        match (row, self.sigmas) {
            ([night], Some(_)) => Some(self.notable(baseline)).filter(|margin| night - baseline.level > *margin),
            ([night], None) => Some(self.margin_alone(baseline)).filter(|margin| night - baseline.level > *margin),
            (_, Some(_)) => None,
            (_, None) => self.exceeded_by_each(baseline, row).or_else(|| self.exceeded_by_mean(baseline, row)),
        }
    }

    fn margin_alone(&self, baseline: &Baseline) -> f64 {
        let least = self.least_effect();
        let error = baseline.noise_with_spikes * baseline.error_factor(1);
        let in_any_history = student(ALONE_SIGMAS, baseline.deviations.len()) * error;
        let is_quiet = baseline.noise_with_spikes < QUIET_NOISE * least;
        let if_quiet = if is_quiet { (CLEAR_SIGMAS * error).max(CLEAR_EFFECT * least) } else { f64::INFINITY };
        let worst = baseline.deviations.iter().copied().fold(0.0, f64::max);
        in_any_history.min(if_quiet).max(BEYOND_WORST * worst).max(least)
    }

    fn exceeded_by_each(&self, baseline: &Baseline, row: &[f64]) -> Option<f64> {
        let margin = self.notable(baseline);
        let all_stand_out = row.iter().all(|score| score - baseline.level > margin);
        let is_unheard_of = baseline.overlap(row) <= OVERLAP_PER_NIGHT * (row.len() - 2) as f64;
        (all_stand_out && is_unheard_of).then_some(margin)
    }

    fn exceeded_by_mean(&self, baseline: &Baseline, row: &[f64]) -> Option<f64> {
        if row.len() < FULL_ROW || baseline.overlap(row) > FULL_ROW_OVERLAP {
            return None;
        }
        let sigmas = student(FULL_ROW_SIGMAS, baseline.deviations.len().div_ceil(NIGHTS_PER_LOOK));
        let margin = self.least_effect().max(sigmas * baseline.noise * baseline.error_factor(row.len()));
        let excess = bounded_mean(row, PULL_SIGMAS * baseline.noise) - baseline.level;
        (excess > margin).then_some(margin)
    }

    /// How far recent nights may have crept, given the standard error of that distance and the nights behind it.
    pub(crate) fn drift_margin(&self, error: f64, nights: usize) -> f64 {
        let sigmas = self.sigmas.map_or(DRIFT_SIGMAS, |sigmas| sigmas + DRIFT_BEYOND_FIXED_SIGMAS);
        self.least_effect().max(student(sigmas, nights) * error)
    }
}
