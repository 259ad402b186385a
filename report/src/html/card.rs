//! The unit of a view: a title over a plot, a table, or both.

use super::chart::Chart;
use super::grid::Grid;
use super::table::Table;

#[derive(Default)]
pub struct Card<'a> {
    /// The id of its topic.
    pub view: &'static str,
    /// What findings link to it by. It is the file of its table unless it is set.
    pub key: Option<&'static str>,
    pub title: String,
    pub caption: String,
    /// What it leaves out. Its exports say so too.
    pub omission: Option<String>,
    /// May share its row with another card.
    pub half: bool,
    /// Repeated in the summary.
    pub featured: bool,
    pub chart: Option<Chart>,
    /// Folded away where there is a chart too.
    pub table: Option<Table<'a>>,
    pub grid: Option<Grid<'a>>,
}

impl<'a> Card<'a> {
    pub fn new(view: &'static str, title: impl Into<String>) -> Self {
        Self { view, title: title.into(), ..Self::default() }
    }

    pub fn caption(self, caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), ..self }
    }

    pub fn omission(self, omission: Option<String>) -> Self {
        Self { omission, ..self }
    }

    pub fn keyed(self, key: &'static str) -> Self {
        Self { key: Some(key), ..self }
    }

    pub fn half(self) -> Self {
        Self { half: true, ..self }
    }

    pub fn featured(self) -> Self {
        Self { featured: true, ..self }
    }

    pub fn chart(self, chart: Chart) -> Self {
        Self { chart: Some(chart), ..self }
    }

    pub fn table(self, table: Table<'a>) -> Self {
        Self { key: self.key.or(Some(table.file)), table: Some(table), ..self }
    }

    /// A grid of few runs is narrow enough to share its row.
    pub fn grid(self, grid: Grid<'a>) -> Self {
        Self { half: grid.runs.len() <= 2, grid: Some(grid), ..self }
    }

    /// Whether its data applies. Cards that do not are left out, and so are views without a card.
    pub fn applies(&self) -> bool {
        self.table.as_ref().is_none_or(|table| !table.rows.is_empty())
            && self.grid.as_ref().is_none_or(|grid| !grid.nodes.is_empty())
    }
}
