//! The verdict on one metric of one case.

use poplake_detect::{Call, Judgement, Scale, Tracker, median, relative_change};
use poplake_lake::Entry;
use poplake_results::{Obstacle, Origin, Status, Verdict};

use super::cases::Case;
use super::thresholds::Gate;
use crate::compare::history::Night;
use crate::select::{note, value};

/// A regression is explained by so many of the nights before it, against so many of its latest.
const GOOD_NIGHTS: usize = 10;
const BAD_NIGHTS: usize = 3;

pub struct Judged<'a> {
    pub verdict: Verdict,
    /// For a regression, the runs that can explain it.
    pub sides: Option<Sides<'a>>,
}

pub struct Sides<'a> {
    pub good: Vec<&'a Entry>,
    pub bad: Vec<&'a Entry>,
}

/// A night that has the metric.
struct Reading<'c, 'a> {
    night: &'c Night<'a>,
    /// One for each repeat.
    values: Vec<f64>,
}

/// `None` if the history has never had the metric.
pub fn judge<'a>(case: &Case<'a>, gate: &Gate) -> Option<Judged<'a>> {
    let tonight = case.tonight();
    let mut verdict = Verdict {
        key: case.key.clone(),
        metric: gate.metric().to_owned(),
        label: gate.definition.label.clone(),
        unit: gate.definition.unit,
        run_id: tonight.last().manifest.run_id.clone(),
        needed_points: gate.rule.min_history,
        ..Verdict::default()
    };
    let version = tonight.last().manifest.results.version;
    let mut readings = read(case.base.as_deref().unwrap_or_default(), gate.metric(), version);
    let base_nights = readings.len();
    readings.extend(read(&case.nights, gate.metric(), version));
    let newest = readings.last()?;
    verdict.accepted = tonight.acceptance_of(gate.metric());
    if !std::ptr::eq(newest.night, tonight) {
        return vanished(verdict, case, newest.night).map(|verdict| Judged { verdict, sides: None });
    }
    verdict.value = Some(median(&newest.values));
    if verdict.accepted.is_some() {
        return Some(Judged { verdict, sides: None });
    }

    let all_values: Vec<f64> = readings.iter().flat_map(|reading| &reading.values).copied().collect();
    let scale = Scale::of(&all_values, gate.is_lower_better());
    let judgement = track(&readings, case.base.is_some().then_some(base_nights), gate, scale)?;
    record(&mut verdict, &judgement, scale);
    let (Call::Step(onset) | Call::Drift(onset)) = judgement.call else { return Some(Judged { verdict, sides: None }) };

    let (good, bad) = readings.split_at(onset);
    verdict.origin = origin(good, bad, scale.value(judgement.baseline));
    verdict.origin.is_drift = matches!(judgement.call, Call::Drift(_));
    let sides = Sides { good: latest_runs(good, GOOD_NIGHTS), bad: latest_runs(bad, BAD_NIGHTS) };
    Some(Judged { verdict, sides: Some(sides) })
}

/// A change of formula must not pass for a change of speed, so only results of one version of the definitions count.
fn read<'c, 'a>(nights: &'c [Night<'a>], metric: &str, version: u32) -> Vec<Reading<'c, 'a>> {
    let comparable = |entry: &&Entry| match entry.manifest.given.get(metric) {
        Some(given) => Some(*given),
        None => value(entry, metric).filter(|_| entry.manifest.results.version == version),
    };
    let readings =
        nights.iter().map(|night| Reading { night, values: night.runs.iter().filter_map(comparable).collect() });
    readings.filter(|reading| !reading.values.is_empty()).collect()
}

/// The verdict on a metric that `last_seen` has and tonight lacks. None is due once its loss has been accepted.
fn vanished(verdict: Verdict, case: &Case, last_seen: &Night) -> Option<Verdict> {
    let mut since = case.nights.iter().rev().take_while(|night| !std::ptr::eq(*night, last_seen));
    if since.any(|night| night.acceptance_of(&verdict.metric).is_some()) {
        return None;
    }
    let note = note(case.tonight().last(), &verdict.metric).map(str::to_owned);
    Some(Verdict { status: Status::NotJudged, obstacle: Some(Obstacle::MetricVanished { note }), ..verdict })
}

/// The judgement of the last reading. For a branch, the first `base_nights` are its base's.
fn track(readings: &[Reading], base_nights: Option<usize>, gate: &Gate, scale: Scale) -> Option<Judgement> {
    let scores = |reading: &Reading| reading.values.iter().map(|value| scale.score(*value)).collect::<Vec<_>>();
    let is_accepted = |reading: &Reading| reading.night.acceptance_of(gate.metric()).is_some();
    // What has been accepted on a branch is part of its base from then on.
    let after_accepted = readings.iter().rposition(is_accepted).map_or(0, |last| last + 1);
    let (followed, branch) = readings.split_at(base_nights.map_or(readings.len(), |nights| nights.max(after_accepted)));
    let mut tracker = Tracker::new(gate.rule);
    let mut judgement = None;
    for reading in followed {
        if is_accepted(reading) {
            tracker.reset();
        }
        judgement = Some(tracker.add(&scores(reading)));
    }
    if branch.is_empty() {
        judgement
    } else {
        Some(tracker.judge_branch(&branch.iter().map(scores).collect::<Vec<_>>()))
    }
}

fn record(verdict: &mut Verdict, judgement: &Judgement, scale: Scale) {
    verdict.baseline_points = judgement.baseline_nights;
    verdict.suspect = judgement.call == Call::Suspect;
    verdict.status = match judgement.call {
        Call::TooLittleHistory => Status::TooLittleHistory,
        Call::Normal | Call::Suspect => Status::Pass,
        Call::Better => Status::Improved,
        Call::Step(_) | Call::Drift(_) => Status::Regression,
    };
    if verdict.status != Status::TooLittleHistory {
        let baseline = scale.value(judgement.baseline);
        verdict.baseline = Some(baseline);
        verdict.change = verdict.value.and_then(|value| relative_change(baseline, value));
        verdict.threshold = scale.fraction(judgement.margin, baseline);
    }
}

/// What lies between the good nights and the bad ones, of which there is at least one.
fn origin(good: &[Reading], bad: &[Reading], baseline: f64) -> Origin {
    let first_bad = bad[0].night;
    let last_good = good.last().map(|reading| reading.night);
    let commit = first_bad.commit();
    let bad_level = median(&bad[0].values);
    let was_good = |reading: &Reading| {
        let level = median(&reading.values);
        (level - baseline).abs() < (level - bad_level).abs()
    };
    let same_commit = good.iter().rfind(|reading| commit.is_some() && reading.night.commit() == commit);
    let without_commit = same_commit.is_some_and(was_good);
    let last_good_commit = last_good.and_then(Night::commit);
    let ends = last_good_commit.zip(commit).filter(|(good, bad)| good != bad && !without_commit);
    Origin {
        commit: commit.map(str::to_owned),
        first_run_id: Some(first_bad.first().manifest.run_id.clone()),
        first_run_name: Some(first_bad.first().manifest.name.clone()),
        last_good_commit: last_good_commit.map(str::to_owned),
        range: ends.map(|(good, bad)| format!("{good}..{bad}")),
        without_commit,
        label_changes: last_good.map(|night| first_bad.label_changes(night)).unwrap_or_default(),
        ..Origin::default()
    }
}

fn latest_runs<'a>(readings: &[Reading<'_, 'a>], nights: usize) -> Vec<&'a Entry> {
    let latest = &readings[readings.len().saturating_sub(nights)..];
    latest.iter().flat_map(|reading| &reading.night.runs).copied().collect()
}
