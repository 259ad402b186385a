//! Reads the table: one row for each past run.

use std::collections::BTreeMap;
use std::path::Path;

use poplake_model::numbers;
use poplake_model::sheet::{Line, Sheet};

use crate::{Date, Error, Nanoseconds, Result};

const INPUT_NAMES: [&str; 4] = ["trace", "input", "file", "path"];
const TIME_NAMES: [&str; 3] = ["time", "date", "timestamp"];
/// These are text even where they look like numbers.
const LABELS: [&str; 9] = ["app", "machine", "commit", "branch", "job", "version", "release", "tag", "deck"];
/// The names of the runtime's column, each with the unit of a bare number in it.
const RUNTIMES: [(&str, &str); 5] =
    [("runtime_ns", "ns"), ("runtime_us", "us"), ("runtime_ms", "ms"), ("runtime_s", "s"), ("runtime", "")];
const NO_VALUE: [&str; 6] = ["", "-", "n/a", "na", "nan", "null"];

#[derive(Debug, Default)]
pub struct Row {
    pub line: u64,
    pub input: Option<String>,
    pub time: Option<Date>,
    pub name: Option<String>,
    pub model: Option<String>,
    pub ranks: Option<u32>,
    pub threads: Option<u32>,
    pub labels: BTreeMap<String, String>,
    pub values: BTreeMap<String, f64>,
}

enum Column {
    Input,
    Time,
    Name,
    Model,
    Ranks,
    Threads,
    Runtime { unit: &'static str },
    Label(String),
    Value(String),
}

/// `labels` names further columns that are no metrics.
pub fn read(path: &Path, labels: &[String]) -> Result<Vec<Row>> {
    let expected = [&INPUT_NAMES[..], &TIME_NAMES, &LABELS, &RUNTIMES.map(|(name, _)| name)].concat();
    let text = poplake_model::input::read_text(path)?;
    let sheet = Sheet::parse(&text, &expected).ok_or_else(|| Error::file(path, "it is empty"))?;
    let columns: Vec<Column> = (0..sheet.header.cells.len()).map(|index| Column::of(&sheet, index, labels)).collect();
    if sheet.rows.is_empty() || !columns.iter().any(|column| matches!(column, Column::Input | Column::Time)) {
        return Err(Error::file(path, "expected a header with a column `time` or `trace`, and rows below it"));
    }
    let holds_numbers = |index: &usize| matches!(columns[*index], Column::Runtime { .. } | Column::Value(_));
    let numeric = (0..columns.len()).filter(holds_numbers).flat_map(|index| cells(&sheet, index));
    let decimal_mark = numbers::common_decimal_mark(numeric);
    let row = |line: &Line| {
        let parsed =
            line.check_width(&sheet.header).and_then(|()| Row::parse(line, &sheet.header, &columns, decimal_mark));
        parsed.map_err(|cause| Error::unusable(format!("{}, line {}: {cause}", path.display(), line.line)))
    };
    sheet.rows.iter().map(row).collect()
}

fn cells(sheet: &Sheet, index: usize) -> impl Iterator<Item = &String> {
    sheet.rows.iter().filter_map(move |row| row.cells.get(index)).filter(|cell| has_value(cell))
}

fn has_value(cell: &str) -> bool {
    !NO_VALUE.iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

impl Column {
    fn of(sheet: &Sheet, index: usize, labels: &[String]) -> Self {
        let is = |name: &str| sheet.header.position(name) == Some(index);
        let is_any = |names: &[&str]| names.iter().any(|name| is(name));
        let name = sheet.header.cells[index].to_lowercase().split_whitespace().collect::<Vec<_>>().join("_");
        let is_number = |cell: &String| numbers::parse(cell, Some('.')).is_ok();
        match RUNTIMES.iter().find(|(runtime, _)| is(runtime)) {
            Some((_, unit)) => Self::Runtime { unit },
            None if is_any(&INPUT_NAMES) => Self::Input,
            None if is_any(&TIME_NAMES) => Self::Time,
            None if is_any(&["name", "run"]) => Self::Name,
            None if is("model") => Self::Model,
            None if is("ranks") => Self::Ranks,
            None if is("threads") => Self::Threads,
            None if is_any(&LABELS) || labels.iter().any(|label| is(label)) => Self::Label(name),
            None if cells(sheet, index).any(is_number) => Self::Value(name),
            None => Self::Label(name),
        }
    }
}

impl Row {
    fn parse(line: &Line, header: &Line, columns: &[Column], decimal_mark: Option<char>) -> Result<Self, String> {
        let mut row = Self { line: line.line, ..Self::default() };
        for ((cell, name), column) in line.cells.iter().zip(&header.cells).zip(columns) {
            if has_value(cell) {
                row.set(column, cell, decimal_mark).map_err(|cause| format!("column {name}: {cause}"))?;
            }
        }
        match (&row.input, row.time) {
            (None, None) => Err("a row without a trace needs a time".to_owned()),
            (None, _) if row.values.is_empty() => Err("the row has neither a trace nor a number".to_owned()),
            _ => Ok(row),
        }
    }

    fn set(&mut self, column: &Column, cell: &str, decimal_mark: Option<char>) -> Result<(), String> {
        let count = || cell.parse().ok().filter(|count| *count > 0).ok_or(format!("expected a count, found {cell:?}"));
        match column {
            Column::Input => self.input = Some(cell.to_owned()),
            Column::Time => self.time = Some(cell.parse()?),
            Column::Name => self.name = Some(cell.to_owned()),
            Column::Model => self.model = Some(cell.to_owned()),
            Column::Ranks => self.ranks = Some(count()?),
            Column::Threads => self.threads = Some(count()?),
            Column::Runtime { unit } => {
                _ = self.values.insert("runtime_ns".to_owned(), runtime_ns(cell, unit, decimal_mark)?)
            }
            Column::Label(key) => _ = self.labels.insert(key.clone(), cell.to_owned()),
            Column::Value(metric) => {
                let advice = |cause| format!("{cause}; if the column is a label, name it with --label-column");
                self.values.insert(metric.clone(), numbers::parse(cell, decimal_mark).map_err(advice)?);
            }
        }
        Ok(())
    }
}

fn runtime_ns(cell: &str, unit: &str, decimal_mark: Option<char>) -> Result<f64, String> {
    let spelled = match numbers::parse(cell, decimal_mark) {
        Ok(_) if unit.is_empty() => return Err(format!("{cell} has no unit; name the column runtime_s or runtime_ns")),
        Ok(number) => format!("{number}{unit}"),
        Err(_) if cell.ends_with(char::is_alphabetic) => cell.to_owned(),
        Err(cause) => return Err(cause),
    };
    spelled.parse().map(|Nanoseconds(ns)| ns as f64)
}
