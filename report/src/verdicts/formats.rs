//! The output of `check`.

use askama::Template;
use poplake_results::{Status, Verdict};

use crate::format::{Format, pretty_json};
use crate::naming::unit_of;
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
        Format::Json => pretty_json(&verdicts),
        Format::Csv => csv(verdicts),
    }
}

pub const WORST_FIRST: [Status; 4] = [Status::Regression, Status::Improved, Status::Pass, Status::TooLittleHistory];

pub fn status_words(status: Status) -> &'static str {
    match status {
        Status::Pass => "pass",
        Status::Improved => "improved",
        Status::TooLittleHistory => "too little history",
        Status::Regression => "regression",
    }
}

pub fn count(verdicts: &[Verdict], status: Status) -> usize {
    verdicts.iter().filter(|verdict| verdict.status == status).count()
}

/// Such as `1 regressed, 2 passed`.
pub fn tally(verdicts: &[Verdict]) -> String {
    let words = ["regressed", "improved", "passed", "with too little history"];
    let counts = WORST_FIRST.iter().map(|&status| count(verdicts, status)).zip(words);
    let parts: Vec<_> =
        counts.filter(|&(count, _)| count > 0).map(|(count, words)| format!("{count} {words}")).collect();
    if parts.is_empty() { "nothing to check".into() } else { parts.join(", ") }
}

fn worst_first(verdicts: &[Verdict]) -> impl Iterator<Item = &Verdict> {
    WORST_FIRST.into_iter().flat_map(move |status| verdicts.iter().filter(move |verdict| verdict.status == status))
}

fn text(verdicts: &[Verdict]) -> String {
    let mut out = String::new();
    for verdict in worst_first(verdicts) {
        let status = status_words(verdict.status).to_uppercase();
        let (key, summary) = (verdict.key.to_string(), &verdict.summary);
        out += &format!("{status}: {}\n  {}\n", printable(&key), printable(summary));
    }
    out + &tally(verdicts) + "\n"
}

fn pull_request_comment(verdicts: &[Verdict]) -> String {
    let mut out = format!("### Performance check: {}\n\n", tally(verdicts));
    for verdict in verdicts.iter().filter(|verdict| verdict.status == Status::Regression) {
        out += &format!("**{}**: {}\n\n", markdown(&verdict.key.to_string()), markdown(&verdict.summary));
    }
    let row = |verdict: &Verdict| {
        let unit = unit_of(&verdict.metric);
        vec![
            status_words(verdict.status).into(),
            verdict.key.to_string(),
            verdict.metric.clone(),
            format_optional(verdict.value, unit),
            format_optional(verdict.baseline, unit),
            verdict.change.map(signed_percent).unwrap_or_default(),
            verdict.threshold.map(|threshold| format!("{:.1} %", threshold * 100.0)).unwrap_or_default(),
        ]
    };
    let rows: Vec<_> = worst_first(verdicts).map(row).collect();
    if !rows.is_empty() {
        out += &markdown_table(&["Status", "History", "Metric", "Newest", "Baseline", "Change", "Threshold"], &rows);
    }
    out
}

#[derive(Template)]
#[template(path = "junit.xml")]
struct Junit {
    cases: Vec<Case>,
    failures: usize,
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
        summary: printable(&verdict.summary).into(),
    };
    let (failures, skipped) = (count(verdicts, Status::Regression), count(verdicts, Status::TooLittleHistory));
    Junit { cases: verdicts.iter().map(case).collect(), failures, skipped }.to_string() + "\n"
}

fn csv(verdicts: &[Verdict]) -> String {
    let header = "app,machine,configuration,branch,metric,status,value,baseline,baseline_points,change,threshold,\
                  commit,factor,region,run_id,first_run_id,summary";
    let mut sheet = Sheet::new(header.split(','));
    for verdict in verdicts {
        let status = status_words(verdict.status).replace(' ', "_");
        sheet.row(crate::history::key_fields(&verdict.key).into_iter().chain([
            Field::Text(&verdict.metric),
            Field::Text(&status),
            Field::Number(verdict.value),
            Field::Number(verdict.baseline),
            Field::number(verdict.baseline_points as f64),
            Field::Number(verdict.change),
            Field::Number(verdict.threshold),
            Field::optional(&verdict.commit),
            Field::optional(&verdict.factor),
            Field::optional(&verdict.region),
            Field::Text(&verdict.run_id),
            Field::optional(&verdict.first_run_id),
            Field::Text(&verdict.summary),
        ]));
    }
    sheet.finish()
}
