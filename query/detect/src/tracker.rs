//! Follows one history night by night, in scores.

use crate::baseline::{Baseline, MEMORY, last};
use crate::rule::{FULL_ROW, Rule};
use crate::statistics::{centre, median, noise_at_lag};

/// So many better nights in a row are the new normal. Fewer may be luck.
const LASTING_GAIN: usize = 6;
/// A regression that ends before it has lasted so long was noise, and the baseline learns from it.
const LASTING_REGRESSION: usize = 3;
/// A night this far below a regression's level has mended it beyond doubt.
const MENDED_SIGMAS: f64 = 3.0;
/// Drift is the last `RECENT` nights against the first `ANCHOR` since the level was last set.
const ANCHOR: usize = 10;
const RECENT: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    TooLittleHistory,
    Normal,
    Better,
    /// Worse, but it may be noise.
    Suspect,
    /// Worse since this night, counted from 0.
    Step(usize),
    Drift(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Judgement {
    pub call: Call,
    pub baseline: f64,
    /// The distance from the baseline that counts.
    pub margin: f64,
    pub baseline_nights: usize,
}

impl Judgement {
    fn new(call: Call, baseline: &Baseline, margin: f64) -> Self {
        Self { call, baseline: baseline.level, margin, baseline_nights: baseline.nights }
    }
}

/// Regressions stay out of the baseline, so a lasting one never becomes normal.
#[derive(Clone, Debug, Default)]
pub struct Tracker {
    rule: Rule,
    nights_seen: usize,
    /// The normal scores since the level was last set, and the number of each one's night.
    normal: Vec<f64>,
    normal_nights: Vec<usize>,
    /// How many of the last normal scores follow each other without a regression or a gain between them.
    unbroken: usize,
    /// Deviations from earlier levels, which still tell the noise.
    earlier_deviations: Vec<f64>,
    usual_repeats: usize,
    regression: Option<Regression>,
    drifting_since: Option<usize>,
    /// The latest scores, if all are better than the baseline.
    gain: Vec<f64>,
}

#[derive(Clone, Debug)]
struct Regression {
    onset: usize,
    baseline: Baseline,
    margin: f64,
    /// Of every night since the onset.
    scores: Vec<f64>,
    /// It is young, and its last night did not bear it out.
    is_in_doubt: bool,
    /// The last night was not red.
    has_dipped: bool,
}

impl Regression {
    /// The call on its next night; `None` if that ends it.
    fn call(&self, score: f64, rule: &Rule) -> Option<Call> {
        let excess = score - self.baseline.level;
        let height = median(last(&self.scores, MEMORY)) - self.baseline.level;
        let is_lasting = self.scores.len() >= LASTING_REGRESSION;
        let is_at_new_level = excess > height.max(rule.least_effect()) / 2.0;
        let is_half_mended = is_lasting && excess > rule.notable(&self.baseline);
        if !is_at_new_level && !is_half_mended {
            let may_be_luck = is_lasting && !self.has_dipped && height - excess < MENDED_SIGMAS * self.baseline.noise;
            return may_be_luck.then_some(Call::Suspect);
        }
        // Until it fills a row, a regression must prove itself anew every night.
        let is_young = self.scores.len() < FULL_ROW;
        if is_young && !self.is_borne_out(score, rule) {
            return (self.scores.len() + 1 < FULL_ROW).then_some(Call::Suspect);
        }
        Some(Call::Step(self.onset))
    }

    fn is_borne_out(&self, score: f64, rule: &Rule) -> bool {
        let row = [&self.scores[..], &[score]].concat();
        (1..=row.len()).any(|nights| rule.exceeded_margin(&self.baseline, last(&row, nights)).is_some())
    }
}

impl Tracker {
    pub fn new(rule: Rule) -> Self {
        Self { rule, ..Self::default() }
    }

    /// Judges the next night from the scores of its repeats, of which there is at least one.
    pub fn add(&mut self, repeats: &[f64]) -> Judgement {
        let judgement = match self.follow_regression(median(repeats)) {
            Some(judgement) => judgement,
            None => self.judge(repeats),
        };
        self.nights_seen += 1;
        judgement
    }

    /// Makes the next night the start of a new level.
    pub fn reset(&mut self) {
        *self = Self {
            rule: self.rule,
            nights_seen: self.nights_seen,
            earlier_deviations: self.baseline_without(0).deviations,
            usual_repeats: self.usual_repeats,
            ..Self::default()
        };
    }

    /// Judges the last of a branch's nights, which its earlier ones may confirm. None of them joins the baseline, and
    /// the branch is not to blame for a regression of its base. Its nights are numbered on from the base's.
    pub fn judge_branch(mut self, nights: &[Vec<f64>]) -> Judgement {
        if let Some(regression) = self.regression.take() {
            self.start_level(&regression.scores, self.nights_seen);
        } else if self.drifting_since.is_some() {
            let recent = last(&self.normal, RECENT).to_vec();
            self.start_level(&recent, self.nights_seen);
        }
        let baseline = self.baseline_without(0);
        let scores: Vec<f64> = nights.iter().map(|repeats| median(repeats)).collect();
        let Some(repeats) = nights.last().filter(|_| self.rule.can_judge(&baseline)) else {
            return Judgement::new(Call::TooLittleHistory, &baseline, 0.0);
        };
        let rows = (1..=FULL_ROW.min(scores.len())).map(|length| last(&scores, length));
        let step = rows.filter_map(|row| Some((row, self.margin_if_step(&baseline, row, repeats)?))).next();
        match step {
            Some((row, margin)) => {
                let onset = self.nights_seen + onset(&scores, baseline.level, median(row));
                Judgement::new(Call::Step(onset), &baseline, margin)
            }
            None => self.judge_alone(&baseline, median(repeats)),
        }
    }

    /// The judgement, if a regression is open and tonight does not end it.
    fn follow_regression(&mut self, score: f64) -> Option<Judgement> {
        let mut regression = self.regression.take()?;
        let Some(call) = regression.call(score, &self.rule) else {
            if regression.scores.len() < LASTING_REGRESSION || regression.is_in_doubt {
                self.learn(&regression.scores, self.nights_seen);
            }
            self.unbroken = 0;
            return None;
        };
        let judgement = Judgement::new(call, &regression.baseline, regression.margin);
        regression.is_in_doubt = call == Call::Suspect && regression.scores.len() < FULL_ROW;
        regression.has_dipped = call == Call::Suspect;
        regression.scores.push(score);
        self.regression = Some(regression);
        Some(judgement)
    }

    fn judge(&mut self, repeats: &[f64]) -> Judgement {
        let score = median(repeats);
        let baseline = self.baseline_without(0);
        let alone = self.judge_alone(&baseline, score);
        if alone.call == Call::Better {
            self.follow_gain(score);
            return alone;
        }
        let luck = std::mem::take(&mut self.gain);
        let step = if score > baseline.level { self.find_step(repeats, luck.is_empty()) } else { None };
        self.learn(&luck, self.nights_seen);
        if let Some((row, margin)) = step {
            return self.open_regression(&row, margin);
        }
        self.learn(&[score], self.nights_seen + 1);
        self.usual_repeats = repeats.len();
        let drift = self.find_drift(score).filter(|_| alone.call != Call::TooLittleHistory);
        drift.unwrap_or(alone)
    }

    /// What one night looks like, unless it is a regression.
    fn judge_alone(&self, baseline: &Baseline, score: f64) -> Judgement {
        let margin = self.rule.notable(baseline);
        let call = match score - baseline.level {
            _ if !self.rule.can_judge(baseline) => Call::TooLittleHistory,
            excess if excess > margin => Call::Suspect,
            excess if excess < -margin => Call::Better,
            _ => Call::Normal,
        };
        Judgement::new(call, baseline, margin)
    }

    fn follow_gain(&mut self, score: f64) {
        self.drifting_since = None;
        self.gain.push(score);
        if self.gain.len() == LASTING_GAIN {
            let gain = std::mem::take(&mut self.gain);
            self.start_level(&gain, self.nights_seen + 1);
        }
    }

    /// The shortest row that ends tonight and is a regression against the nights before it, with its margin.
    fn find_step(&self, repeats: &[f64], follows_normal_night: bool) -> Option<(Vec<f64>, f64)> {
        let most_earlier = if follows_normal_night { self.unbroken.min(FULL_ROW - 1) } else { 0 };
        (0..=most_earlier).find_map(|earlier| {
            let row = [last(&self.normal, earlier), &[median(repeats)]].concat();
            let margin = self.margin_if_step(&self.baseline_without(earlier), &row, repeats)?;
            Some((row, margin))
        })
    }

    /// `repeats` are those of the row's last night.
    fn margin_if_step(&self, baseline: &Baseline, row: &[f64], repeats: &[f64]) -> Option<f64> {
        let tonight = median(repeats) - baseline.level;
        let is_tonight_part = tonight > (median(row) - baseline.level) / 2.0;
        if !self.rule.can_judge(baseline) || !is_tonight_part {
            return None;
        }
        // Someone has run the benchmark again to make sure, and most of the runs stand out.
        let notable = self.rule.notable(baseline);
        let standing_out = repeats.iter().filter(|score| **score - baseline.level > notable).count();
        let is_confirmed = repeats.len() > self.usual_repeats.max(1) && 2 * standing_out > repeats.len();
        self.rule.exceeded_margin(baseline, row).or(is_confirmed.then_some(notable))
    }

    /// Takes the regression's earlier nights back out of the normal ones. `row` ends with tonight.
    fn open_regression(&mut self, row: &[f64], margin: f64) -> Judgement {
        let level = self.baseline_without(row.len() - 1).level;
        let most_earlier = self.unbroken.min(self.normal.len() - 1).min(MEMORY);
        let mut scores = [last(&self.normal, most_earlier), last(row, 1)].concat();
        scores.drain(..onset(&scores, level, median(row)));
        let earlier = scores.len() - 1;
        self.normal.truncate(self.normal.len() - earlier);
        self.normal_nights.truncate(self.normal.len());

        let baseline = self.baseline_without(0);
        let onset = self.drifting_since.take().unwrap_or(self.nights_seen - earlier);
        let judgement = Judgement::new(Call::Step(onset), &baseline, margin);
        self.regression = Some(Regression { onset, baseline, margin, scores, is_in_doubt: false, has_dipped: false });
        judgement
    }

    /// The judgement, if the normal nights up to tonight have crept away from the first ones.
    fn find_drift(&mut self, score: f64) -> Option<Judgement> {
        let known_onset = self.drifting_since.take();
        if self.normal.len() < ANCHOR + RECENT {
            return None;
        }
        let anchor = centre(&self.normal[..ANCHOR]);
        let recent = centre(last(&self.normal, RECENT));
        if recent - anchor <= self.rule.least_effect() || score - anchor <= (recent - anchor) / 2.0 {
            return None;
        }
        let window = last(&self.normal, 2 * MEMORY);
        let error = noise_at_lag(window, 1) * (1.0 / ANCHOR as f64 + 1.0 / RECENT as f64).sqrt();
        let margin = self.rule.drift_margin(error, window.len() - 1);
        if recent - anchor <= margin {
            return None;
        }
        let since = known_onset.unwrap_or_else(|| self.normal_nights[onset(&self.normal, anchor, recent)]);
        self.drifting_since = Some(since);
        Some(Judgement { call: Call::Drift(since), baseline: anchor, margin, baseline_nights: ANCHOR })
    }

    /// Takes as normal the scores of the nights that end before night `end`.
    fn learn(&mut self, scores: &[f64], end: usize) {
        self.normal.extend(scores);
        self.normal_nights.extend(end - scores.len()..end);
        self.unbroken += scores.len();
    }

    fn start_level(&mut self, scores: &[f64], end: usize) {
        self.reset();
        self.learn(scores, end);
    }

    fn baseline_without(&self, last_nights: usize) -> Baseline {
        Baseline::new(&self.normal[..self.normal.len() - last_nights], &self.earlier_deviations)
    }
}

/// The place from which the scores fit the new level better than the old. The last score is at the new one.
fn onset(scores: &[f64], old_level: f64, new_level: f64) -> usize {
    let middle = (old_level + new_level) / 2.0;
    let half_step = middle - old_level;
    let mut best_place = scores.len() - 1;
    let mut best_fit = 0.0;
    let mut fit = 0.0;
    for place in (0..scores.len() - 1).rev() {
        // An old spike must not outweigh the normal nights that followed it.
        fit += (scores[place] - middle).min(half_step);
        if fit > best_fit {
            best_fit = fit;
            best_place = place;
        }
    }
    best_place
}
