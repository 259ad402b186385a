//! The tables of predictions.

use poplake_report::format_value;
use poplake_results::{NetworkStudy, Sweep, Unit};
use serde_json::{Value, json};

use crate::error::Result;
use crate::output::{TableFormat, readable_table};
use crate::verbs::replay::{Predictions, WhatIf};

/// The table of what-if runs has these even if it has no row.
const WHAT_IF_COLUMNS: [&str; 5] = ["latency_ns", "bandwidth", "cpu_speed", "predicted_runtime_ns", "speedup"];

/// Each cell with its column's name.
type Row = Vec<(&'static str, Value)>;

pub fn what_if_title(predictions: &Predictions) -> &'static str {
    match predictions.what_ifs.first() {
        Some(what_if) if what_if.has_queues() => "What-if runs, with queueing on links and buses",
        Some(what_if) if what_if.settings().latency_ns.is_none() => "What-if runs, on the network of the measured run",
        _ => "What-if runs; they leave out queueing on links, so they are a lower bound on Dimemas",
    }
}

pub fn what_ifs(predictions: &Predictions, format: TableFormat) -> Result<String> {
    let rows: Vec<Row> = predictions.what_ifs.iter().map(|what_if| what_if_row(what_if, predictions, format)).collect();
    table(&rows, format)
}

pub fn fit(study: &NetworkStudy, format: TableFormat) -> Result<String> {
    let percent = |share: f64| match format {
        TableFormat::Table => json!(format_value(share, Unit::Share)),
        _ => json!(share),
    };
    let row = vec![
        ("latency_ns", json!(study.fit.latency_ns)),
        ("bandwidth", rate(study.fit.bandwidth.unwrap_or(f64::INFINITY), format)),
        ("runtime_ns", json!(study.measured_runtime_ns)),
        ("predicted_runtime_ns", json!(study.fit.runtime_ns)),
        ("span_error", percent(study.fit.span_error)),
        ("call_error", percent(study.fit.call_error)),
    ];
    table(&[row], format)
}

pub fn sweeps(study: &NetworkStudy, format: TableFormat) -> Result<String> {
    let row = |varied: &str, latency_ns: f64, bandwidth: f64, point: &Point| {
        vec![
            ("varied", json!(varied)),
            ("latency_ns", json!(latency_ns as i64)),
            ("bandwidth", rate(bandwidth, format)),
            ("predicted_runtime_ns", json!(point.runtime_ns)),
            ("note", json!(point.note)),
        ]
    };
    let fitted_latency_ns = study.fit.latency_ns as f64;
    let fitted_bandwidth = study.fit.bandwidth.unwrap_or(f64::INFINITY);
    let mut rows = Vec::new();
    for point in points(&study.by_bandwidth, f64::INFINITY) {
        rows.push(row("bandwidth", fitted_latency_ns, point.value, &point));
    }
    for point in points(&study.by_latency, 0.0) {
        rows.push(row("latency", point.value, fitted_bandwidth, &point));
    }
    table(&rows, format)
}

struct Point {
    value: f64,
    runtime_ns: i64,
    note: Option<&'static str>,
}

/// With the knee and the limit, by value.
fn points(sweep: &Sweep, limit: f64) -> Vec<Point> {
    let plain = sweep.points.iter().filter(|point| Some(**point) != sweep.knee).map(|point| (point, None));
    let knee = sweep.knee.iter().map(|point| (point, Some("knee")));
    let mut points: Vec<Point> = plain
        .chain(knee)
        .map(|(point, note)| Point { value: point.value, runtime_ns: point.runtime_ns, note })
        .collect();
    points.push(Point { value: limit, runtime_ns: sweep.limit_ns, note: Some("limit") });
    points.sort_by(|one, other| one.value.total_cmp(&other.value));
    points
}

fn what_if_row(what_if: &WhatIf, predictions: &Predictions, format: TableFormat) -> Row {
    let settings = what_if.settings();
    let bandwidth = |bytes_per_ns: Option<f64>| bytes_per_ns.map_or(Value::Null, |value| rate(value * 1e9, format));
    let speedup = what_if.runtime_ns.map(|predicted| predictions.measured_runtime_ns as f64 / predicted as f64);
    let values = [
        json!(settings.latency_ns),
        bandwidth(settings.bytes_per_ns),
        json!(settings.cpu_speed),
        json!(what_if.runtime_ns),
        json!(speedup),
    ];
    let mut row: Row = WHAT_IF_COLUMNS.into_iter().zip(values).collect();
    if what_if.has_queues() {
        row.extend([
            ("machine", json!(what_if.machine_file())),
            ("ranks_per_node", json!(settings.ranks_per_node)),
            ("node_latency_ns", json!(settings.node_latency_ns)),
            ("node_bandwidth", bandwidth(settings.node_bytes_per_ns)),
            ("links", json!(settings.links)),
            ("buses", json!(settings.buses)),
        ]);
    }
    if let Some(change) = what_if.change() {
        row.push(("change", json!(change)));
    }
    if let Some(stored) = &predictions.stored {
        row.push(("run_id", json!(stored.id())));
    }
    row
}

/// In bytes per second. For programs, an unlimited one is empty.
fn rate(bytes_per_second: f64, format: TableFormat) -> Value {
    match (format, bytes_per_second.is_finite()) {
        (TableFormat::Table, true) => json!(format_value(bytes_per_second, Unit::BytesPerSecond)),
        (TableFormat::Table, false) => json!("unlimited"),
        (_, true) => json!(bytes_per_second),
        (_, false) => Value::Null,
    }
}

/// All rows have the same columns. People are spared those that are empty throughout.
fn table(rows: &[Row], format: TableFormat) -> Result<String> {
    let Some(first) = rows.first() else { return readable_table(format, &WHAT_IF_COLUMNS, &[]) };
    let has_values = |column: &usize| rows.iter().any(|row| !row[*column].1.is_null());
    let shown: Vec<usize> =
        (0..first.len()).filter(|column| format != TableFormat::Table || has_values(column)).collect();
    let columns: Vec<&str> = shown.iter().map(|column| first[*column].0).collect();
    let values = |row: &Row| shown.iter().map(|column| row[*column].1.clone()).collect();
    readable_table(format, &columns, &rows.iter().map(values).collect::<Vec<_>>())
}
