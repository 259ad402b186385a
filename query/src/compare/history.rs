//! Runs over time: one history per app, machine, configuration and branch, one point per commit.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use poplake_lake::Entry;
use poplake_results::{History, HistoryKey, HistoryPoint, Trend};
use serde_json::{Value, json};

use super::change_points::change_points;
use super::frames;
use crate::Result;
use crate::select::{configuration, timestamp, value};

/// The metrics that a report follows over time.
pub const FOLLOWED: [&str; 16] = [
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
];

/// These labels differ from point to point as a matter of course.
pub const PER_RUN_LABELS: [&str; 2] = ["commit", "job"];

/// The repeats of one commit, in time order.
pub type Repeats<'a> = Vec<&'a Entry>;

fn key(entry: &Entry, by: &[String]) -> HistoryKey {
    let label = |name: &str| entry.label(name).map(str::to_owned);
    let further = by.iter().filter_map(|name| Some(format!(" {name}={}", entry.label(name)?)));
    let configuration =
        format!("{} {}{}", entry.manifest.facts.model(), configuration(entry), further.collect::<String>());
    HistoryKey { app: label("app"), machine: label("machine"), configuration, branch: label("branch") }
}

/// Cut-off traces, excluded runs and simulations say nothing about the code.
pub fn counts(entry: &Entry) -> bool {
    !entry.manifest.facts.partial && !entry.excluded && entry.manifest.replay_of.is_none()
}

/// Sorts runs, which must be in time order, into histories of points.
pub fn group<'a>(runs: impl IntoIterator<Item = &'a Entry>, by: &[String]) -> BTreeMap<HistoryKey, Vec<Repeats<'a>>> {
    let mut histories: BTreeMap<HistoryKey, (Vec<Repeats>, HashMap<&str, usize>)> = BTreeMap::new();
    for entry in runs.into_iter().filter(|entry| counts(entry)) {
        let (points, by_commit) = histories.entry(key(entry, by)).or_default();
        let place =
            entry.label("commit").map_or(points.len(), |commit| *by_commit.entry(commit).or_insert(points.len()));
        points.resize_with(points.len().max(place + 1), Vec::new);
        points[place].push(entry);
    }
    histories.into_iter().map(|(key, (points, _))| (key, points)).collect()
}

/// One metric's median, least and largest value at each point.
pub fn levels(points: &[&Repeats], metric: &str) -> Result<Vec<Option<[f64; 3]>>> {
    let mut levels = vec![None; points.len()];
    let mut repeated = Vec::new();
    for (index, repeats) in points.iter().enumerate() {
        match repeats.as_slice() {
            [only] => levels[index] = value(only, metric).map(|value| [value; 3]),
            several => repeated.extend(several.iter().filter_map(|entry| Some((index, value(entry, metric)?)))),
        }
    }
    if !repeated.is_empty() {
        frames::spreads(repeated.into_iter())?
            .into_iter()
            .for_each(|spread| levels[spread.group] = Some([spread.median, spread.min, spread.max]));
    }
    Ok(levels)
}

/// A metric that no point of a history has gets no trend there.
pub fn histories<'a>(
    runs: impl IntoIterator<Item = &'a Entry>,
    by: &[String],
    metrics: &[&str],
) -> Result<Vec<History>> {
    let grouped = group(runs, by);
    let all_points: Vec<&Repeats> = grouped.values().flatten().collect();
    let all_levels = metrics.iter().map(|metric| levels(&all_points, metric)).collect::<Result<Vec<_>>>()?;
    let mut first = 0;
    let history = |(key, points): (&HistoryKey, &Vec<Repeats>)| {
        let range = first..first + points.len();
        first = range.end;
        let trend = |(metric, levels): (&&str, &Vec<Option<[f64; 3]>>)| {
            let [median, min, max]: [Vec<_>; 3] = [0, 1, 2]
                .map(|which| levels[range.clone()].iter().map(|level| level.map(|level| level[which])).collect());
            median.iter().any(Option::is_some).then(|| Trend {
                metric: (*metric).to_owned(),
                changes: change_points(&median),
                median,
                min,
                max,
            })
        };
        let point = |(index, repeats): (usize, &Repeats)| HistoryPoint {
            time: timestamp(repeats[0].manifest.time),
            commit: repeats[0].label("commit").map(str::to_owned),
            run_ids: repeats.iter().map(|entry| entry.manifest.run_id.clone()).collect(),
            label_changes: index
                .checked_sub(1)
                .map(|previous| label_changes(points[previous][0], repeats[0]))
                .unwrap_or_default(),
            accepted: repeats.iter().any(|entry| entry.accepted),
        };
        let trends = metrics.iter().zip(&all_levels).filter_map(trend).collect();
        History { key: key.clone(), points: points.iter().enumerate().map(point).collect(), trends }
    };
    Ok(grouped.iter().map(history).collect())
}

fn label_changes(before: &Entry, after: &Entry) -> Vec<String> {
    let keys: BTreeSet<_> = before.manifest.labels.keys().chain(after.manifest.labels.keys()).collect();
    let changed =
        keys.into_iter().filter(|key| !PER_RUN_LABELS.contains(&key.as_str()) && before.label(key) != after.label(key));
    changed
        .map(|key| {
            format!("{key}: {} -> {}", before.label(key).unwrap_or("(none)"), after.label(key).unwrap_or("(none)"))
        })
        .collect()
}

/// The rows of the `history_points` table.
pub fn table_rows(runs: &[Entry]) -> Result<Vec<Value>> {
    let mut rows = Vec::new();
    for History { key, points, trends } in histories(runs, &[], &FOLLOWED)? {
        for trend in &trends {
            rows.extend(points.iter().enumerate().filter(|(index, _)| trend.median[*index].is_some()).map(|(index, point)| {
                json!({
                    "run_id": point.run_ids.last(), "app": key.app, "machine": key.machine, "configuration": key.configuration,
                    "branch": key.branch, "time": point.time, "commit": point.commit, "repeats": point.run_ids.len(),
                    "metric": trend.metric, "median": trend.median[index], "min": trend.min[index], "max": trend.max[index],
                    "is_change_point": trend.changes.iter().any(|change| change.point == index),
                })
            }));
        }
    }
    Ok(rows)
}
