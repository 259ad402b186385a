//! The reports of DLB's TALP. A CSV file and a set of partial reports are first turned into whole JSON reports.

pub mod csv;
pub mod partial;
mod region;
mod report;
mod totals;

use std::path::Path;

use poplake_model::{ReadOptions, Result, Run};
use serde_json::Value;

use crate::values::stem;
use report::Report;

pub fn looks_like(start: &str) -> bool {
    start.contains("\"dlbVersion\"") || (start.contains("\"Application\"") && start.contains("\"elapsedTime\""))
}

pub fn is_document(document: &Value) -> bool {
    document.get("dlbVersion").or(document.get("Application")).is_some()
}

pub fn read_json(path: &Path, document: Value, options: &ReadOptions) -> Result<Vec<Run>> {
    let report = if partial::is_of_one_among_ranks(&document) {
        partial::merge_with_siblings(path, document, options)?
    } else {
        Report::new(stem(path, ".json"), document)
    };
    Ok(vec![report.into_run(path)?])
}

pub fn read_partial(folder: &Path, options: &ReadOptions) -> Result<Vec<Run>> {
    partial::merge_folder(folder, options)?.into_iter().map(|report| report.into_run(folder)).collect()
}

pub fn read_csv(path: &Path, text: &str, options: &ReadOptions) -> Result<Vec<Run>> {
    csv::reports(path, text, options.allow_partial)?.into_iter().map(|report| report.into_run(path)).collect()
}
