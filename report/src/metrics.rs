//! The machine-readable forms of `metrics`.

use poplake_results::{Measure, RunSummary, Study};
use serde::Serialize;

use crate::format::pretty_json;
use crate::spreadsheet::{Field, Sheet};

/// One line per run and metric: `run,metric,value,note,run_id`.
pub fn metrics_csv(study: &Study) -> String {
    let mut sheet = Sheet::new(["run", "metric", "value", "note", "run_id"]);
    for row in rows(study) {
        sheet.row([
            Field::Text(row.run),
            Field::Text(row.metric),
            Field::Number(row.value),
            Field::Text(row.note.unwrap_or_default()),
            Field::Text(row.run_id),
        ]);
    }
    sheet.finish()
}

/// An array of objects with the fields of [`metrics_csv`]; what is empty there is `null` here.
pub fn metrics_json(study: &Study) -> String {
    pretty_json(&rows(study).collect::<Vec<_>>())
}

#[derive(Serialize)]
struct Row<'a> {
    run: &'a str,
    metric: &'a str,
    value: Option<f64>,
    note: Option<&'a str>,
    run_id: &'a str,
}

impl<'a> Row<'a> {
    fn new(run: &'a RunSummary, measure: &'a Measure) -> Self {
        let value = measure.value.filter(|value| value.is_finite());
        let overflowed = (value.is_none() && measure.value.is_some()).then_some("not a finite number");
        let note = measure.note.as_deref().or(overflowed);
        Self { run: &run.name, metric: &measure.metric, value, note, run_id: &run.run_id }
    }
}

fn rows(study: &Study) -> impl Iterator<Item = Row<'_>> {
    study.runs.iter().flat_map(|result| result.metrics.iter().map(|measure| Row::new(&result.run, measure)))
}
