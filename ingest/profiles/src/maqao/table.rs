//! MAQAO's CSV files, whose columns differ between versions.

use std::path::{Path, PathBuf};

use poplake_model::input::{self, Fingerprint, ReadOptions};
use poplake_model::sheet::{Line, Sheet};
use poplake_model::{Error, Result};

/// Reads the tables of one run, and hashes what it read.
pub struct Loader<'a> {
    options: &'a ReadOptions,
    pub fingerprint: Fingerprint,
    pub cut_off: u64,
}

pub struct Table {
    path: PathBuf,
    header: Line,
    rows: Vec<Line>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    line: &'a Line,
}

impl<'a> Loader<'a> {
    pub fn new(options: &'a ReadOptions) -> Self {
        Self { options, fingerprint: Fingerprint::default(), cut_off: 0 }
    }

    /// Loads a table that must have the columns `required`, and a cell for each column in every row.
    pub fn load(&mut self, path: &Path, required: &[&str]) -> Result<Table> {
        let (mut table, ends_with_line_break) = self.parse(path, required)?;
        // Where the header ends in a delimiter so does every row, which shows a cut inside the last cell too.
        let is_cut = |last: &mut Line| !ends_with_line_break && last.cells.len() < table.header.cells.len();
        if let Some(last) = table.rows.pop_if(is_cut) {
            if !self.options.allow_partial {
                return Err(Error::cut_off(path, last.line, "the last row is incomplete"));
            }
            self.cut_off += 1;
        }
        for row in &table.rows {
            row.check_width(&table.header).map_err(|cause| Error::at_line(path, row.line, cause))?;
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
        Ok((Table::parse(path, &text, required)?, text.ends_with(['\n', '\r'])))
    }
}

impl Table {
    fn parse(path: &Path, text: &str, required: &[&str]) -> Result<Self> {
        let Sheet { header, rows } =
            Sheet::parse(text, required).ok_or_else(|| Error::input(path, "the file is empty"))?;
        if let Some(name) = required.iter().find(|name| header.position(name).is_none()) {
            return Err(Error::at_line(path, header.line, format!("the header has no column {name:?}")));
        }
        Ok(Self { path: path.to_owned(), header, rows })
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows.iter().map(|line| Row { table: self, line })
    }

    /// In a table of pairs, the row of a metric.
    pub fn metric(&self, name: &str) -> Option<Row<'_>> {
        self.rows().find(|row| row.text("metric") == Some(name))
    }
}

impl<'a> Row<'a> {
    pub fn text(self, column: &str) -> Option<&'a str> {
        let is_value = |cell: &&str| !["", "Not Available", "Not Implemented Yet", "NA", "N/A"].contains(cell);
        self.line.cells.get(self.table.header.position(column)?).map(String::as_str).filter(is_value)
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
        Error::at_line(&self.table.path, self.line.line, cause)
    }
}
