//! Tables of metrics by runs, with notes and the trace's health beside the values that they concern.

use std::borrow::Cow;

use askama::Template;
use poplake_results::{Definition, RunResult};

use super::bounded::{name, sentence};
use super::table_html::grade_class;
use crate::grade::Thresholds;
use crate::number::{exact, format_optional};
use crate::outline::{Footnotes, Node};
use crate::run_names::distinct_names;

/// More footnotes than these are folded away.
const OPEN_FOOTNOTES: usize = 4;

pub struct Grid<'a> {
    pub nodes: Vec<Node<'a>>,
    pub runs: Vec<&'a RunResult>,
}

#[derive(Template)]
#[template(path = "grid.html")]
pub struct GridHtml<'g> {
    runs: &'g [&'g RunResult],
    names: Vec<String>,
    rows: Vec<Row<'g>>,
    footnotes: Vec<String>,
}

struct Row<'g> {
    definition: &'g Definition,
    depth: usize,
    /// `None` where the metric does not apply to the run.
    cells: Vec<Option<Value>>,
}

struct Value {
    text: String,
    exact: String,
    class: &'static str,
    in_doubt: bool,
    /// The numbers of its footnotes.
    marks: String,
}

impl<'g> GridHtml<'g> {
    pub fn new(grid: &'g Grid<'g>, thresholds: Thresholds) -> Self {
        let mut footnotes = Footnotes::default();
        let row = |node: &Node<'g>| Row {
            definition: node.definition,
            depth: node.depth,
            cells: grid.runs.iter().map(|run| value(run, node.definition, thresholds, &mut footnotes)).collect(),
        };
        let rows = grid.nodes.iter().map(row).collect();
        Self { runs: &grid.runs, names: distinct_names(&grid.runs), rows, footnotes: footnotes.0 }
    }

    fn is_mixed(&self) -> bool {
        self.runs.windows(2).any(|pair| pair[0].run.model != pair[1].run.model)
    }

    fn folds_footnotes(&self) -> bool {
        self.footnotes.len() > OPEN_FOOTNOTES
    }

    fn name(text: &str) -> Cow<'_, str> {
        name(text)
    }
}

fn value(run: &RunResult, definition: &Definition, thresholds: Thresholds, footnotes: &mut Footnotes) -> Option<Value> {
    let measure = run.measure(&definition.name)?;
    let mut marks: Vec<usize> = measure.note.iter().map(|note| footnotes.number(&sentence(note))).collect();
    let doubts = run.health.iter().filter(|health| measure.value.is_some() && health.doubts.contains(&definition.name));
    let noted = marks.len();
    marks.extend(doubts.map(|health| footnotes.number(&format!("⚠ {}", sentence(&health.message)))));
    Some(Value {
        text: format_optional(measure.value, definition.unit),
        exact: exact(measure.value),
        class: grade_class(measure.value, definition.unit, thresholds),
        in_doubt: marks.len() > noted,
        marks: marks.iter().map(usize::to_string).collect::<Vec<_>>().join(","),
    })
}
