//! A table whose cells are coloured by their value.

use poplake_report::Thresholds;

use super::Line;
use super::svg::{svg, text};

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

/// Without thresholds the values are not efficiencies, and get no colour.
pub fn heat_map(columns: &[String], lines: &[Line], thresholds: Option<Thresholds>) -> String {
    const ROW: f64 = 28.0;
    let left = 20.0 + LETTER * lines.iter().map(|line| line.label.len()).max().unwrap_or(0) as f64;
    let width = 12.0 + LETTER * columns.iter().map(String::len).fold(9, usize::max) as f64;
    let x_of = |column: usize| left + width * column as f64;
    let heading = |(column, label): (usize, &String)| text(x_of(column) + width / 2.0, 22.0, "middle", "#000", label);
    let mut body: String = columns.iter().enumerate().map(heading).collect();
    for (row, line) in (1..).zip(lines) {
        let (top, label) = (4.0 + ROW * f64::from(row), line.label.trim_start());
        body += &text(10.0 + 5.0 * (line.label.len() - label.len()) as f64, top + 19.0, "start", "#000", label);
        for (column, cell) in line.cells.iter().enumerate() {
            let (x, heat) =
                (x_of(column), cell.ok().zip(thresholds).map(|(value, limits)| on_default_scale(value, limits)));
            let fill = heat.map_or("#f0f2f5".to_owned(), colour);
            let ink = if heat.is_some_and(|heat| heat < 25.0) { "#fff" } else { "#000" };
            body +=
                &format!(r#"<rect x="{x}" y="{top}" width="{width}" height="{ROW}" fill="{fill}" stroke="white"/>"#);
            let value = cell.map_or_else(str::to_owned, |value| format!("{value:.2}"));
            body += &text(x + width / 2.0, top + 19.0, "middle", ink, &value);
        }
    }
    svg(x_of(columns.len()) + 10.0, ROW * (lines.len() + 1) as f64 + 14.0, &body)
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
