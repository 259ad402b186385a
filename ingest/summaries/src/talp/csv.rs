//! TALP's CSV report: a row for each region, with the JSON's keys as columns. Each execution appends its rows.

use std::path::Path;

use poplake_model::sheet::{Line, Sheet};
use poplake_model::{CUT_OFF, Diagnostics, Error, Result};
use serde_json::{Map, Value, json};

use super::region::KEYS;
use super::report::{Report, WHOLE_RUN};
use crate::values::{is_unavailable, stem};
use poplake_model::numbers::{self, ROUNDED};

const NAME: &str = "name";
const ELAPSED: &str = "elapsedTime";
const USEFUL: &str = "usefulTime";

/// The regions of one execution.
#[derive(Default)]
struct Execution {
    regions: Map<String, Value>,
    diagnostics: Diagnostics,
}

pub fn looks_like(start: &str) -> bool {
    let is_header = |header: Line| header.position(NAME).and(header.position(ELAPSED)).is_some();
    Sheet::parse(start, &[NAME, ELAPSED]).is_some_and(|sheet| is_header(sheet.header))
}

pub fn reports(path: &Path, text: &str, allow_partial: bool) -> Result<Vec<Report>> {
    let Sheet { mut header, mut rows } =
        Sheet::parse(text, &[NAME, ELAPSED]).ok_or_else(|| Error::input(path, "the file is empty"))?;
    if header.position(USEFUL).is_none() {
        return Err(Error::at_line(path, header.line, format!("the header has no {USEFUL:?}; run DLB 3.5 or later")));
    }
    let cut = rows.pop_if(|last| !text.ends_with(['\n', '\r']) && last.cells.len() < header.cells.len());
    if let Some(last) = cut.as_ref().filter(|_| !allow_partial) {
        return Err(Error::cut_off(path, last.line, "the last row is incomplete"));
    }
    let decimal = numbers::common_decimal_mark(rows.iter().flat_map(|row| numeric_cells(row, &header)));

    let mut executions: Vec<Execution> = Vec::new();
    let mut first_name = None;
    for row in rows {
        // Files that were joined repeat the header.
        if row.position(ELAPSED).and(row.position(USEFUL)).and(row.position(NAME)).is_some() {
            header = row;
            continue;
        }
        row.check_width(&header).map_err(|cause| Error::at_line(path, row.line, cause))?;
        let name = cell(&row, &header, NAME).unwrap_or_default().to_owned();
        let opens_file = *first_name.get_or_insert_with(|| name.clone()) == name;
        let is_repeat = executions.last().is_none_or(|last| last.regions.contains_key(&name));
        if is_repeat || (opens_file && WHOLE_RUN.contains(&name.as_str())) {
            executions.push(Execution::default());
        }
        let index = executions.len() - 1;
        let metrics = metrics(&row, &header, decimal, &mut executions[index].diagnostics);
        executions[index].regions.insert(name, metrics.map_err(|cause| Error::at_line(path, row.line, cause))?);
    }
    let last = executions.last_mut().ok_or_else(|| Error::input(path, "it has a header and no regions"))?;
    last.diagnostics.add(&CUT_OFF, cut.is_some().into());
    Ok(named(executions, &stem(path, ".csv")))
}

fn named(executions: Vec<Execution>, stem: &str) -> Vec<Report> {
    let has_several = executions.len() > 1;
    let report = |(execution, number): (Execution, usize)| {
        let name = if has_several { format!("{stem}_{number}") } else { stem.to_owned() };
        let mut document = json!({"Application": execution.regions});
        document.sort_all_objects();
        Report { name, document, diagnostics: execution.diagnostics }
    };
    executions.into_iter().zip(1..).map(report).collect()
}

fn metrics(row: &Line, header: &Line, decimal: Option<char>, diagnostics: &mut Diagnostics) -> Result<Value, String> {
    let mut metrics = Map::new();
    for key in KEYS.iter().map(|(key, _)| *key) {
        let Some(text) = cell(row, header, key).filter(|text| !is_unavailable(text)) else { continue };
        let value = numbers::parse(text, decimal).map_err(|cause| format!("{key}: {cause}"))?;
        if value != 0.0 && numbers::has_lost_digits(text) {
            diagnostics.add_at(&ROUNDED, row.line);
        }
        metrics.insert(key.to_owned(), value.into());
    }
    Ok(metrics.into())
}

fn cell<'a>(row: &'a Line, header: &Line, column: &str) -> Option<&'a str> {
    row.cells.get(header.position(column)?).map(String::as_str)
}

fn numeric_cells<'a>(row: &'a Line, header: &Line) -> impl Iterator<Item = &'a String> + use<'a> {
    let name = header.position(NAME);
    row.cells.iter().enumerate().filter(move |(column, _)| Some(*column) != name).map(|(_, cell)| cell)
}
