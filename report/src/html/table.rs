//! Tables of records. The same table becomes HTML, where it may be cut short, and CSV, where it is whole.

use std::borrow::Cow;

use poplake_results::{Definition, Unit};

use crate::grade::Grade;
use crate::number::{format_value, signed_percent};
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
    pub label: &'a str,
    /// `None` for text.
    pub unit: Option<Unit>,
    pub is_metric: bool,
    /// It holds names from the program, which the page abbreviates.
    pub is_code: bool,
    pub has_bars: bool,
    pub on_page: bool,
}

impl<'a> Column<'a> {
    pub fn text(key: impl Into<Cow<'a, str>>, label: &'a str) -> Self {
        Self { key: key.into(), label, unit: None, is_metric: false, is_code: false, has_bars: false, on_page: true }
    }

    pub fn code(key: impl Into<Cow<'a, str>>, label: &'a str) -> Self {
        Self { is_code: true, ..Self::text(key, label) }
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

    pub fn value(&self) -> Option<f64> {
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
