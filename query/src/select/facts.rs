//! What a run's manifest says about it.

use chrono::{DateTime, Utc};
use poplake_lake::Entry;
use poplake_results::RunSummary;

pub const PARTIAL: &str = "partial: the input was cut off";
/// The quantity that results have only if a focus has picked iterations.
pub const FOCUSED_ITERATIONS: &str = "focused_iterations";

/// Such as `4`, `4x2` or `4x1+4 GPUs`.
pub fn configuration(entry: &Entry) -> String {
    let facts = &entry.manifest.facts;
    let hosts = if facts.is_hybrid() || facts.ranks > 1 && facts.threads > 1 {
        format!("{}x{}", facts.ranks, facts.threads)
    } else {
        facts.host_threads.to_string()
    };
    match facts.devices {
        0 => hosts,
        1 => format!("{hosts}+1 GPU"),
        devices => format!("{hosts}+{devices} GPUs"),
    }
}

pub fn summary(entry: &Entry) -> RunSummary {
    let manifest = &entry.manifest;
    let facts = &manifest.facts;
    RunSummary {
        run_id: manifest.run_id.clone(),
        name: manifest.name.clone(),
        source: manifest.source.clone(),
        format: facts.format.clone(),
        model: facts.model(),
        ranks: facts.ranks,
        threads: facts.threads,
        host_threads: facts.host_threads,
        streams: facts.streams,
        devices: facts.devices,
        nodes: facts.nodes,
        processes: facts.processes(),
        configuration: configuration(entry),
        time: timestamp(manifest.time),
        labels: manifest.labels.clone(),
        burst_mode: facts.burst_mode,
        partial: facts.partial,
    }
}

pub fn timestamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

/// A stored metric's value.
pub fn value(entry: &Entry, metric: &str) -> Option<f64> {
    *entry.manifest.results.metrics.get(metric)?
}

/// Why a stored metric is missing or in doubt.
pub fn note<'a>(entry: &'a Entry, metric: &str) -> Option<&'a str> {
    let stored = entry.manifest.results.notes.get(metric).map(String::as_str);
    stored.or(entry.manifest.facts.partial.then_some(PARTIAL))
}

/// One of the stored sums behind the metrics.
pub fn quantity(entry: &Entry, name: &str) -> Option<f64> {
    entry.manifest.results.quantities.get(name).copied()
}

/// How many iterations the results cover, if they are those of a focus on iterations.
pub fn iteration_count(entry: &Entry) -> Option<f64> {
    quantity(entry, FOCUSED_ITERATIONS)
}

/// Whether the run has rows in this stored table.
pub fn has_table(entry: &Entry, table: &str) -> bool {
    entry.files().any(|file| file.table() == table)
}
