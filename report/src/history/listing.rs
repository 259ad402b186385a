//! Histories as tables.

use poplake_results::{Definition, History, HistoryKey, HistoryPoint, Trend};

use super::points::{acceptances, at, date};
use crate::format::{Format, pretty_json};
use crate::naming::{naming, short_commit};
use crate::number::{counted, format_optional, format_value, signed_percent};
use crate::spreadsheet::{Field, Sheet};
use crate::text::{markdown, printable};
use crate::text_table::{markdown_table, table};

/// Per history, its metrics over commits, with change points, label changes and accepted points marked.
pub fn histories(histories: &[History], definitions: &[Definition], format: Format) -> String {
    let prose = |heading: fn(&str) -> String, table: fn(&[&str], &[Vec<String>]) -> String| {
        let part = |history: &History| {
            let title = format!("{}: {}", history.key, counted(history.points.len(), "point"));
            let labels = history.trends.iter().map(|trend| naming(definitions, &trend.metric).0);
            let header: Vec<&str> = ["Time", "Commit", "Runs"].into_iter().chain(labels).chain(["Notes"]).collect();
            heading(&title) + &table(&header, &rows(history, definitions))
        };
        histories.iter().map(part).collect::<Vec<_>>().join("\n")
    };
    match format {
        Format::Json => pretty_json(&histories),
        Format::Csv => csv(histories),
        Format::Markdown => prose(|title| format!("### {}\n\n", markdown(title)), markdown_table),
        Format::Text | Format::Junit => prose(|title| format!("{}\n", printable(title)), table),
    }
}

fn rows(history: &History, definitions: &[Definition]) -> Vec<Vec<String>> {
    let names: Vec<_> = history.trends.iter().map(|trend| naming(definitions, &trend.metric)).collect();
    let mut rows = Vec::new();
    for (index, point) in history.points.iter().enumerate() {
        let mut row = vec![date(point), short_commit(point).into(), point.run_ids.len().to_string()];
        let mut notes = Vec::new();
        for (trend, &(label, unit)) in history.trends.iter().zip(&names) {
            row.push(format_optional(at(&trend.median, index), unit));
            if let Some(step) = trend.change_at(index) {
                let (before, after) = (format_value(step.before, unit), format_value(step.after, unit));
                let size = step.change.map(|change| format!(" {}", signed_percent(change))).unwrap_or_default();
                notes.push(format!("change point: {label}{size} ({before} to {after})"));
            }
        }
        notes.extend(point.label_changes.iter().cloned());
        notes.extend(acceptances(point));
        row.push(notes.join("; "));
        rows.push(row);
    }
    rows
}

pub fn key_fields(key: &HistoryKey) -> [Field<'_>; 4] {
    [
        Field::optional(&key.app),
        Field::optional(&key.machine),
        Field::Text(&key.configuration),
        Field::optional(&key.branch),
    ]
}

/// One line per history, point and metric. `change` is filled at change points.
pub fn csv<'a>(histories: impl IntoIterator<Item = &'a History>) -> String {
    let header = "app,machine,configuration,branch,time,commit,metric,median,min,max,change,accepted,label_changes,run_ids,\
         acceptances,measured";
    let mut sheet = Sheet::new(header.split(','));
    for history in histories {
        for (index, point) in history.points.iter().enumerate() {
            let label_changes = point.label_changes.join("; ");
            let run_ids = point.run_ids.join(" ");
            let acceptances = acceptances(point).join("; ");
            for trend @ Trend { metric, median, min, max, .. } in &history.trends {
                sheet.row(key_fields(&history.key).into_iter().chain([
                    Field::Text(&point.time),
                    Field::optional(&point.commit),
                    Field::Text(metric),
                    Field::Number(at(median, index)),
                    Field::Number(at(min, index)),
                    Field::Number(at(max, index)),
                    Field::Number(trend.change_at(index).and_then(|step| step.change)),
                    Field::Text(if is_accepted(point, metric) { "true" } else { "false" }),
                    Field::Text(&label_changes),
                    Field::Text(&run_ids),
                    Field::Text(&acceptances),
                    Field::optional(&point.measured),
                ]));
            }
        }
    }
    sheet.finish()
}

fn is_accepted(point: &HistoryPoint, metric: &str) -> bool {
    point.accepted || point.acceptances.iter().any(|acceptance| acceptance.metric.as_deref() == Some(metric))
}
