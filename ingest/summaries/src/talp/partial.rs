//! `--talp-partial-output`: each process writes `<base>_<host>_<pid>.partial.json`, and nothing adds them up.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use chrono::{NaiveDateTime, TimeDelta};
use poplake_model::{Anomaly, Doubt, Error, ReadOptions, Result, input};
use serde_json::{Map, Value, json};

use super::region::{KEYS, Reduction};
use super::report::{Report, parse_time};
use crate::json;
use crate::values::stem;

const SUFFIX: &str = ".partial.json";
/// The processes of one execution write their reports closer to each other than this.
const LONGEST_PAUSE: TimeDelta = TimeDelta::minutes(5);

const MISSING_RANKS: Anomaly = Anomaly::warning(
    "missing_ranks",
    Doubt::All,
    "ranks have no partial report (--talp-partial-output) in the folder; the metrics cover only the others",
);
const SHARED_DEVICES: Anomaly = Anomaly::warning(
    "talp_devices_unidentified",
    Doubt::Devices,
    "nodes have several ranks with GPUs; partial reports do not say whether they share them, and none is taken to",
);

/// One process's report.
struct Part {
    path: PathBuf,
    document: Value,
    written: Option<NaiveDateTime>,
}

pub fn is_in(folder: &Path) -> bool {
    files_in(folder).is_ok_and(|files| !files.is_empty())
}

/// `input` is a folder, or a partial report that stands for those beside it.
pub fn includes(input: &Path, other: &Path) -> bool {
    let folder = input.parent().filter(|_| has_partial_name(input)).unwrap_or(input);
    other.parent() == Some(folder) && has_partial_name(other)
}

pub fn is_of_one_among_ranks(document: &Value) -> bool {
    document.get("processInfo").is_some() && ranks_of(document) > 1
}

/// One report for each execution that left its parts in the folder.
pub fn merge_folder(folder: &Path, options: &ReadOptions) -> Result<Vec<Report>> {
    executions(folder, options)?.iter().map(|parts| merge(parts)).collect()
}

/// The report of the execution that this part belongs to.
pub fn merge_with_siblings(path: &Path, document: Value, options: &ReadOptions) -> Result<Report> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let candidates = if has_partial_name(path) { executions(folder, options)? } else { Vec::new() };
    let own = candidates.into_iter().find(|parts| parts.iter().any(|part| part.path.file_name() == path.file_name()));
    merge(&own.unwrap_or_else(|| vec![Part::new(path.to_owned(), document)]))
}

impl Part {
    fn new(path: PathBuf, document: Value) -> Self {
        let written = document["timestamp"].as_str().and_then(parse_time);
        Self { path, document, written }
    }

    fn host(&self) -> &str {
        self.document["processInfo"]["hostname"].as_str().unwrap_or_default()
    }

    /// The name that the user gave the output.
    fn base(&self) -> String {
        let name = input::stem(&self.path, SUFFIX).unwrap_or_else(|| stem(&self.path, ".json"));
        let own_ending = format!("_{}_{}", self.host(), self.document["processInfo"]["pid"]);
        let guessed = || name.rsplitn(3, '_').nth(2).filter(|_| has_partial_name(&self.path));
        name.strip_suffix(&own_ending).or_else(guessed).unwrap_or(&name).to_owned()
    }
}

fn has_partial_name(path: &Path) -> bool {
    input::stem(path, SUFFIX).is_some_and(|name| !name.starts_with('.'))
}

fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|path| has_partial_name(path));
    files.sort();
    Ok(files)
}

/// The ranks of the whole execution, which each part names.
fn ranks_of(document: &Value) -> usize {
    let regions = document["Application"].as_object().into_iter().flat_map(Map::values);
    let counts = regions.chain([&document["resources"]]).filter_map(|holder| holder["numMpiRanks"].as_f64());
    counts.fold(1.0, f64::max) as usize
}

/// The folder's parts by execution. Process ids differ, so a new execution overwrites nothing.
fn executions(folder: &Path, options: &ReadOptions) -> Result<Vec<Vec<Part>>> {
    let mut alike: BTreeMap<(String, usize), Vec<Part>> = BTreeMap::new();
    for path in files_in(folder).map_err(|cause| Error::unreadable(folder, cause))? {
        options.check_interrupt()?;
        let document = json::parse(&path, &input::read_text(&path)?)?;
        let part = Part::new(path, document);
        alike.entry((part.base(), ranks_of(&part.document))).or_default().push(part);
    }
    let mut executions = Vec::new();
    for ((_, ranks), parts) in alike {
        executions.extend(split_by_time(parts, ranks)?);
    }
    Ok(executions)
}

