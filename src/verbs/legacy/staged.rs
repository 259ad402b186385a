//! What is known of one trace beside the study's metrics, and its way through the staged scripts' JSON.

use std::collections::BTreeMap;
use std::path::Path;

use poplake_lake::Entry;
use poplake_model::Totals;
use poplake_query::engine::Engine;
use poplake_results::{RunResult, Study};
use poplake_summaries::{RawRun, merged_json, rawdata_json, read_raw};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::io_tables::{self, Records};
use crate::failure::{Failure, Result};

/// Our addition to the JSON: the [`Details`] by trace path.
const DETAILS: &str = "poplake_details";

#[derive(Clone)]
pub struct Trace {
    pub raw: RawRun,
    pub details: Details,
}

/// The results that cannot be computed again from the raw data.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// The I/O and GPU counter metrics, and the cells of `io_by_operation` as `operation.column`.
    pub figures: BTreeMap<String, Option<f64>>,
    pub records: Records,
}

impl Trace {
    /// The study's runs, in its order.
    pub async fn all_of(engine: &Engine, study: &Study, entries: Vec<Entry>) -> Result<Vec<Self>> {
        let mut traces = Vec::new();
        for result in &study.runs {
            if let Some(entry) = entries.iter().find(|entry| entry.manifest.run_id == result.run.run_id) {
                let details = Details::measure(engine, study, result, entry).await?;
                traces.push(Self { raw: raw_run(result, entry)?, details });
            }
        }
        Ok(traces)
    }

    pub fn raw_runs(traces: &[Self]) -> Vec<RawRun> {
        traces.iter().map(|trace| trace.raw.clone()).collect()
    }

    /// The traces of a rawdata or merged file.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        let (runs, text) = (read_raw(path)?, poplake_model::input::read_text(path)?);
        // BasicAnalysis's own files may hold a bare NaN, and so need not be JSON.
        let details = if text.contains(&format!("\"{DETAILS}\"")) { details_in(&text) } else { Ok(Vec::new()) };
        let details = details.map_err(|cause| Failure::unusable(format!("{}: {DETAILS}: {cause}", path.display())))?;
        let details = details.into_iter().chain(std::iter::repeat_with(Details::default));
        Ok(runs.into_iter().zip(details).map(|(raw, details)| Self { raw, details }).collect())
    }

    pub fn to_json(&self) -> Result<String> {
        with_details(&rawdata_json(&self.raw), std::slice::from_ref(self))
    }

    pub fn to_merged_json(traces: &[Self]) -> Result<String> {
        with_details(&merged_json(&Self::raw_runs(traces)), traces)
    }
}

fn raw_run(result: &RunResult, entry: &Entry) -> Result<RawRun> {
    let mut totals: Totals = serde_json::from_value(serde_json::to_value(&result.quantities)?)?;
    // Scripts add these up, and BasicAnalysis writes 0 for a run without such calls.
    for ns in [&mut totals.posix_io_ns, &mut totals.posix_io_max_ns] {
        ns.get_or_insert(0.0);
    }
    Ok(RawRun { trace: result.run.source.clone(), facts: entry.manifest.facts.clone(), totals })
}

impl Details {
    async fn measure(engine: &Engine, study: &Study, result: &RunResult, entry: &Entry) -> Result<Self> {
        let carried = study.definitions.iter().filter(|known| matches!(known.group.as_str(), "io" | "gpu_counters"));
        let figures = carried.filter_map(|known| Some((known.name.clone(), result.measure(&known.name)?.value)));
        let mut details = Self { figures: figures.collect(), ..Self::default() };
        if entry.files().any(|file| file.table() == "io_calls") {
            let session = engine.local_session([entry.clone()])?;
            for row in session.rows::<Map<String, Value>>("SELECT * FROM io_by_operation").await? {
                let operation = row.get("operation").and_then(Value::as_str).unwrap_or_default();
                let numbers = row.iter().filter(|(_, value)| value.is_number());
                details.figures.extend(numbers.map(|(name, value)| (format!("{operation}.{name}"), value.as_f64())));
            }
            details.records = io_tables::records(&session).await?;
        }
        Ok(details)
    }
}

fn details_in(json: &str) -> serde_json::Result<Vec<Details>> {
    let document: Value = serde_json::from_str(json)?;
    let of_path = |path| Ok(Option::deserialize(&document[DETAILS][path])?.unwrap_or_default());
    paths(&document).into_iter().map(of_path).collect()
}

fn with_details(json: &str, traces: &[Trace]) -> Result<String> {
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
