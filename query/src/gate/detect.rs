//! Is the newest point of a noisy series worse than those before it?
//!
//! Everything works on logarithms, in which noise and effects are relative and worse means larger.

use std::collections::VecDeque;

use crate::compare::statistics::{centre, median, noise_between_neighbours, spread};

/// The points that a baseline remembers.
const MEMORY: usize = 30;
/// Drift is the last `RECENT` points against the first `ANCHOR` since the level was last set.
const ANCHOR: usize = 10;
const RECENT: usize = 5;
/// Drift is tested beside steps, so it gets a wider margin to keep false alarms rare.
const DRIFT_MARGIN: f64 = 1.0;
/// This many better points in a row become the new normal; this many worse ones stay red as one finding.
const LASTING: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The smallest relative change that counts.
    pub min_effect: f64,
    /// How many standard deviations of the noise a change must exceed, given a long history.
    pub sigmas: f64,
    pub min_history: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    TooLittleHistory,
    Normal,
    Better,
    /// Since this point.
    Step(usize),
    Drift(usize),
}

impl Call {
    fn is_worse(self) -> bool {
        matches!(self, Self::Step(_) | Self::Drift(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Judgement {
    pub call: Call,
    pub baseline: f64,
    pub threshold: f64,
    pub baseline_points: usize,
}

/// Follows one history point by point. Regressions stay out of its baseline, so a lasting one never becomes normal.
#[derive(Clone, Debug)]
pub struct Tracker {
    rule: Rule,
    seen: Vec<f64>,
    /// Where the current level began.
    since: usize,
    normal: VecDeque<f64>,
    /// Deviations from earlier levels, which still tell the noise.
    residuals: VecDeque<f64>,
    /// The latest points that are all worse, or all better.
    streak: Vec<f64>,
    last: Call,
}

impl Tracker {
    pub fn new(rule: Rule) -> Self {
        Self {
            rule,
            seen: Vec::new(),
            since: 0,
            normal: VecDeque::new(),
            residuals: VecDeque::new(),
            streak: Vec::new(),
            last: Call::Normal,
        }
    }

    /// Makes the next point the start of a new level.
    pub fn reset(&mut self) {
        let (level, _) = self.level_and_noise();
        self.residuals.extend(self.normal.drain(..).map(|value| value - level));
        self.residuals.drain(..self.residuals.len().saturating_sub(MEMORY));
        (self.since, self.last) = (self.seen.len(), Call::Normal);
        self.streak.clear();
    }

    /// Takes the latest points as normal, whatever they are: a branch is not to blame for its base's regression.
    pub fn settle(&mut self) {
        if self.streak.len() >= LASTING - 1 || self.last.is_worse() {
            let streak = std::mem::take(&mut self.streak);
            self.reset();
            self.since -= streak.len();
            self.normal.extend(&streak[streak.len().saturating_sub(MEMORY)..]);
        }
    }

    pub fn add(&mut self, value: f64) -> Judgement {
        self.seen.push(value);
        let judgement = self.judge(value);
        if judgement.call.is_worse() != self.last.is_worse()
            || (judgement.call == Call::Better) != (self.last == Call::Better)
        {
            // A short excursion was noise after all, and leaving it out would understate the noise.
            let streak = std::mem::take(&mut self.streak);
            if streak.len() < LASTING {
                self.normal.extend(streak);
            }
        }
        self.last = judgement.call;
        match judgement.call {
            Call::Normal | Call::TooLittleHistory => self.normal.push_back(value),
            _ => self.streak.push(value),
        }
        if judgement.call == Call::Better && self.streak.len() >= LASTING {
            self.settle();
        }
        self.normal.drain(..self.normal.len().saturating_sub(MEMORY));
        judgement
    }

    fn judge(&self, value: f64) -> Judgement {
        let (baseline, noise) = self.level_and_noise();
        let known = self.normal.len() + self.residuals.len();
        let least = self.rule.min_effect.ln_1p();
        let threshold =
            least.max(student(self.rule.sigmas, known) * noise * (1.0 + 1.0 / self.normal.len().max(1) as f64).sqrt());
        let judgement = |call| Judgement { call, baseline, threshold, baseline_points: self.normal.len() };
        if self.normal.is_empty() || known < self.rule.min_history {
            return judgement(Call::TooLittleHistory);
        }
        let recent_streak = &self.streak[self.streak.len().saturating_sub(MEMORY)..];
        let lasts = matches!(self.last, Call::Step(_))
            && self.streak.len() >= LASTING - 1
            && value - baseline > (median(recent_streak) - baseline) / 2.0
            && value - baseline > least / 2.0;
        if value - baseline > threshold || lasts {
            return judgement(Call::Step(self.onset(baseline, value)));
        }
        if let Some((anchor, threshold)) = self.drift(value, least) {
            return Judgement {
                call: Call::Drift(self.onset(anchor, value)),
                baseline: anchor,
                threshold,
                baseline_points: ANCHOR,
            };
        }
        judgement(if baseline - value > threshold { Call::Better } else { Call::Normal })
    }

    /// The anchor and the threshold, if the recent points have crept past it.
    fn drift(&self, value: f64, least: f64) -> Option<(f64, f64)> {
        let level = &self.seen[self.since..];
        if level.len() < ANCHOR + RECENT {
            return None;
        }
        let window = &level[level.len().saturating_sub(2 * MEMORY)..];
        let noise = noise_between_neighbours(window);
        let (anchor, recent) = (centre(&level[..ANCHOR]), centre(&level[level.len() - RECENT..]));
        let error = noise * (1.0 / ANCHOR as f64 + 1.0 / RECENT as f64).sqrt();
        let threshold = least.max(student(self.rule.sigmas + DRIFT_MARGIN, window.len() - 1) * error);
        (recent - anchor > threshold && value - anchor > (recent - anchor) / 2.0).then_some((anchor, threshold))
    }

    /// The point from which the series fits the new level better than the old.
    fn onset(&self, baseline: f64, value: f64) -> usize {
        let recent: Vec<f64> = self.streak.iter().rev().take(MEMORY).copied().chain([value]).collect();
        let new_level = if self.last.is_worse() { median(&recent) } else { value };
        let middle = (baseline + new_level) / 2.0;
        let newest = self.seen.len() - 1;
        let (mut best, mut gain) = ((0.0, newest), 0.0);
        for index in (self.since..newest).rev() {
            gain += self.seen[index] - middle;
            if gain > best.0 {
                best = (gain, index);
            } else if gain < best.0 - 4.0 * (middle - baseline).abs() {
                break;
            }
        }
        best.1
    }

    fn level_and_noise(&self) -> (f64, f64) {
        let normal = Vec::from_iter(self.normal.iter().copied());
        let level = centre(&normal);
        let older = self.residuals.iter().rev().take(MEMORY.saturating_sub(normal.len())).copied();
        let deviations: Vec<f64> = normal.iter().map(|value| value - level).chain(older).collect();
        (level, spread(&deviations, deviations.len().saturating_sub(1)))
    }
}

/// Widens a normal quantile to Student's, for noise estimated from few points.
fn student(z: f64, points: usize) -> f64 {
    let freedom = points.clamp(2, MEMORY) as f64 - 1.0;
    z + (z.powi(3) + z) / (4.0 * freedom) + (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / (96.0 * freedom * freedom)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::thresholds::DEFAULT_RULE;

    const RUNS: usize = 30;
    const HISTORIES: usize = 4000;

    /// The share of seeded histories for which `holds` is true of the calls at each point.
    fn rate(noise: f64, level: impl Fn(usize) -> f64, holds: impl Fn(&[Call]) -> bool) -> f64 {
        let mut random = fastrand::Rng::with_seed(1);
        let mut normal = || (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos();
        let history = |_: &usize| {
            let mut tracker = Tracker::new(DEFAULT_RULE);
            holds(
                &(0..RUNS)
                    .map(|run| tracker.add((level(run) * (1.0 + noise * normal())).ln()).call)
                    .collect::<Vec<_>>(),
            )
        };
        (0..HISTORIES).filter(history).count() as f64 / HISTORIES as f64
    }

    fn is_red(call: &Call) -> bool {
        call.is_worse()
    }

    /// Run with `--nocapture` for the figures that the manual quotes.
    #[test]
    fn steps_and_drifts_are_caught_and_noise_is_not() {
        let newest_is_red = |calls: &[Call]| is_red(&calls[RUNS - 1]);
        let step = rate(0.02, |run| if run == RUNS - 1 { 1.1 } else { 1.0 }, newest_is_red);
        let [quiet, noisy] = [0.02, 0.05].map(|noise| rate(noise, |_| 1.0, newest_is_red));
        let [ever_quiet, ever_noisy] = [0.02, 0.05].map(|noise| rate(noise, |_| 1.0, |calls| calls.iter().any(is_red)));
        let drift = rate(0.02, |run| 1.0 + 0.005 * run as f64, |calls| calls.iter().any(is_red));
        let suite = |rate: f64| 1.0 - (1.0 - rate).powi(30);
        println!(
            "step {step}, drift {drift}, false alarms {quiet} and {noisy}, in a suite of 30 {} and {}, in any of 30 checks {ever_quiet} and {ever_noisy}",
            suite(quiet),
            suite(noisy)
        );
        assert!(step >= 0.95 && drift >= 0.99, "{step} {drift}");
        assert!(quiet < 0.01 && noisy < 0.01, "{quiet} {noisy}");
    }

    #[test]
    fn a_lasting_step_stays_red_as_one_finding() {
        let held = rate(0.02, |run| if run >= 15 { 1.15 } else { 1.0 }, |calls| calls[RUNS - 1] == Call::Step(15));
        assert!(held > 0.95, "{held}");
    }

    #[test]
    fn a_fix_clears_it_and_a_lasting_gain_becomes_the_baseline() {
        let levels = |run| [1.0, 1.3, 1.0, 0.7, 0.7, 1.0][run / 5];
        assert_eq!(
            rate(0.0, levels, |calls| calls[9] == Call::Step(5)
                && calls[10] == Call::Normal
                && calls[25] == Call::Step(25)),
            1.0
        );
    }
}
