//! Rows plotted against the number of processes.

use super::svg::{BLACK, svg, text};
use crate::basicanalysis::line::Line;

/// The label of the line that is dashed.
pub const IDEAL: &str = "Ideal";

const CURVE_COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
/// The edges of the plotting area, in pixels.
const LEFT: f64 = 64.0;
const RIGHT: f64 = 560.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = 360.0;

/// Processes and a value.
type Point = (f64, f64);

pub fn curves(processes: &[f64], most_processes: Option<u32>, y_title: &str, lines: &[Line]) -> String {
    let x_end = most_processes.map_or_else(|| processes.iter().copied().fold(1.0, f64::max), f64::from);
    let mut curves: Vec<_> = lines.iter().map(|line| (line, points(processes, line, x_end))).collect();
    curves.retain(|(_, points)| !points.is_empty());
    let least_y_end = if lines.iter().any(|line| line.is_percentage) { 100.0 } else { 1.0 };
    let highest = curves.iter().flat_map(|(_, points)| points).map(|(_, value)| *value).fold(least_y_end, f64::max);
    let axes = Axes { x_end, y_end: 1.05 * highest };

    let mut body = axes.grid() + &titles(y_title);
    for (index, (line, points)) in curves.iter().enumerate() {
        body += &axes.curve(index, &line.label, points);
    }
    svg(RIGHT + 290.0, BOTTOM + 52.0, &body)
}

/// From left to right.
fn points(processes: &[f64], line: &Line, x_end: f64) -> Vec<Point> {
    let known = processes.iter().zip(&line.cells).filter_map(|(count, cell)| Some((*count, cell.ok()?)));
    let mut points: Vec<Point> = known.filter(|(count, _)| *count <= x_end).collect();
    points.sort_by(|one, other| one.0.total_cmp(&other.0));
    points
}

fn titles(y_title: &str) -> String {
    let x_title = text((LEFT + RIGHT) / 2.0, BOTTOM + 40.0, "middle", BLACK, "Number of processes");
    let y_title = text(-(TOP + BOTTOM) / 2.0, 18.0, "middle", BLACK, y_title);
    format!(r#"{x_title}<g transform="rotate(-90)">{y_title}</g>"#)
}

/// Both begin at 0.
struct Axes {
    x_end: f64,
    y_end: f64,
}

impl Axes {
    fn x(&self, processes: f64) -> f64 {
        LEFT + (RIGHT - LEFT - 10.0) * processes / self.x_end
    }

    fn y(&self, value: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * value / self.y_end
    }

    fn grid(&self) -> String {
        let mut marks = String::new();
        for count in ticks(self.x_end).filter(|count| count.fract() == 0.0) {
            marks += &format!(r##"<path d="M{:.1} {TOP}V{BOTTOM}" stroke="#ddd"/>"##, self.x(count));
            marks += &text(self.x(count), BOTTOM + 18.0, "middle", BLACK, &count.to_string());
        }
        for value in ticks(self.y_end) {
            marks += &format!(r##"<path d="M{LEFT} {:.1}H{RIGHT}" stroke="#ddd"/>"##, self.y(value));
            marks += &text(LEFT - 6.0, self.y(value) + 4.0, "end", BLACK, &value.to_string());
        }
        marks + &format!(r#"<path d="M{LEFT} {TOP}V{BOTTOM}H{RIGHT}" fill="none" stroke="black"/>"#)
    }

    /// The `index`th curve, with its entry in the legend.
    fn curve(&self, index: usize, label: &str, points: &[Point]) -> String {
        let is_ideal = label == IDEAL;
        let ink = if is_ideal { "#666" } else { CURVE_COLOURS[index % CURVE_COLOURS.len()] };
        let dashes = if is_ideal { "6 4" } else { "none" };
        let style = format!(r#"fill="none" stroke="{ink}" stroke-width="2" stroke-dasharray="{dashes}""#);
        let pixels: Vec<_> = points.iter().map(|&(count, value)| (self.x(count), self.y(value))).collect();

        let path: Vec<_> = pixels.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        let mut marks = format!(r#"<polyline points="{}" {style}/>"#, path.join(" "));
        if !is_ideal {
            marks.extend(
                pixels.iter().map(|(x, y)| format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" fill="{ink}"/>"#)),
            );
        }
        let legend_y = TOP + 10.0 + 22.0 * index as f64;
        marks += &format!(r#"<path d="M{} {legend_y}h24" {style}/>"#, RIGHT + 14.0);
        marks + &text(RIGHT + 44.0, legend_y + 4.0, "start", BLACK, label.trim_start_matches([' ', '-']))
    }
}

/// Up to eleven round values from 0 to `end`, which is at least 1.
fn ticks(end: f64) -> impl Iterator<Item = f64> {
    let decade = 10f64.powf(end.log10().floor());
    let tenths = [2.0, 5.0].into_iter().find(|tenths| end <= tenths * decade).unwrap_or(10.0);
    (0..=10).map(move |index| f64::from(index) * tenths * decade / 10.0).take_while(move |tick| *tick <= end)
}
