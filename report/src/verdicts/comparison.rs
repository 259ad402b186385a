//! Two releases over all benchmarks, as one table.

use poplake_results::{ComparedMetric, Comparison, Outcome};

use crate::format::{Format, pretty_json};
use crate::number::{format_optional, signed_percent};
use crate::spreadsheet::{Field, Sheet};
use crate::text::{markdown, printable};
use crate::text_table::{markdown_table, table};

const HEADER: [&str; 8] = ["Benchmark", "Metric", "Before", "After", "Change", "Runs", "Outcome", "Factor"];

pub fn comparison(comparison: &Comparison, format: Format) -> String {
    let rows = || comparison.rows.iter().map(table_row).collect::<Vec<_>>();
    match format {
        Format::Json => pretty_json(comparison),
        Format::Csv => csv(comparison),
        Format::Markdown => format!("### {}\n\n{}", markdown(&title(comparison)), markdown_table(&HEADER, &rows())),
        Format::Text | Format::Junit => format!("{}\n{}", printable(&title(comparison)), table(&HEADER, &rows())),
    }
}

fn title(Comparison { before, after, runtime_change, .. }: &Comparison) -> String {
    match runtime_change {
        Some(change) => format!("From {before} to {after}: runtime {} in the geometric mean", signed_percent(*change)),
        None => format!("From {before} to {after}"),
    }
}

fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Worse => "worse",
        Outcome::Better => "better",
        Outcome::Same => "same",
        Outcome::OnlyBefore => "only before",
        Outcome::OnlyAfter => "only after",
    }
}

fn table_row(row: &ComparedMetric) -> Vec<String> {
    vec![
        row.key.to_string(),
        row.label.clone(),
        format_optional(row.before, row.unit),
        format_optional(row.after, row.unit),
        row.change.map(signed_percent).unwrap_or_default(),
        format!("{}, {}", row.runs_before, row.runs_after),
        outcome_name(row.outcome).to_owned(),
        row.factor.clone().unwrap_or_default(),
    ]
}

fn csv(comparison: &Comparison) -> String {
    let header = "app,machine,configuration,metric,before,after,change,runs_before,runs_after,outcome,factor";
    let mut sheet = Sheet::new(header.split(','));
    for row in &comparison.rows {
        let outcome = outcome_name(row.outcome).replace(' ', "_");
        sheet.row([
            Field::optional(&row.key.app),
            Field::optional(&row.key.machine),
            Field::Text(&row.key.configuration),
            Field::Text(&row.metric),
            Field::Number(row.before),
            Field::Number(row.after),
            Field::Number(row.change),
            Field::number(row.runs_before as f64),
            Field::number(row.runs_after as f64),
            Field::Text(&outcome),
            Field::optional(&row.factor),
        ]);
    }
    sheet.finish()
}
