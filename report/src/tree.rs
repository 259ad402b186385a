//! The efficiency tree on a terminal.

use std::ops::Range;

use poplake_results::{RunResult, Study, Unit};

use crate::focus::focus_words;
use crate::grade::{Grade, Thresholds};
use crate::naming::group_title;
use crate::number::format_optional;
use crate::outline::{Family, Footnotes, Node, Outline};
use crate::text::{capitalised, printable, shortened};
use crate::text_table::{align_left, align_right, width};

const LONGEST_NAME: usize = 28;
const GAP: &str = "  ";
const BOLD: &str = "1";

/// Per series, the overview and the efficiency trees, one column per run, in blocks of at most `width` columns.
pub fn tree(study: &Study, colour: bool, width: usize) -> String {
    render(study, Style { colour, width, everything: false })
}

/// As [`tree`], with every metric.
pub fn full_tree(study: &Study, colour: bool, width: usize) -> String {
    render(study, Style { colour, width, everything: true })
}

#[derive(Clone, Copy)]
struct Style {
    colour: bool,
    width: usize,
    everything: bool,
}

impl Style {
    fn shows(self, node: &Node) -> bool {
        let definition = node.definition;
        self.everything
            || (definition.group != "raw" && (definition.group != "io" || definition.unit == Unit::Efficiency))
    }

    fn paint(self, text: String, code: &str) -> String {
        if self.colour && !code.is_empty() { format!("\x1b[{code}m{text}\x1b[0m") } else { text }
    }
}

#[derive(Default)]
struct Cell {
    text: String,
    footnote: String,
    colour: &'static str,
}

/// A heading has no cells.
struct Line {
    label: String,
    cells: Vec<Cell>,
}

fn render(study: &Study, style: Style) -> String {
    let focus = focus_words(&study.focus);
    let mut parts: Vec<String> = focus.iter().map(|scope| format!("Scope: {}\n", printable(scope))).collect();
    for family in Family::all(study) {
        let mut footnotes = Footnotes::default();
        let lines = lines(study, &family.runs, style, &mut footnotes);
        let title: Vec<String> = family.app().map(String::from).into_iter().chain(family.scaling()).collect();
        if !title.is_empty() {
            let title = if family.app().is_some() { title.join(": ") } else { capitalised(&title[0]) };
            parts.push(style.paint(printable(&title).into(), BOLD) + "\n");
        }
        let grid = Grid::new(lines, family.runs.len());
        parts.extend(grid.blocks(style.width).into_iter().map(|runs| grid.block(runs, style)));
        let numbered = footnotes.0.iter().zip(1..).map(|(note, number)| format!("[{number}] {}\n", printable(note)));
        let series_note = family.series.and_then(|series| series.note.as_ref());
        parts.push(numbered.chain(series_note.map(|note| format!("Note: {}\n", printable(note)))).collect());
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn lines(study: &Study, runs: &[&RunResult], style: Style, footnotes: &mut Footnotes) -> Vec<Line> {
    let header = |label: &str, colour, text: fn(&RunResult) -> String| Line {
        label: label.into(),
        cells: (runs.iter())
            .map(|run| Cell { text: printable(&shortened(&text(run), LONGEST_NAME)).into(), colour, ..Cell::default() })
            .collect(),
    };
    let mut lines = vec![
        header("Run", BOLD, |run| run.run.name.clone()),
        header("Model", "", |run| run.run.model.clone()),
        header("Configuration", "", |run| run.run.configuration.clone()),
    ];
    let outline = Outline::of_runs(&study.definitions, runs);
    for group in outline.groups() {
        let nodes: Vec<Node> = outline.tree(group).into_iter().filter(|node| style.shows(node)).collect();
        if group != "overview" && !nodes.is_empty() {
            lines.push(Line { label: printable(group_title(group)).into(), cells: Vec::new() });
        }
        for node in nodes {
            let indent = GAP.repeat(node.depth + usize::from(group != "overview"));
            let cells = runs.iter().map(|run| cell(run, &node, footnotes)).collect();
            lines.push(Line { label: indent + &printable(&node.definition.label), cells });
        }
    }
    lines
}

fn cell(run: &RunResult, node: &Node, footnotes: &mut Footnotes) -> Cell {
    let Some(measure) = run.measure(&node.definition.name) else {
        return Cell { text: "-".into(), ..Cell::default() };
    };
    let unit = node.definition.unit;
    let efficiency = measure.value.filter(|value| unit == Unit::Efficiency && value.is_finite());
    let colour = match efficiency.map(|value| Thresholds::default().grade(value)) {
        Some(Grade::Critical) => "1;31",
        Some(Grade::Attention) => "33",
        Some(Grade::Good) => "32",
        None => "",
    };
    let footnote = measure.note.as_ref().map(|note| format!(" [{}]", footnotes.number(note))).unwrap_or_default();
    Cell { text: format_optional(measure.value, unit), footnote, colour }
}

struct Grid {
    lines: Vec<Line>,
    label_width: usize,
    /// Per run, the widths of its values and of their footnote marks.
    columns: Vec<(usize, usize)>,
}

impl Grid {
    fn new(lines: Vec<Line>, runs: usize) -> Self {
        let label_width = lines.iter().map(|line| width(&line.label)).max().unwrap_or(0);
        let column = |run: usize| {
            let cells = lines.iter().filter_map(|line| line.cells.get(run));
            cells.fold((0, 0), |(text, mark), cell| (width(&cell.text).max(text), cell.footnote.len().max(mark)))
        };
        let columns = (0..runs).map(column).collect();
        Self { lines, label_width, columns }
    }

    /// The runs that fit side by side; one at least.
    fn blocks(&self, width: usize) -> Vec<Range<usize>> {
        let mut blocks: Vec<Range<usize>> = Vec::new();
        let mut used = 0;
        for (run, (text, mark)) in self.columns.iter().enumerate() {
            let needed = GAP.len() + text + mark;
            match blocks.last_mut() {
                Some(block) if used + needed <= width => block.end += 1,
                _ => {
                    blocks.push(run..run + 1);
                    used = self.label_width;
                }
            }
            used += needed;
        }
        blocks
    }

    fn block(&self, runs: Range<usize>, style: Style) -> String {
        let mut out = String::new();
        for line in &self.lines {
            let Some(cells) = line.cells.get(runs.clone()) else {
                out += &format!("\n{}\n", style.paint(line.label.clone(), BOLD));
                continue;
            };
            let mut text = align_left(&line.label, self.label_width);
            for (cell, &(value_width, mark_width)) in cells.iter().zip(&self.columns[runs.clone()]) {
                text += GAP;
                text += &style.paint(align_right(&cell.text, value_width), cell.colour);
                text += &align_left(&cell.footnote, mark_width);
            }
            out += text.trim_end();
            out.push('\n');
        }
        out
    }
}
