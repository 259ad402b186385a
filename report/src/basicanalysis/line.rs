//! A row of a table that has a column for each trace.

/// A row with its values, in the label's unit.
#[derive(Clone)]
pub struct Line {
    pub label: String,
    pub is_percentage: bool,
    pub cells: Vec<Cell>,
}

pub type Cell = Result<f64, Missing>;

/// Why a cell has no value.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    Unavailable,
    /// The metric does not belong to the run's model.
    Foreign,
    /// The same, in the comparison of models.
    Blank,
}

impl Missing {
    pub fn text(self) -> &'static str {
        match self {
            Self::Unavailable => "Non-Avail",
            Self::Foreign => "N/A",
            Self::Blank => "",
        }
    }
}

/// `suffix` follows a value, but not the text that stands for a missing one.
pub fn cell_text(cell: Cell, decimals: usize, suffix: &str) -> String {
    match cell {
        Ok(value) => format!("{value:.decimals$}{suffix}"),
        Err(missing) => missing.text().to_owned(),
    }
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
