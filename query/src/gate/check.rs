//! The regression gate: the newest point of each history against its predecessors.

use std::collections::{BTreeMap, HashSet};

use chrono::{TimeDelta, Utc};
use poplake_lake::{Entry, Lake};
use poplake_results::{Definition, HistoryKey, Status, Verdict};

use super::detect::{Call, Rule, Tracker};
use super::thresholds::{Better, Thresholds};
use crate::compare::diff;
use crate::compare::history::{self, PER_RUN_LABELS, Repeats};
use crate::measure::load_detail;
use crate::select::{Condition, Selector, answers_to, timestamp};
use crate::{Error, Result};

/// The points before a regression that its factors are compared with.
const EXPLAINING_POINTS: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    pub by: Vec<String>,
    /// The runs that other branches are compared with.
    pub baseline: Vec<Condition>,
    pub max_age: Option<TimeDelta>,
    pub thresholds: Thresholds,
}

/// One history up to the point being judged.
struct Case<'a> {
    key: HistoryKey,
    points: Vec<Repeats<'a>>,
    /// The last point is a branch's, and the others its base's.
    is_branch: bool,
}

/// The selection says which runs are judged. Their predecessors come from the whole lake.
pub async fn check(
    lake: &Lake,
    runs: &[Entry],
    selector: &Selector,
    options: &CheckOptions,
    definitions: &[Definition],
) -> Result<Vec<Verdict>> {
    let definition = |name: &str| {
        definitions.iter().find(|definition| definition.name == name).filter(|definition| definition.sql.is_some())
    };
    if let Some(unknown) = options.thresholds.metric_names().find(|name| definition(name).is_none()) {
        return Err(Error::Usage(format!("{unknown} cannot gate: it is no metric of a single run")));
    }
    let cases = cases(runs, selector, options)?;
    let mut verdicts = Vec::new();
    for case in &cases {
        for (metric, rule, better) in options.thresholds.gates(case.key.app.as_deref()) {
            let Some(definition) = definition(metric) else { continue };
            let is_cost = definition.is_lower_better();
            verdicts.extend(
                judge(lake, case, definition, rule, better.map_or(is_cost, |better| better == Better::Lower)).await?,
            );
        }
    }
    Ok(verdicts)
}

fn cases<'a>(runs: &'a [Entry], selector: &Selector, options: &CheckOptions) -> Result<Vec<Case<'a>>> {
    for wanted in &selector.runs {
        let named: Vec<_> = runs.iter().filter(|entry| answers_to(entry, wanted)).collect();
        if !named.is_empty() && !named.into_iter().any(history::counts) {
            return Err(Error::Unusable(format!(
                "{wanted} cannot be checked: it is partial, excluded or a simulation"
            )));
        }
    }
    let selected = selector.pick(runs.iter().filter(|entry| history::counts(entry)))?;
    if selected.is_empty() {
        return Err(Error::Unusable(
            "there is nothing to check: the selection holds no complete, measured run".to_owned(),
        ));
    }
    let selected: HashSet<&str> = selected.iter().map(|entry| entry.manifest.run_id.as_str()).collect();
    let is_selected = |entry: &&Entry| selected.contains(entry.manifest.run_id.as_str());
    // A condition that picks out the runs to judge must not hide what they are judged against.
    let narrows = |condition: &&Condition| {
        !PER_RUN_LABELS.contains(&condition.key.as_str())
            && options.baseline.iter().all(|base| base.key != condition.key)
    };
    let comparable =
        runs.iter().filter(|entry| selector.conditions.iter().filter(narrows).all(|condition| condition.holds(entry)));
    let (base, others): (Vec<_>, Vec<_>) =
        comparable.partition(|entry| options.baseline.iter().all(|condition| condition.holds(entry)));
    let base = history::group(base, &options.by);
    let by_configuration: BTreeMap<_, _> =
        base.iter().map(|(key, points)| (HistoryKey { branch: None, ..key.clone() }, points)).collect();

    let newest = |points: &[Repeats]| points.iter().rposition(|repeats| repeats.iter().any(is_selected));
    let mut cases = Vec::new();
    for (key, points) in &base {
        cases.extend(newest(points).map(|last| Case {
            key: key.clone(),
            points: points[..=last].to_vec(),
            is_branch: false,
        }));
    }
    for (key, points) in history::group(others, &options.by) {
        let base = by_configuration.get(&HistoryKey { branch: None, ..key.clone() }).map_or(&[][..], |points| points);
        cases.extend(newest(&points).map(|last| Case {
            key,
            points: [base, &points[last..=last]].concat(),
            is_branch: true,
        }));
    }
    for case in &mut cases {
        case.check_age(options.max_age)?;
        case.keep_newest_definitions();
    }
    Ok(cases)
}

