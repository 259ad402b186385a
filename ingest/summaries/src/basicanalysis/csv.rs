//! Reads `rawdata.csv`, and the `modelfactors.csv` of early versions, which has the same rows after its metrics.

use std::path::Path;

use poplake_model::{Error, Result, input};

use super::keys;
use super::record::Record;
use super::table::{HEADER, Row, Table};
use crate::values::{is_unavailable, stem, whole};
use poplake_model::numbers::{self, ROUNDED};

/// A `modelfactors.csv` without raw rows is recognised too, so that `records` can say what is missing,
/// unless the `rawdata.csv` of the same result stands beside it.
pub fn looks_like(path: &Path, start: &str) -> bool {
    let Some(table) = Table::parse(start) else {
        return input::stem(path, ".csv").is_some() && start.contains("Useful duration (average)");
    };
    let is_metric = |row: &Row| keys::letters(&row.label).eq(keys::letters("Global efficiency"));
    table.rows.iter().any(|row| keys::of_label(&row.label).is_some())
        || (table.rows.iter().any(is_metric) && !path.with_file_name("rawdata.csv").exists())
}

pub fn records(path: &Path, text: &str, allow_partial: bool) -> Result<Vec<Record>> {
    let neither = || Error::input(path, format!("it is neither JSON nor a table with the header {HEADER:?}"));
    let Table { header, rows } = Table::parse(text).ok_or_else(neither)?;
    let last_line = rows.last().map(|row| row.line);
    let mut rows: Vec<(&str, Row)> =
        rows.into_iter().filter_map(|row| Some((keys::of_label(&row.label)?, row))).collect();
    if rows.is_empty() {
        return Err(Error::input(path, "it has metrics but no raw rows; import the rawdata.csv of the same analysis"));
    }
    let columns: Vec<usize> = (0..header.cells.len()).filter(|&column| !header.cells[column].is_empty()).collect();
    let width =
        columns.last().ok_or_else(|| Error::at_line(path, header.line, "the header has no process counts"))? + 1;

    let ends_in_row = !text.ends_with(['\n', '\r']) && rows.last().map(|(_, row)| row.line) == last_line;
    let partial = ends_in_row && is_last_row_cut(&rows, width);
    if let Some((_, row)) = rows.pop_if(|_| partial)
        && !allow_partial
    {
        return Err(Error::cut_off(path, row.line, "the last row is incomplete"));
    }

    let decimal = numbers::common_decimal_mark(rows.iter().flat_map(|(_, row)| &row.cells));
    let stem = stem(path, ".csv");
    let mut records = Vec::new();
    for &column in &columns {
        let cell = &header.cells[column];
        let processes = numbers::parse(cell, decimal).and_then(|count| whole(count, HEADER));
        let processes = processes.map_err(|cause| Error::at_line(path, header.line, cause))?;
        records.push(Record { trace: format!("{stem}_{processes}"), processes, partial, ..Record::default() });
    }
    for (key, row) in rows {
        let fault = |cause: String| Error::at_line(path, row.line, format!("{}: {cause}", row.label));
        if row.cells.len() < width {
            return Err(fault(format!("the row has {} values, but the header has {width}", row.cells.len())));
        }
        let is_headless =
            |&(column, cell): &(usize, &String)| !cell.is_empty() && columns.binary_search(&column).is_err();
        if let Some((_, cell)) = row.cells.iter().enumerate().find(is_headless) {
            return Err(fault(format!("{cell:?} has no process count above it")));
        }
        let cells = columns.iter().map(|&column| &row.cells[column]);
        for (record, cell) in records.iter_mut().zip(cells).filter(|(_, cell)| !is_unavailable(cell)) {
            let value = numbers::parse(cell, decimal).map_err(fault)?;
            if record.values.insert(key, value).is_some_and(|earlier| earlier != value) {
                return Err(fault("an earlier row gives another value; keep one analysis in a file".to_owned()));
            }
            if value != 0.0 && numbers::has_lost_digits(cell) {
                record.diagnostics.add_at(&ROUNDED, row.line);
            }
        }
    }
    Ok(records)
}

/// It lacks cells, or its last number lacks the two decimals that all the others have.
fn is_last_row_cut(rows: &[(&str, Row)], width: usize) -> bool {
    let has_decimals = |cell: &String| cell.rsplit_once('.').is_some_and(|(_, decimals)| decimals.len() == 2);
    let mut cells = rows.iter().flat_map(|(_, row)| &row.cells).rev();
    let is_whole = |cell: &String| has_decimals(cell) || (!cell.is_empty() && is_unavailable(cell));
    rows.last().is_some_and(|(_, row)| row.cells.len() < width)
        || (cells.next().is_some_and(|last| !is_whole(last)) && cells.all(is_whole))
}
