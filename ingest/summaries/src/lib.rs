//! Reads the results of TALP and BasicAnalysis, and writes BasicAnalysis's raw data files.
//! A private part of poplake, whose interface is not promised.

mod basicanalysis;
mod json;
mod talp;
mod threads;
mod values;

use std::path::Path;

pub use basicanalysis::{RawRun, merged_json, mode, rawdata_csv, rawdata_json};
use poplake_model::{Content, ReadOptions, Reader, Result, Run, Sink, input};

/// How much of a file is enough to tell its format.
const START_BYTES: u64 = 64 << 10;

/// An input is a report of TALP, a folder of its partial reports, or a BasicAnalysis file with raw data.
pub struct Summaries;

impl Reader for Summaries {
    fn content(&self) -> Content {
        Content::Summary
    }

    fn recognises(&self, path: &Path) -> bool {
        if path.is_dir() {
            return talp::partial::is_in(path);
        }
        input::peek(path, START_BYTES).is_ok_and(|start| {
            if json::is_object(&start) {
                talp::looks_like(&start) || basicanalysis::json::looks_like(&start)
            } else {
                talp::csv::looks_like(&start) || basicanalysis::csv::looks_like(path, &start)
            }
        })
    }

    /// The runs come in the order of the file.
    fn read(&self, input: &Path, options: &ReadOptions, _: &dyn Sink) -> Result<Vec<Run>> {
        options.check_interrupt()?;
        let mut runs = if input.is_dir() { talp::read_partial(input, options)? } else { read_file(input, options)? };
        threads::add(input, &mut runs)?;
        Ok(runs)
    }

    fn includes(&self, input: &Path, other: &Path) -> bool {
        other == input || talp::partial::includes(input, other)
    }
}

/// The runs of a BasicAnalysis file. Those that [`rawdata_json`] or [`merged_json`] wrote come back as they were
/// given, whereas [`Summaries`] marks them as imported and without intervals.
pub fn read_raw(path: &Path) -> Result<Vec<RawRun>> {
    let text = input::read_text(path)?;
    let records = if json::is_object(&text) {
        basicanalysis::json::records(path, &json::parse(path, &text)?)?
    } else {
        basicanalysis::csv::records(path, &text, false)?
    };
    records.iter().map(|record| record.to_raw_run(path)).collect()
}

fn read_file(path: &Path, options: &ReadOptions) -> Result<Vec<Run>> {
    let text = input::read_text(path)?;
    let records = if json::is_object(&text) {
        let document = json::parse(path, &text)?;
        if talp::is_document(&document) {
            return talp::read_json(path, document, options);
        }
        basicanalysis::json::records(path, &document)?
    } else if talp::csv::looks_like(&text) {
        return talp::read_csv(path, &text, options);
    } else {
        basicanalysis::csv::records(path, &text, options.allow_partial)?
    };
    records.iter().map(|record| record.to_run(path)).collect()
}