impl Case<'_> {
    fn check_age(&self, max_age: Option<TimeDelta>) -> Result<()> {
        let time = match self.points.last().map(Vec::as_slice) {
            Some([only]) => only.manifest.time,
            // A nightly job that finds no new commit is still alive, so the time of ingestion counts too.
            Some([.., last]) => last.manifest.time.max(last.manifest.ingested),
            _ => return Ok(()),
        };
        if max_age.is_some_and(|limit| Utc::now() - time > limit) {
            let (key, time) = (&self.key, timestamp(time));
            return Err(Error::Unusable(format!(
                "the newest run of {key} is from {time}, which is older than --max-age"
            )));
        }
        Ok(())
    }

    /// A change of formula must not pass for a change of speed.
    fn keep_newest_definitions(&mut self) {
        let newest = self.points.iter().flatten().next_back().map(|entry| entry.manifest.results.version);
        for repeats in &mut self.points {
            repeats.retain(|entry| Some(entry.manifest.results.version) == newest);
        }
        self.points.retain(|repeats| !repeats.is_empty());
    }
}

async fn judge(
    lake: &Lake,
    case: &Case<'_>,
    definition: &Definition,
    rule: Rule,
    is_cost: bool,
) -> Result<Option<Verdict>> {
    let levels = history::levels(&case.points.iter().collect::<Vec<_>>(), &definition.name)?;
    if levels.last().copied().flatten().is_none() {
        return Ok(None);
    }
    let known: Vec<(&Repeats, f64)> =
        case.points.iter().zip(levels).filter_map(|(repeats, level)| Some((repeats, level?[0]))).collect();
    let sign = if is_cost { 1.0 } else { -1.0 };
    let mut tracker = Tracker::new(rule);
    let mut last = None;
    for (index, (repeats, value)) in known.iter().enumerate() {
        let is_accepted = repeats.iter().any(|entry| entry.accepted);
        if is_accepted {
            tracker.reset();
        } else if case.is_branch && index + 1 == known.len() {
            tracker.settle();
        }
        last = Some((tracker.add(sign * value.max(f64::MIN_POSITIVE).ln()), repeats, *value, is_accepted));
    }
    let Some((judgement, repeats, value, is_accepted)) = last else { return Ok(None) };
    let label = &definition.label;
    let mut verdict = Verdict {
        key: case.key.clone(),
        metric: definition.name.clone(),
        run_id: repeats[repeats.len() - 1].manifest.run_id.clone(),
        value: Some(value),
        baseline_points: judgement.baseline_points,
        ..Verdict::default()
    };
    if judgement.call == Call::TooLittleHistory {
        (verdict.status, verdict.summary) = match is_accepted {
            true => (Status::Pass, format!("{label} was accepted as the new normal")),
            false => (
                Status::TooLittleHistory,
                format!(
                    "Too little history to judge: {} earlier points, and {} are needed",
                    known.len() - 1,
                    rule.min_history
                ),
            ),
        };
        return Ok(Some(verdict));
    }
    let baseline = (sign * judgement.baseline).exp();
    let change = Some(value / baseline - 1.0).filter(|change| change.is_finite());
    (verdict.baseline, verdict.change, verdict.threshold) =
        (Some(baseline), change, Some(judgement.threshold.exp_m1()));
    let moved = format!(
        "{label} is {:.1} % {} its baseline",
        100.0 * change.unwrap_or(0.0).abs(),
        if value >= baseline { "above" } else { "below" }
    );
    (verdict.status, verdict.summary) = match judgement.call {
        Call::Step(onset) | Call::Drift(onset) => {
            let onset = if case.is_branch { known.len() - 1 } else { onset };
            let before = &known[onset.saturating_sub(EXPLAINING_POINTS)..onset];
            let earlier: Vec<&Entry> = before.iter().flat_map(|(repeats, _)| repeats.iter().copied()).collect();
            let cause = explain(lake, &mut verdict, &earlier, known[onset].0[0], repeats).await?;
            let how = if matches!(judgement.call, Call::Drift(_)) { "drifting since about" } else { "since" };
            (Status::Regression, format!("{moved}, {how} {cause}"))
        }
        Call::Better => (Status::Improved, moved),
        _ => (Status::Pass, format!("{moved}, which is within the threshold")),
    };
    Ok(Some(verdict))
}

/// Fills in the commit, factor and region of a regression that began with `first`, and returns them in words.
async fn explain(
    lake: &Lake,
    verdict: &mut Verdict,
    earlier: &[&Entry],
    first: &Entry,
    newest: &[&Entry],
) -> Result<String> {
    verdict.commit = first.label("commit").map(str::to_owned);
    verdict.first_run_id = Some(first.manifest.run_id.clone());
    verdict.factor =
        diff::factors(earlier, newest)?.into_iter().find(|factor| factor.change_ns > 0.0).map(|factor| factor.name);
    if let (Some(before), Some(after)) = (earlier.last(), newest.last()) {
        verdict.region = diff::grown_region(&load_detail(lake, before).await?, &load_detail(lake, after).await?)?;
    }
    let culprit = match &verdict.commit {
        Some(commit) => format!("commit {commit}"),
        None => format!("run {} ({})", first.manifest.name, first.manifest.run_id),
    };
    let factor = verdict.factor.as_ref().map(|factor| format!("; the factor is {factor}")).unwrap_or_default();
    let region = verdict.region.as_ref().map(|region| format!(", in region {region}")).unwrap_or_default();
    Ok(format!("{culprit}{factor}{region}"))
}
