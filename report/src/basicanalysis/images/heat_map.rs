//! A table whose cells are coloured by their value.

use super::svg::{BLACK, svg, text};
use crate::basicanalysis::line::{Cell, Line, cell_text};
use crate::grade::Thresholds;

/// BasicAnalysis's cell colours by percentage, for limits of 60 and 85.
const HEAT: [(f64, u32); 8] = [
    (0.0, 0xb2182b),
    (20.0, 0xef6548),
    (40.0, 0xfdbb84),
    (60.0, 0xfee8a8),
    (75.0, 0xffffbf),
    (85.0, 0xd9ef8b),
    (92.0, 0xb8e186),
    (100.0, 0x4dac26),
];
/// A generous mean width of a character, in pixels.
const LETTER: f64 = 7.5;
const ROW_HEIGHT: f64 = 28.0;

/// Without thresholds the values are not efficiencies, and get no colour.
pub fn heat_map(columns: &[String], lines: &[Line], thresholds: Option<Thresholds>) -> String {
    let longest_label = lines.iter().map(|line| line.label.len()).max().unwrap_or(0);
    let longest_heading = columns.iter().map(String::len).fold(9, usize::max);
    let grid = Grid {
        left: 20.0 + LETTER * longest_label as f64,
        column_width: 12.0 + LETTER * longest_heading as f64,
        thresholds,
    };
    let mut body = String::new();
    for (column, heading) in columns.iter().enumerate() {
        body += &text(grid.centre(column), 22.0, "middle", BLACK, heading);
    }
    for (row, line) in (1..).zip(lines) {
        body += &grid.row(4.0 + ROW_HEIGHT * f64::from(row), line);
    }
    svg(grid.x(columns.len()) + 10.0, ROW_HEIGHT * (lines.len() + 1) as f64 + 14.0, &body)
}

struct Grid {
    left: f64,
    column_width: f64,
    thresholds: Option<Thresholds>,
}

impl Grid {
    fn x(&self, column: usize) -> f64 {
        self.left + self.column_width * column as f64
    }

    fn centre(&self, column: usize) -> f64 {
        self.x(column) + self.column_width / 2.0
    }

    fn row(&self, top: f64, line: &Line) -> String {
        let label = line.label.trim_start();
        let indent = 5.0 * (line.label.len() - label.len()) as f64;
        let mut marks = text(10.0 + indent, top + 19.0, "start", BLACK, label);
        marks.extend(line.cells.iter().enumerate().map(|(column, cell)| self.cell(top, column, *cell)));
        marks
    }

    fn cell(&self, top: f64, column: usize, cell: Cell) -> String {
        let heat = cell.ok().zip(self.thresholds).map(|(percent, thresholds)| on_default_scale(percent, thresholds));
        let fill = heat.map_or("#f0f2f5".to_owned(), colour);
        let ink = if heat.is_some_and(|heat| heat < 25.0) { "#fff" } else { BLACK };
        let place = format!(r#"x="{}" y="{top}" width="{}" height="{ROW_HEIGHT}""#, self.x(column), self.column_width);
        let value = text(self.centre(column), top + 19.0, "middle", ink, &cell_text(cell, 2, ""));
        format!(r#"<rect {place} fill="{fill}" stroke="white"/>{value}"#)
    }
}

/// Maps a percentage so that the user's limits fall on 60 and 85.
fn on_default_scale(percent: f64, Thresholds { critical, attention }: Thresholds) -> f64 {
    interpolate(&[(0.0, 0.0), (100.0 * critical, 60.0), (100.0 * attention, 85.0), (100.0, 100.0)], percent)
}

fn colour(percent: f64) -> String {
    let channel =
        |shift: u32| interpolate(&HEAT.map(|(at, rgb)| (at, f64::from((rgb >> shift) & 0xff))), percent).round() as u8;
    format!("#{:02x}{:02x}{:02x}", channel(16), channel(8), channel(0))
}

/// Linear between rising stops, and level beyond them.
fn interpolate(stops: &[(f64, f64)], at: f64) -> f64 {
    match stops.iter().position(|(stop, _)| at < *stop) {
        None => stops[stops.len() - 1].1,
        Some(0) => stops[0].1,
        Some(next) => {
            let ((from, low), (to, high)) = (stops[next - 1], stops[next]);
            low + (high - low) * (at - from) / (to - from)
        }
    }
}
