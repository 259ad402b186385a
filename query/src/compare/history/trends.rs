//! Metrics over the nights of histories, with the points at which their level changed.

use poplake_detect::{change_points, relative_change};
use poplake_lake::{Arrival, Entry};
use poplake_results::{ChangePoint, History, HistoryPoint, Trend};
use serde_json::{Value, json};

use super::grouping::group;
use super::night::Night;
use crate::Result;
use crate::compare::frames;
use crate::select::{timestamp, value};

/// The metrics that a report follows over time.
pub const FOLLOWED: [&str; 17] = [
    "runtime_ns",
    "parallel_efficiency",
    "load_balance",
    "communication_efficiency",
    "serialization_efficiency",
    "transfer_efficiency",
    "useful_total_ns",
    "useful_instructions",
    "ipc",
    "frequency_ghz",
    "mpi_parallel_efficiency",
    "inner_parallel_efficiency",
    "omp_parallel_efficiency",
    "offload_efficiency",
    "device_parallel_efficiency",
    "io_efficiency",
    "iteration_ns",
];

/// One metric over the repeats of a night.
#[derive(Clone, Copy)]
struct Level {
    median: f64,
    min: f64,
    max: f64,
}

/// A metric that no point of a history has gets no trend there.
pub fn histories<'a>(
    runs: impl IntoIterator<Item = &'a Entry>,
    by: &[String],
    metrics: &[&str],
) -> Result<Vec<History>> {
    let grouped = group(runs, by).histories(|_| true);
    let mut histories: Vec<History> = grouped
        .iter()
        .map(|(key, nights)| History { key: key.clone(), points: points(nights), trends: Vec::new() })
        .collect();
    // One plan for each metric serves all histories.
    let all_nights: Vec<&Night> = grouped.values().flatten().collect();
    for metric in metrics {
        let all_levels = levels(&all_nights, metric)?;
        let mut rest = all_levels.as_slice();
        for history in &mut histories {
            let own;
            (own, rest) = rest.split_at(history.points.len());
            history.trends.extend(trend(metric, own));
        }
    }
    Ok(histories)
}

fn points(nights: &[Night]) -> Vec<HistoryPoint> {
    let point = |(index, night): (usize, &Night)| HistoryPoint {
        time: timestamp(night.first().manifest.time),
        commit: night.commit().map(str::to_owned),
        run_ids: night.runs.iter().map(|entry| entry.manifest.run_id.clone()).collect(),
        label_changes: nights[..index].last().map(|previous| night.label_changes(previous)).unwrap_or_default(),
        accepted: night.is_accepted(),
        acceptances: night.acceptances(),
        measured: matches!(night.first().manifest.arrival, Arrival::Live(_)).then(|| timestamp(night.place())),
    };
    nights.iter().enumerate().map(point).collect()
}

fn levels(nights: &[&Night], metric: &str) -> Result<Vec<Option<Level>>> {
    let mut levels = vec![None; nights.len()];
    let mut repeated = Vec::new();
    for (index, night) in nights.iter().enumerate() {
        match night.runs.as_slice() {
            [only] => levels[index] = value(only, metric).map(|value| Level { median: value, min: value, max: value }),
            several => repeated.extend(several.iter().filter_map(|entry| Some((index, value(entry, metric)?)))),
        }
    }
    if !repeated.is_empty() {
        for spread in frames::spreads(repeated.into_iter())? {
            levels[spread.group] = Some(Level { median: spread.median, min: spread.min, max: spread.max });
        }
    }
    Ok(levels)
}

fn trend(metric: &str, levels: &[Option<Level>]) -> Option<Trend> {
    if levels.iter().all(Option::is_none) {
        return None;
    }
    let column = |pick: fn(Level) -> f64| levels.iter().map(|level| level.map(pick)).collect::<Vec<_>>();
    let median = column(|level| level.median);
    let changes = change_points(&median).into_iter().map(|step| ChangePoint {
        point: step.point,
        before: step.before,
        after: step.after,
        change: relative_change(step.before, step.after),
    });
    Some(Trend {
        metric: metric.to_owned(),
        changes: changes.collect(),
        median,
        min: column(|level| level.min),
        max: column(|level| level.max),
    })
}

/// The rows of the `history_points` table.
pub fn table_rows(runs: &[Entry]) -> Result<Vec<Value>> {
    let mut rows = Vec::new();
    for history in histories(runs, &[], &FOLLOWED)? {
        for trend in &history.trends {
            let known = (0..history.points.len()).filter(|index| trend.median[*index].is_some());
            rows.extend(known.map(|index| table_row(&history, trend, index)));
        }
    }
    Ok(rows)
}

fn table_row(History { key, points, .. }: &History, trend: &Trend, index: usize) -> Value {
    let point = &points[index];
    json!({
        "run_id": point.run_ids.last(),
        "app": key.app,
        "machine": key.machine,
        "configuration": key.configuration,
        "branch": key.branch,
        "time": point.time,
        "commit": point.commit,
        "repeats": point.run_ids.len(),
        "metric": trend.metric,
        "median": trend.median[index],
        "min": trend.min[index],
        "max": trend.max[index],
        "is_change_point": trend.change_at(index).is_some(),
    })
}