fn split_by_time(mut parts: Vec<Part>, ranks: usize) -> Result<Vec<Vec<Part>>> {
    parts.sort_by_key(|part| part.written);
    let mut executions: Vec<Vec<Part>> = Vec::new();
    let mut follows_closely = false;
    for part in parts {
        let before = executions.last().and_then(|execution| execution.last());
        let pause = before.and_then(|before| Some(part.written? - before.written?)).unwrap_or_default();
        match executions.last_mut() {
            Some(current) if pause <= LONGEST_PAUSE && current.len() < ranks => current.push(part),
            Some(_) if pause.is_zero() && ranks > 1 => return Err(mixed_up(&part)),
            current => {
                follows_closely |= current.is_some() && pause <= LONGEST_PAUSE;
                executions.push(vec![part]);
            }
        }
    }
    // Close executions are told apart by counting, which one missing part would throw off.
    match executions.iter().find(|execution| follows_closely && execution.len() < ranks) {
        Some(short) => Err(mixed_up(&short[0])),
        None => Ok(executions),
    }
}

fn mixed_up(part: &Part) -> Error {
    let cause = "the folder holds partial reports of several executions that cannot be told apart; give each a folder";
    Error::input(&part.path, cause)
}

/// Adds the parts up as TALP would have. There must be one.
fn merge(parts: &[Part]) -> Result<Report> {
    let mut by_region: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for part in parts {
        let regions = part.document["Application"].as_object();
        let no_metrics =
            || Error::input(&part.path, "it has no \"Application\" regions; use --talp-summary=pop-metrics");
        for (name, metrics) in regions.ok_or_else(no_metrics)? {
            let process = process(metrics, part.host()).map_err(|cause| Error::input(&part.path, cause))?;
            by_region.entry(name).or_default().push(process);
        }
    }
    let first = &parts[0].document;
    let hosts: BTreeSet<&str> = parts.iter().map(Part::host).collect();
    let ranks = if first["resources"]["numMpiRanks"] == 0 { 0 } else { parts.len() };
    let regions: Map<String, Value> = by_region.iter().map(|(name, all)| ((*name).to_owned(), reduce(all))).collect();
    let mut document = json!({
        "timestamp": first["timestamp"],
        "metadata": first["metadata"],
        "resources": {"numMpiRanks": ranks, "numNodes": hosts.len()},
        "Application": regions,
        "Process": by_region,
    });
    document.sort_all_objects();
    let mut report = Report::new(parts[0].base(), document);
    report.diagnostics.add(&MISSING_RANKS, ranks_of(first).saturating_sub(parts.len()) as u64);
    report.diagnostics.add(&SHARED_DEVICES, hosts_with_several_gpu_ranks(parts));
    Ok(report)
}

/// A process's figures for one region, as an entry of a whole report's process list.
fn process(metrics: &Value, host: &str) -> Result<Value, String> {
    let mut process = Map::from_iter([("hostname".to_owned(), host.into())]);
    for (key, _) in KEYS {
        process.extend(json::number(&metrics[key], key)?.map(|number| (key.to_owned(), number.into())));
    }
    Ok(process.into())
}

fn reduce(processes: &[Value]) -> Value {
    let entered: Vec<&Value> = processes.iter().filter(|process| process["elapsedTime"] != 0.0).collect();
    let mut region = Map::from_iter([("elapsedTime".to_owned(), 0.into())]);
    for (key, reduction) in KEYS {
        let values = entered.iter().filter_map(|process| process[key].as_f64());
        let reduced = match reduction {
            // One negative counter spoils the sum, which must show that.
            Reduction::Sum => values.reduce(|sum, value| if sum.min(value) < 0.0 { -1.0 } else { sum + value }),
            Reduction::Largest => values.reduce(f64::max),
            Reduction::Least => values.reduce(f64::min),
            Reduction::None => None,
        };
        region.extend(reduced.map(|number| (key.to_owned(), number.into())));
    }
    region.into()
}

fn hosts_with_several_gpu_ranks(parts: &[Part]) -> u64 {
    let mut ranks: BTreeMap<&str, usize> = BTreeMap::new();
    for part in parts.iter().filter(|part| part.document["resources"]["numGpus"].as_f64() > Some(0.0)) {
        *ranks.entry(part.host()).or_default() += 1;
    }
    ranks.values().filter(|count| **count > 1).count() as u64
}
