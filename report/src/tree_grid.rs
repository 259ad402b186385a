//! Labelled lines with a column per run, in blocks that fit a terminal.

use std::ops::Range;

use crate::text_table::{align_left, align_right, width};

pub const GAP: &str = "  ";
pub const BOLD: &str = "1";

#[derive(Default)]
pub struct Cell {
    pub text: String,
    pub footnote: String,
    /// An ANSI code, or nothing.
    pub colour: &'static str,
}

/// A heading has no cells.
pub struct Line {
    pub label: String,
    pub cells: Vec<Cell>,
}

/// How the terminal may be used.
#[derive(Clone, Copy)]
pub struct Screen {
    pub has_colour: bool,
    pub width: usize,
}

impl Screen {
    pub fn paint(self, text: String, code: &str) -> String {
        if self.has_colour && !code.is_empty() { format!("\x1b[{code}m{text}\x1b[0m") } else { text }
    }

    /// Each block repeats the labels, for as many runs as fit beside them.
    pub fn blocks(self, lines: Vec<Line>, runs: usize) -> Vec<String> {
        let grid = Grid::new(lines, runs);
        grid.blocks(self.width).into_iter().map(|runs| grid.block(runs, self)).collect()
    }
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

    fn block(&self, runs: Range<usize>, screen: Screen) -> String {
        let mut out = String::new();
        for line in &self.lines {
            let Some(cells) = line.cells.get(runs.clone()) else {
                out += &format!("\n{}\n", screen.paint(line.label.clone(), BOLD));
                continue;
            };
            let mut text = align_left(&line.label, self.label_width);
            for (cell, &(value_width, mark_width)) in cells.iter().zip(&self.columns[runs.clone()]) {
                text += GAP;
                text += &screen.paint(align_right(&cell.text, value_width), cell.colour);
                text += &align_left(&cell.footnote, mark_width);
            }
            out += text.trim_end();
            out.push('\n');
        }
        out
    }
}
