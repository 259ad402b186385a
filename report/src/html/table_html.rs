//! A table of records as the page shows it.

use std::borrow::Cow;

use askama::Template;
use poplake_results::Unit;

use super::bounded;
use super::table::{Cell, Column, Table};
use crate::code_name::abbreviated;
use crate::grade::{Grade, Thresholds};
use crate::number::{exact, format_optional};

/// A longer word may be broken anywhere. Shorter ones never are.
const LONGEST_WORD: usize = 32;

#[derive(Template)]
#[template(path = "table.html")]
pub struct TableHtml<'t> {
    file: &'static str,
    columns: Vec<&'t Column<'t>>,
    rows: Vec<Vec<CellHtml<'t>>>,
    total: usize,
}

struct CellHtml<'t> {
    content: Content<'t>,
    class: &'static str,
    value: String,
    /// In percent of the column's largest.
    bar: Option<u8>,
}

enum Content<'t> {
    Plain(Cow<'t, str>),
    Abbreviated { short: String, whole: Cow<'t, str> },
    Link { text: Cow<'t, str>, href: &'t str },
    Status { text: &'static str, class: &'static str },
}

impl<'t> TableHtml<'t> {
    /// Columns with nothing in them are left out.
    pub fn new(table: &'t Table<'t>, thresholds: Thresholds) -> Self {
        let shown = &table.rows[..table.shown.min(table.rows.len())];
        let mut columns = Vec::new();
        let mut rows: Vec<Vec<CellHtml>> = shown.iter().map(|_| Vec::new()).collect();
        for (index, column) in table.columns.iter().enumerate() {
            let cells = || shown.iter().map(|row| &row[index]);
            if !column.on_page || cells().all(|cell| matches!(cell, Cell::Empty | Cell::Number(None))) {
                continue;
            }
            let largest = column.has_bars.then(|| cells().filter_map(Cell::value).fold(0.0, f64::max));
            for (row, cell) in rows.iter_mut().zip(cells()) {
                row.push(CellHtml::new(cell, column, largest, thresholds));
            }
            columns.push(column);
        }
        Self { file: table.file, columns, rows, total: table.rows.len() }
    }
}

impl<'t> CellHtml<'t> {
    fn new(cell: &'t Cell, column: &Column, largest: Option<f64>, thresholds: Thresholds) -> Self {
        let content = Content::new(cell, column);
        let class = match cell {
            Cell::Empty => "",
            Cell::Number(value) => grade_class(*value, column.unit.unwrap_or_default(), thresholds),
            _ if column.unit.is_some() => "",
            _ if content.has_long_word() => "text long",
            _ => "text",
        };
        let bar = cell.value().zip(largest).map(|(value, largest)| (value / largest * 100.0).round() as u8);
        Self { content, class, value: exact(cell.value()), bar }
    }
}

impl<'t> Content<'t> {
    fn new(cell: &'t Cell, column: &Column) -> Self {
        match cell {
            Cell::Empty => Self::Plain("".into()),
            Cell::Text(name) if column.is_code => match abbreviated(name) {
                Cow::Borrowed(_) => Self::Plain(name.as_ref().into()),
                Cow::Owned(short) => Self::Abbreviated { short, whole: bounded::signature(name) },
            },
            Cell::Text(text) => Self::Plain(bounded::sentence(text)),
            Cell::Link { text, href } => Self::Link { text: bounded::name(text), href },
            Cell::Worded(_, text) => Self::Plain(text.into()),
            Cell::Status(text, grade) => Self::Status { text, class: grade.map_or("", class_of) },
            Cell::Number(value) => Self::Plain(format_optional(*value, column.unit.unwrap_or_default()).into()),
        }
    }

    fn has_long_word(&self) -> bool {
        let text: &str = match self {
            Self::Plain(text) | Self::Link { text, .. } => text,
            Self::Abbreviated { short, .. } => short,
            Self::Status { text, .. } => text,
        };
        text.split_whitespace().any(|word| word.chars().count() > LONGEST_WORD)
    }
}

/// The CSS class of a value.
pub fn grade_class(value: Option<f64>, unit: Unit, thresholds: Thresholds) -> &'static str {
    match value.filter(|value| value.is_finite()) {
        None => "unknown",
        Some(value) if unit == Unit::Efficiency => class_of(thresholds.grade(value)),
        Some(_) => "",
    }
}

fn class_of(grade: Grade) -> &'static str {
    match grade {
        Grade::Critical => "critical",
        Grade::Attention => "attention",
        Grade::Good => "good",
    }
}
