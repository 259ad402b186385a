//! Small tables for people, as CSV and as JSON.

use poplake_report::{duration, format_value, spreadsheet_text};
use poplake_results::Unit;
use serde_json::{Map, Value};

use crate::cli::TableFormat;
use crate::failure::{Failure, Result};

/// A table whose columns' names tell their units, which people get spelled out under shorter headings.
pub fn readable_table(format: TableFormat, columns: &[&str], rows: &[Vec<Value>]) -> Result<String> {
    let shorten = |column: &&str| column.trim_end_matches("_ns").trim_end_matches("_efficiency").replace('_', " ");
    let short: Vec<String> = columns.iter().map(shorten).collect();
    let headings: Vec<&str> =
        if format == TableFormat::Table { short.iter().map(String::as_str).collect() } else { columns.to_vec() };
    table(format, &headings, rows, |heading, value| {
        let (column, number) = (columns[headings.iter().position(|known| *known == heading)?], value.as_f64()?);
        match column {
            _ if column.ends_with("_ns") => Some(duration(number)),
            _ if column.ends_with("_efficiency") || column.ends_with("balance") || column == "share" => {
                Some(format_value(number, Unit::Efficiency))
            }
            _ => value.is_f64().then(|| format_value(number, Unit::Ratio)),
        }
    })
}

/// A small table in any format. `cell` spells a value for people; CSV and JSON keep full precision.
pub fn table(
    format: TableFormat,
    columns: &[&str],
    rows: &[Vec<Value>],
    cell: impl Fn(&str, &Value) -> Option<String>,
) -> Result<String> {
    let plain = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    };
    Ok(match format {
        TableFormat::Table => {
            let spell = |row: &Vec<Value>| {
                columns
                    .iter()
                    .zip(row)
                    .map(|(column, value)| cell(column, value).unwrap_or_else(|| plain(value)))
                    .collect()
            };
            poplake_report::table(columns, &rows.iter().map(spell).collect::<Vec<_>>())
        }
        TableFormat::Csv => {
            let field =
                |value: &Value| value.as_str().map_or_else(|| plain(value), |text| spreadsheet_text(text).into_owned());
            let header = columns.iter().map(|column| (*column).to_owned()).collect();
            csv_text(std::iter::once(header).chain(rows.iter().map(|row| row.iter().map(field).collect())))?
        }
        TableFormat::Json => {
            let object = |row: &Vec<Value>| {
                columns.iter().map(|column| (*column).to_owned()).zip(row.iter().cloned()).collect::<Map<_, _>>()
            };
            serde_json::to_string_pretty(&rows.iter().map(object).collect::<Vec<_>>())?
        }
    })
}

pub fn csv_text(records: impl Iterator<Item = Vec<String>>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    records.into_iter().try_for_each(|record| writer.write_record(record)).map_err(Failure::unusable)?;
    Ok(String::from_utf8_lossy(&writer.into_inner().map_err(Failure::unusable)?).into_owned())
}
