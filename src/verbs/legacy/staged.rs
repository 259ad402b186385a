//! One trace on its way through the JSON files of BasicAnalysis's stages.

use std::collections::BTreeMap;
use std::path::Path;

use poplake_model::{Facts, Totals};
use poplake_report::basicanalysis::{Details, Shape, Trace};
use poplake_summaries::{RawRun, merged_json, mode, rawdata_csv, rawdata_json, read_raw};
use serde::Deserialize;
use serde_json::Value;

use crate::{Error, Result, RunResult};

/// Our addition to the JSON: the [`Details`] by trace path.
const DETAILS: &str = "poplake_details";

#[derive(Clone)]
pub struct Staged {
    raw: RawRun,
    details: Details,
}

impl Staged {
    pub fn new(result: &RunResult, facts: &Facts, details: Details) -> Result<Self> {
        let mut totals: Totals = serde_json::from_value(serde_json::to_value(&result.quantities)?)?;
        // Scripts add these up, and BasicAnalysis writes 0 for a run without such calls.
        totals.posix_io_ns.get_or_insert(0.0);
        totals.posix_io_max_ns.get_or_insert(0.0);
        Ok(Self { raw: RawRun { trace: result.run.source.clone(), facts: facts.clone(), totals }, details })
    }

    /// The traces of a rawdata or merged file.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        let runs = read_raw(path)?;
        let text = poplake_model::input::read_text(path)?;
        // BasicAnalysis's own files may hold a bare NaN, and so need not be JSON.
        let details = if text.contains(&format!("\"{DETAILS}\"")) { details_in(&text) } else { Ok(Vec::new()) };
        let details = details.map_err(|cause| Error::file(path, format!("{DETAILS}: {cause}")))?;
        let details = details.into_iter().chain(std::iter::repeat_with(Details::default));
        Ok(runs.into_iter().zip(details).map(|(raw, details)| Self { raw, details }).collect())
    }

    pub fn known_as(mut self, path: String) -> Self {
        self.raw.trace = path;
        self
    }

    /// What BasicAnalysis sorts traces by.
    pub fn size(&self) -> (u32, u32, u32) {
        let facts = &self.raw.facts;
        (facts.processes(), facts.ranks, facts.threads)
    }

    /// The first of each set of traces with the same values.
    pub fn distinct(traces: &[Self]) -> Vec<Self> {
        let mut kept: Vec<Self> = Vec::new();
        for trace in traces {
            if !kept.iter().any(|other| other.raw.facts == trace.raw.facts && other.raw.totals == trace.raw.totals) {
                kept.push(trace.clone());
            }
        }
        kept
    }

    /// The trace as the tables show it.
    pub fn column(&self) -> Trace {
        let RawRun { trace, facts, .. } = &self.raw;
        let shape = Shape {
            mode: mode(facts),
            runtimes: facts.runtimes.clone(),
            is_hybrid: facts.is_hybrid(),
            uses_gpu: facts.uses_gpu(),
            processes: facts.processes(),
            ranks: facts.ranks,
            threads: facts.threads,
            host_threads: facts.host_threads,
            streams: facts.streams,
            devices: facts.devices,
            nodes: facts.nodes,
        };
        let size_bytes = std::fs::metadata(trace).ok().map(|metadata| metadata.len());
        Trace { path: trace.clone(), size_bytes, shape, details: self.details.clone() }
    }

    pub fn to_json(&self) -> Result<String> {
        with_details(&rawdata_json(&self.raw), std::slice::from_ref(self))
    }

    pub fn to_merged_json(traces: &[Self]) -> Result<String> {
        with_details(&merged_json(&raw_runs(traces)), traces)
    }

    pub fn rawdata_csv(traces: &[Self]) -> String {
        rawdata_csv(&raw_runs(traces))
    }
}

fn raw_runs(traces: &[Staged]) -> Vec<RawRun> {
    traces.iter().map(|trace| trace.raw.clone()).collect()
}

fn details_in(json: &str) -> serde_json::Result<Vec<Details>> {
    let document: Value = serde_json::from_str(json)?;
    let of_path = |path| Ok(Option::deserialize(&document[DETAILS][path])?.unwrap_or_default());
    paths(&document).into_iter().map(of_path).collect()
}

fn with_details(json: &str, traces: &[Staged]) -> Result<String> {
    let mut document: Value = serde_json::from_str(json)?;
    let details = paths(&document).into_iter().zip(traces.iter().map(|trace| &trace.details));
    let by_path: BTreeMap<_, _> = details.filter(|(_, details)| **details != Details::default()).collect();
    if !by_path.is_empty() {
        document[DETAILS] = serde_json::to_value(by_path)?;
        document.sort_all_objects();
    }
    Ok(format!("{document:#}\n"))
}

/// The paths that a rawdata or merged document knows its traces by, in its order.
fn paths(document: &Value) -> Vec<&str> {
    match document["trace"].as_str() {
        Some(path) => vec![path],
        None => document["trace_list"].as_array().into_iter().flatten().filter_map(Value::as_str).collect(),
    }
}
