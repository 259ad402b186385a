//! Two releases or commits, compared over all benchmarks.

use poplake_detect::{Scale, median, relative_change};
use poplake_lake::Entry;
use poplake_results::{ComparedMetric, Comparison, Definition, HistoryKey, Outcome};

use super::check::CheckOptions;
use super::thresholds::Gate;
use crate::compare::diff::factors;
use crate::compare::history::{self, Night};
use crate::select::{Condition, value};
use crate::{Error, Result};

const RUNTIME: &str = "runtime_ns";

/// The runs of one benchmark that belong to one release, and have a metric.
struct Side<'a> {
    runs: Vec<&'a Entry>,
    nights: usize,
    median: Option<f64>,
}

/// One row for each benchmark and gated metric, the worst first. The runs are in time order.
pub fn compare_releases(
    runs: &[&Entry],
    releases: [&Condition; 2],
    options: &CheckOptions,
    definitions: &[Definition],
) -> Result<Comparison> {
    for release in releases {
        release.check_unambiguous(runs)?;
        if !runs.iter().any(|entry| history::counts(entry) && release.holds(entry)) {
            return Err(Error::Unusable(format!("the selection holds no complete, measured run with {release}")));
        }
    }
    let mut rows = Vec::new();
    for (key, nights) in history::benchmarks(runs, &options.by, &releases.map(|release| release.key.as_str())) {
        for gate in options.thresholds.gates(key.app.as_deref(), definitions) {
            rows.extend(compare(&key, &nights, releases, &gate)?);
        }
    }
    rows.sort_by_key(|row| row.outcome);
    let [before, after] = releases.map(Condition::to_string);
    Ok(Comparison { before, after, runtime_change: mean_runtime_change(&rows), rows })
}

fn compare(
    key: &HistoryKey,
    nights: &[Night],
    releases: [&Condition; 2],
    gate: &Gate,
) -> Result<Option<ComparedMetric>> {
    let [before, after] = releases.map(|release| side(nights, release, gate.metric()));
    let outcome = match (before.median, after.median) {
        (None, None) => return Ok(None),
        (Some(_), None) => Outcome::OnlyBefore,
        (None, Some(_)) => Outcome::OnlyAfter,
        (Some(old), Some(new)) => outcome([old, new], [before.nights, after.nights], nights, gate),
    };
    let change = before.median.zip(after.median).and_then(|(old, new)| relative_change(old, new));
    let has_traces = before.runs.iter().chain(&after.runs).all(|entry| !entry.manifest.results.files.is_empty());
    let mut factor = None;
    if gate.metric() == RUNTIME && has_traces && matches!(outcome, Outcome::Worse | Outcome::Better) {
        let direction = change.unwrap_or(0.0);
        let changes = factors(&before.runs, &after.runs)?;
        factor = changes.into_iter().find(|factor| factor.change_ns * direction > 0.0).map(|factor| factor.name);
    }
    Ok(Some(ComparedMetric {
        key: key.clone(),
        metric: gate.metric().to_owned(),
        label: gate.definition.label.clone(),
        unit: gate.definition.unit,
        before: before.median,
        after: after.median,
        runs_before: before.runs.len(),
        runs_after: after.runs.len(),
        change,
        outcome,
        factor,
    }))
}

fn side<'a>(nights: &[Night<'a>], release: &Condition, metric: &str) -> Side<'a> {
    let belongs = |entry: &&Entry| release.holds(entry) && value(entry, metric).is_some();
    let runs: Vec<&Entry> = nights.iter().flat_map(|night| &night.runs).copied().filter(belongs).collect();
    let nights = nights.iter().filter(|night| night.runs.iter().any(belongs)).count();
    Side { median: median_of(&runs, metric), runs, nights }
}

fn median_of(runs: &[&Entry], metric: &str) -> Option<f64> {
    let values: Vec<f64> = runs.iter().filter_map(|entry| value(entry, metric)).collect();
    (!values.is_empty()).then(|| median(&values))
}

/// The benchmark's whole history tells its noise.
fn outcome([before, after]: [f64; 2], nights_of_sides: [usize; 2], nights: &[Night], gate: &Gate) -> Outcome {
    let levels: Vec<f64> = nights.iter().filter_map(|night| median_of(&night.runs, gate.metric())).collect();
    let scale = Scale::of(&[&levels[..], &[before, after]].concat(), gate.is_lower_better());
    let scores: Vec<f64> = levels.iter().map(|level| scale.score(*level)).collect();
    let margin = gate.rule.margin_between(&scores, nights_of_sides);
    match scale.score(after) - scale.score(before) {
        loss if loss > margin => Outcome::Worse,
        loss if loss < -margin => Outcome::Better,
        _ => Outcome::Same,
    }
}

fn mean_runtime_change(rows: &[ComparedMetric]) -> Option<f64> {
    let changes = rows.iter().filter(|row| row.metric == RUNTIME).filter_map(|row| row.change);
    let logarithms: Vec<f64> = changes.map(f64::ln_1p).collect();
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    Some(mean.exp_m1()).filter(|change| change.is_finite())
}
