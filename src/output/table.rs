//! Small tables for people, as CSV and as JSON.

use clap::ValueEnum;
use poplake_report::{duration, format_value, spreadsheet_text};
use poplake_results::Unit;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Error, Result};

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq)]
pub enum TableFormat {
    #[default]
    Table,
    Csv,
    Json,
}

/// The same, for results that also go into pull requests.
#[derive(ValueEnum, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ListFormat {
    #[default]
    #[value(alias = "text")]
    Table,
    Markdown,
    Csv,
    Json,
}

impl From<ListFormat> for poplake_report::Format {
    fn from(format: ListFormat) -> Self {
        match format {
            ListFormat::Table => Self::Text,
            ListFormat::Markdown => Self::Markdown,
            ListFormat::Csv => Self::Csv,
            ListFormat::Json => Self::Json,
        }
    }
}

/// A table whose columns' names tell their units, which people get spelled out under shorter headings.
pub fn readable_table(format: TableFormat, columns: &[&str], rows: &[Vec<Value>]) -> Result<String> {
    if format != TableFormat::Table {
        return table(format, columns, rows);
    }
    let headings: Vec<String> = columns.iter().map(|column| heading(column)).collect();
    let headings: Vec<&str> = headings.iter().map(String::as_str).collect();
    let spell = |row: &Vec<Value>| columns.iter().zip(row).map(|(column, value)| readable(column, value)).collect();
    Ok(poplake_report::table(&headings, &rows.iter().map(spell).collect::<Vec<_>>()))
}

/// A table with its values at full precision.
pub fn table(format: TableFormat, columns: &[&str], rows: &[Vec<Value>]) -> Result<String> {
    match format {
        TableFormat::Table => {
            let cells: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(plain).collect()).collect();
            Ok(poplake_report::table(columns, &cells))
        }
        TableFormat::Csv => csv(columns, rows).map_err(|cause| Error::Internal(cause.to_string())),
        TableFormat::Json => {
            let keys = || columns.iter().map(|column| (*column).to_owned());
            let objects: Vec<Map<_, _>> = rows.iter().map(|row| keys().zip(row.iter().cloned()).collect()).collect();
            Ok(serde_json::to_string_pretty(&objects)?)
        }
    }
}

fn heading(column: &str) -> String {
    column.trim_end_matches("_ns").trim_end_matches("_efficiency").replace('_', " ")
}

fn readable(column: &str, value: &Value) -> String {
    let is_fraction = column.ends_with("_efficiency") || column.ends_with("balance") || column == "share";
    match value.as_f64() {
        Some(ns) if column.ends_with("_ns") => duration(ns),
        Some(fraction) if is_fraction => format_value(fraction, Unit::Efficiency),
        Some(number) if value.is_f64() => format_value(number, Unit::Ratio),
        _ => plain(value),
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

fn csv(columns: &[&str], rows: &[Vec<Value>]) -> csv::Result<String> {
    let field = |value: &Value| value.as_str().map_or_else(|| plain(value), |text| spreadsheet_text(text).into_owned());
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns)?;
    for row in rows {
        writer.write_record(row.iter().map(field))?;
    }
    writer.flush()?;
    Ok(String::from_utf8_lossy(writer.get_ref()).into_owned())
}
