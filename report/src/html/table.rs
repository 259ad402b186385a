//! Tables of records. The same table becomes HTML, where it may be cut short, and CSV, where it is whole.

use std::borrow::Cow;

use askama::Template;
use poplake_results::{Definition, Unit};

use super::bounded;
use crate::grade::{Grade, Thresholds};
use crate::number::{exact, format_optional, format_value, signed_percent};
use crate::spreadsheet::Field;

pub struct Table<'a> {
    /// The name of its CSV file without the ending.
    pub file: &'static str,
    pub columns: Vec<Column<'a>>,
    pub rows: Vec<Vec<Cell<'a>>>,
    /// How many rows the page shows. With none, the table is in its CSV file only.
    pub shown: usize,
}

impl<'a> Table<'a> {
    pub fn new(file: &'static str, columns: Vec<Column<'a>>, rows: impl IntoIterator<Item = Vec<Cell<'a>>>) -> Self {
        Self { file, columns, rows: rows.into_iter().collect(), shown: 50 }
    }

    pub fn showing(self, shown: usize) -> Self {
        Self { shown, ..self }
    }
}

pub struct Column<'a> {
    /// The heading in CSV.
    pub key: Cow<'a, str>,
    label: &'a str,
    /// `None` for text.
    unit: Option<Unit>,
    is_metric: bool,
    has_bars: bool,
    on_page: bool,
}

impl<'a> Column<'a> {
    pub fn text(key: impl Into<Cow<'a, str>>, label: &'a str) -> Self {
        Self { key: key.into(), label, unit: None, is_metric: false, has_bars: false, on_page: true }
    }

    pub fn number(key: impl Into<Cow<'a, str>>, label: &'a str, unit: Unit) -> Self {
        Self { unit: Some(unit), ..Self::text(key, label) }
    }

    pub fn metric(definition: &'a Definition) -> Self {
        Self { is_metric: true, ..Self::number(&definition.name, &definition.label, definition.unit) }
    }

    pub fn csv_only(key: impl Into<Cow<'a, str>>) -> Self {
        Self::text(key, "").shown_if(false)
    }

    pub fn with_bars(self) -> Self {
        Self { has_bars: true, ..self }
    }

    pub fn shown_if(self, on_page: bool) -> Self {
        Self { on_page, ..self }
    }
}

pub enum Cell<'a> {
    Empty,
    Text(Cow<'a, str>),
    /// `None` if it is not known.
    Number(Option<f64>),
    /// A number that the page shows as the given text.
    Worded(f64, String),
    /// Text on the background of a grade.
    Status(&'static str, Option<Grade>),
    Link {
        text: String,
        href: String,
    },
}

impl Cell<'_> {
    /// For a column whose rows differ in their unit.
    pub fn in_unit(value: f64, unit: Unit) -> Self {
        Cell::Worded(value, format_value(value, unit))
    }

    pub fn relative_change(fraction: f64) -> Self {
        Cell::Worded(fraction, signed_percent(fraction))
    }

    pub fn field(&self) -> Field<'_> {
        match self {
            Cell::Empty => Field::Text(""),
            Cell::Text(text) => Field::Text(text),
            Cell::Status(text, _) => Field::Text(text),
            Cell::Link { text, .. } => Field::Text(text),
            Cell::Number(_) | Cell::Worded(..) => Field::Number(self.value()),
        }
    }

    fn value(&self) -> Option<f64> {
        match *self {
            Cell::Number(value) => value,
            Cell::Worded(value, _) => Some(value),
            _ => None,
        }
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Cell::Text(text.into())
    }
}

impl<'a> From<&'a String> for Cell<'a> {
    fn from(text: &'a String) -> Self {
        Cell::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Cell::Text(text.into())
    }
}

impl From<f64> for Cell<'_> {
    fn from(value: f64) -> Self {
        Cell::Number(Some(value))
    }
}

impl From<i64> for Cell<'_> {
    fn from(value: i64) -> Self {
        Cell::from(value as f64)
    }
}

impl From<u32> for Cell<'_> {
    fn from(value: u32) -> Self {
        Cell::from(f64::from(value))
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(content: Option<T>) -> Self {
        content.map_or(Cell::Empty, Into::into)
    }
}

/// A row from anything that converts into cells.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($crate::html::table::Cell::from($cell)),*] };
}
pub(crate) use row;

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

#[derive(Template)]
#[template(path = "table.html")]
pub struct TableHtml<'t> {
    file: &'static str,
    columns: Vec<&'t Column<'t>>,
    rows: Vec<Vec<CellHtml<'t>>>,
    total: usize,
}

struct CellHtml<'t> {
    text: Cow<'t, str>,
    class: &'static str,
    value: String,
    href: &'t str,
    /// The class of a status.
    chip: Option<&'static str>,
    /// In percent of the column's largest.
    bar: Option<u8>,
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
        let unit = column.unit.unwrap_or_default();
        let text_class = if column.unit.is_none() { "text" } else { "" };
        let (text, class) = match cell {
            Cell::Empty => ("".into(), ""),
            Cell::Text(text) => (bounded::sentence(text), text_class),
            Cell::Link { text, .. } => (bounded::name(text), text_class),
            Cell::Worded(_, text) => (text.into(), text_class),
            Cell::Status(text, _) => ((*text).into(), text_class),
            Cell::Number(value) => (format_optional(*value, unit).into(), grade_class(*value, unit, thresholds)),
        };
        let href = if let Cell::Link { href, .. } = cell { href } else { "" };
        let chip = if let Cell::Status(_, grade) = cell { Some(grade.map_or("", class_of)) } else { None };
        let bar = cell.value().zip(largest).map(|(value, largest)| (value / largest * 100.0).round() as u8);
        Self { text, class, value: exact(cell.value()), href, chip, bar }
    }
}
