//! The output of `findings`.

use poplake_results::structure::{Finding, Location};
use poplake_results::{RunResult, Study};
use serde::Serialize;

use crate::findings::{evidence, headline, location};
use crate::format::{Format, pretty_json};
use crate::run_notes::run_notes;
use crate::spreadsheet::{Field, Sheet};
use crate::text::printable;

/// A finding in words.
#[derive(Serialize)]
struct WordedFinding<'a> {
    run: &'a str,
    cause: &'static str,
    location: String,
    gain_ns: f64,
    of_ns: f64,
    in_loop: bool,
    headline: String,
    evidence: String,
    run_id: &'a str,
    /// The same place, part by part.
    place: &'a Location,
    /// From and to when it is best seen.
    seen_ns: Option<[i64; 2]>,
}

/// Each run's findings, in their ranking. `width` is that of the terminal.
pub fn finding_list(study: &Study, format: Format, width: usize) -> String {
    match format {
        Format::Json => pretty_json(&worded_findings(study)),
        Format::Csv => csv(&worded_findings(study)),
        _ => {
            let of_run = |result: &RunResult| format!("{}\n{}", printable(&result.run.name), run_notes(result, width));
            study.runs.iter().map(of_run).collect::<Vec<_>>().join("\n")
        }
    }
}

fn worded_findings(study: &Study) -> Vec<WordedFinding<'_>> {
    let mut rows = Vec::new();
    for result in &study.runs {
        rows.extend(result.findings.iter().map(|finding| worded(finding, result)));
    }
    rows
}

fn worded<'a>(finding: &'a Finding, RunResult { run, structure, .. }: &'a RunResult) -> WordedFinding<'a> {
    WordedFinding {
        run: &run.name,
        cause: finding.cause.key(),
        location: location(finding),
        gain_ns: finding.gain_ns,
        of_ns: finding.of_ns,
        in_loop: finding.in_loop,
        headline: headline(finding),
        evidence: evidence(finding),
        run_id: &run.run_id,
        place: &finding.location,
        seen_ns: structure.as_ref().and_then(|structure| structure.where_to_look(finding)),
    }
}

fn csv(rows: &[WordedFinding]) -> String {
    let mut sheet =
        Sheet::new(["run", "cause", "location", "gain_ns", "of_ns", "in_loop", "headline", "evidence", "run_id"]);
    for row in rows {
        sheet.row([
            Field::Text(row.run),
            Field::Text(row.cause),
            Field::Text(&row.location),
            Field::number(row.gain_ns),
            Field::number(row.of_ns),
            Field::Text(if row.in_loop { "true" } else { "false" }),
            Field::Text(&row.headline),
            Field::Text(&row.evidence),
            Field::Text(row.run_id),
        ]);
    }
    sheet.finish()
}
