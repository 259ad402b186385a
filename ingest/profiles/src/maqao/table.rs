//! MAQAO's CSV files, whose columns differ between versions.

use std::path::{Path, PathBuf};

use poplake_model::input::{self, Fingerprint, ReadOptions};
use poplake_model::{Error, Result};

/// Reads the tables of one run, and hashes what it read.
pub struct Loader<'a> {
    options: &'a ReadOptions,
    pub fingerprint: Fingerprint,
    pub cut_off: u64,
}

pub struct Table {
    path: PathBuf,
    header: Vec<String>,
    records: Vec<(u64, csv::StringRecord)>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    line: u64,
    record: &'a csv::StringRecord,
}

impl<'a> Loader<'a> {
    pub fn new(options: &'a ReadOptions) -> Self {
        Self { options, fingerprint: Fingerprint::default(), cut_off: 0 }
    }

    /// Loads a table that must have the columns `required`, and a cell for each column in every row.
    pub fn load(&mut self, path: &Path, required: &[&str]) -> Result<Table> {
        let (mut table, ends_with_line_break) = self.parse(path, required)?;
        // Where the header ends in a delimiter so does every row, which shows a cut inside the last cell too.
        let is_cut = |last: &csv::StringRecord| !ends_with_line_break && last.len() < table.header.len();
        if let Some((line, _)) = table.records.pop_if(|(_, last)| is_cut(last)) {
            if !self.options.allow_partial {
                return Err(Error::cut_off(path, line, "the last row is incomplete"));
            }
            self.cut_off += 1;
        }
        let columns = table.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        for (line, record) in &table.records {
            if record.len() < columns || record.iter().skip(columns).any(|cell| !cell.is_empty()) {
                let cause = format!("the row has {} cells, but the header has {columns}", record.len());
                return Err(Error::at_line(path, *line, cause));
            }
        }
        Ok(table)
    }

    /// Loads a table of `metric` and `value`, whose free texts are not always quoted properly.
    pub fn load_pairs(&mut self, path: &Path) -> Result<Table> {
        Ok(self.parse(path, &["metric", "value"])?.0)
    }

    fn parse(&mut self, path: &Path, required: &[&str]) -> Result<(Table, bool)> {
        self.options.check_interrupt()?;
        let text = input::read_text(path)?;
        self.fingerprint.add(text.as_bytes());
        let first_line = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let delimiter = [b';', b'\t', b','].into_iter().find(|byte| first_line.as_bytes().contains(byte));
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter.unwrap_or(b';')).has_headers(false).flexible(true).trim(csv::Trim::All);
        let mut records = Vec::new();
        for record in builder.from_reader(text.as_bytes()).into_records() {
            let record = record.map_err(|cause| Error::input(path, cause))?;
            if record.iter().any(|cell| !cell.is_empty()) {
                records.push((record.position().map_or(0, csv::Position::line), record));
            }
        }
        let mut records = records.into_iter();
        let (line, header) = records.next().ok_or_else(|| Error::input(path, "the file is empty"))?;
        let header = header.iter().map(str::to_owned).collect();
        let table = Table { path: path.to_owned(), header, records: records.collect() };
        match required.iter().find(|name| table.column(name).is_none()) {
            Some(name) => Err(Error::at_line(path, line, format!("the header has no column {name:?}"))),
            None => Ok((table, text.ends_with('\n'))),
        }
    }
}

impl Table {
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|(line, record)| Row { table: self, line: *line, record })
    }

    /// In a table of pairs, the row of a metric.
    pub fn metric(&self, name: &str) -> Option<Row<'_>> {
        self.rows().find(|row| row.text("metric") == Some(name))
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|own| own.eq_ignore_ascii_case(name))
    }
}

impl<'a> Row<'a> {
    pub fn text(self, column: &str) -> Option<&'a str> {
        let is_value = |cell: &&str| !["", "Not Available", "Not Implemented Yet", "NA", "N/A"].contains(cell);
        self.record.get(self.table.column(column)?).filter(is_value)
    }

    /// A number that is not negative. Of a range `a - b` it is the lower end.
    pub fn number(self, column: &str) -> Result<Option<f64>> {
        let Some(cell) = self.text(column) else { return Ok(None) };
        let lower = cell.split_once(" - ").map_or(cell, |(lower, _)| lower);
        match lower.replace(',', ".").parse::<f64>() {
            Ok(number) if (0.0..1e30).contains(&number) => Ok(Some(number)),
            Ok(number) if !number.is_finite() => Ok(None),
            _ => Err(self.fault(format!("expected a number of 0 or more under {column:?}, found {cell:?}"))),
        }
    }

    pub fn required(self, column: &str) -> Result<f64> {
        self.number(column)?.ok_or_else(|| self.fault(format!("there is no number under {column:?}")))
    }

    pub fn fault(self, cause: String) -> Error {
        Error::at_line(&self.table.path, self.line, cause)
    }
}
