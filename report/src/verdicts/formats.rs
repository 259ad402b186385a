//! Verdicts as text, Markdown, JUnit, JSON and CSV.

use askama::Template;
use poplake_results::{Status, Verdict};
use serde::Serialize;

use super::grading::{Grading, tally, worst_first};
use super::words::summary;
use crate::format::{Format, pretty_json};
use crate::history::key_fields;
use crate::number::{format_optional, signed_percent};
use crate::spreadsheet::{Field, Sheet};
use crate::text::{markdown, printable};
use crate::text_table::markdown_table;

/// One verdict per history and metric. Text and Markdown put regressions first.
pub fn verdicts(verdicts: &[Verdict], format: Format) -> String {
    match format {
        Format::Text => text(verdicts),
        Format::Markdown => pull_request_comment(verdicts),
        Format::Junit => junit(verdicts),
        Format::Json => json(verdicts),
        Format::Csv => csv(verdicts),
    }
}

fn text(verdicts: &[Verdict]) -> String {
    let mut out = String::new();
    for verdict in worst_first(verdicts) {
        let grading = Grading::of(verdict).name().to_uppercase();
        out += &format!("{grading}: {}\n  {}\n", printable(&verdict.key.to_string()), printable(&summary(verdict)));
    }
    out + &tally(verdicts) + "\n"
}

fn pull_request_comment(verdicts: &[Verdict]) -> String {
    let mut out = format!("### Performance check: {}\n\n", tally(verdicts));
    let ranked = worst_first(verdicts);
    for verdict in ranked.iter().filter(|verdict| Grading::of(verdict) <= Grading::Suspect || verdict.missed_a_night) {
        out += &format!("**{}**: {}\n\n", markdown(&verdict.key.to_string()), markdown(&summary(verdict)));
    }
    let rows: Vec<_> = ranked.into_iter().map(table_row).collect();
    if !rows.is_empty() {
        out += &markdown_table(&["Status", "History", "Metric", "Newest", "Baseline", "Change", "Threshold"], &rows);
    }
    out
}

fn table_row(verdict: &Verdict) -> Vec<String> {
    vec![
        Grading::of(verdict).name().into(),
        verdict.key.to_string(),
        verdict.metric.clone(),
        format_optional(verdict.value, verdict.unit),
        format_optional(verdict.baseline, verdict.unit),
        verdict.change.map(signed_percent).unwrap_or_default(),
        verdict.threshold.map(|threshold| format!("{:.1} %", threshold * 100.0)).unwrap_or_default(),
    ]
}

#[derive(Template)]
#[template(path = "junit.xml")]
struct Junit {
    cases: Vec<Case>,
    failures: usize,
    errors: usize,
    skipped: usize,
}

struct Case {
    history: String,
    metric: String,
    status: Status,
    summary: String,
}

fn junit(verdicts: &[Verdict]) -> String {
    let case = |verdict: &Verdict| Case {
        history: printable(&verdict.key.to_string()).into(),
        metric: printable(&verdict.metric).into(),
        status: verdict.status,
        summary: printable(&summary(verdict)).into(),
    };
    let suite = Junit {
        cases: verdicts.iter().map(case).collect(),
        failures: Grading::Regression.count(verdicts),
        errors: Grading::NotJudged.count(verdicts),
        skipped: Grading::TooLittleHistory.count(verdicts),
    };
    suite.to_string() + "\n"
}

fn json(verdicts: &[Verdict]) -> String {
    #[derive(Serialize)]
    struct Worded<'a> {
        #[serde(flatten)]
        verdict: &'a Verdict,
        summary: String,
    }
    pretty_json(&verdicts.iter().map(|verdict| Worded { verdict, summary: summary(verdict) }).collect::<Vec<_>>())
}

fn csv(verdicts: &[Verdict]) -> String {
    let header = "app,machine,configuration,branch,metric,status,value,baseline,baseline_points,change,threshold,\
                  commit,factor,region,run_id,first_run_id,summary,\
                  suspect,phase,last_good_commit,range,without_commit,label_changes";
    let mut sheet = Sheet::new(header.split(','));
    let flag = |is_set: bool| Field::Text(if is_set { "true" } else { "false" });
    for verdict in verdicts {
        let origin = &verdict.origin;
        // A suspect night keeps the status `pass`, and has a column of its own.
        let grading =
            if verdict.suspect && verdict.status == Status::Pass { Grading::Pass } else { Grading::of(verdict) };
        let status = grading.name().replace(' ', "_");
        let summary = summary(verdict);
        let label_changes = origin.label_changes.join("; ");
        sheet.row(key_fields(&verdict.key).into_iter().chain([
            Field::Text(&verdict.metric),
            Field::Text(&status),
            Field::Number(verdict.value),
            Field::Number(verdict.baseline),
            Field::number(verdict.baseline_points as f64),
            Field::Number(verdict.change),
            Field::Number(verdict.threshold),
            Field::optional(&origin.commit),
            Field::optional(&origin.factor),
            Field::optional(&origin.region),
            Field::Text(&verdict.run_id),
            Field::optional(&origin.first_run_id),
            Field::Text(&summary),
            flag(verdict.suspect),
            Field::optional(&origin.phase),
            Field::optional(&origin.last_good_commit),
            Field::optional(&origin.range),
            flag(origin.without_commit),
            Field::Text(&label_changes),
        ]));
    }
    sheet.finish()
}
