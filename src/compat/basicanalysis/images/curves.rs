//! Rows plotted against the number of processes.

use super::Line;
use super::svg::{svg, text};

const CURVE_COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
/// The label of the line that is dashed.
pub const IDEAL: &str = "Ideal";

pub fn curves(processes: &[f64], limit: Option<u32>, axis: &str, lines: &[Line]) -> String {
    let (left, right, top, bottom) = (64.0, 560.0, 20.0, 360.0);
    let x_end = limit.map_or_else(|| processes.iter().copied().fold(1.0, f64::max), f64::from);
    let points = |line: &Line| {
        let pairs = processes.iter().zip(&line.cells).filter_map(|(count, cell)| Some((*count, cell.ok()?)));
        let mut points: Vec<_> = pairs.filter(|(count, _)| *count <= x_end).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points
    };
    let least_end = if lines.iter().any(|line| line.is_percentage) { 100.0 } else { 1.0 };
    let y_end = 1.05 * lines.iter().flat_map(points).map(|(_, value)| value).fold(least_end, f64::max);
    let x_of = |count: f64| left + (right - left - 10.0) * count / x_end;
    let y_of = |value: f64| bottom - (bottom - top) * value / y_end;

    let mut body = String::new();
    for count in ticks(x_end).filter(|count| count.fract() == 0.0) {
        body += &format!(r##"<path d="M{:.1} {top}V{bottom}" stroke="#ddd"/>"##, x_of(count));
        body += &text(x_of(count), bottom + 18.0, "middle", "#000", &count.to_string());
    }
    for value in ticks(y_end) {
        body += &format!(r##"<path d="M{left} {:.1}H{right}" stroke="#ddd"/>"##, y_of(value));
        body += &text(left - 6.0, y_of(value) + 4.0, "end", "#000", &value.to_string());
    }
    body += &format!(r#"<path d="M{left} {top}V{bottom}H{right}" fill="none" stroke="black"/>"#);
    body += &text((left + right) / 2.0, bottom + 40.0, "middle", "#000", "Number of processes");
    body += &format!(r#"<g transform="rotate(-90)">{}</g>"#, text(-(top + bottom) / 2.0, 18.0, "middle", "#000", axis));
    let drawn = lines.iter().map(|line| (line, points(line))).filter(|(_, points)| !points.is_empty());
    for (index, (line, points)) in drawn.enumerate() {
        let (ink, dashes) =
            if line.label == IDEAL { ("#666", "6 4") } else { (CURVE_COLOURS[index % CURVE_COLOURS.len()], "none") };
        let style = format!(r#"fill="none" stroke="{ink}" stroke-width="2" stroke-dasharray="{dashes}""#);
        let path: Vec<_> =
            points.iter().map(|(count, value)| format!("{:.1},{:.1}", x_of(*count), y_of(*value))).collect();
        body += &format!(r#"<polyline points="{}" {style}/>"#, path.join(" "));
        for (count, value) in points.into_iter().filter(|_| line.label != IDEAL) {
            body += &format!(r#"<circle cx="{:.1}" cy="{:.1}" r="3.5" fill="{ink}"/>"#, x_of(count), y_of(value));
        }
        let y = top + 10.0 + 22.0 * index as f64;
        body += &format!(r#"<path d="M{} {y}h24" {style}/>"#, right + 14.0);
        body += &text(right + 44.0, y + 4.0, "start", "#000", line.label.trim_start_matches([' ', '-']));
    }
    svg(right + 290.0, bottom + 52.0, &body)
}

/// Up to eleven round values from 0 to `end`, which is at least 1.
fn ticks(end: f64) -> impl Iterator<Item = f64> {
    let decade = 10f64.powf(end.log10().floor());
    let tenths = [2.0, 5.0].into_iter().find(|tenths| end <= tenths * decade).unwrap_or(10.0);
    (0..=10).map(move |index| f64::from(index) * tenths * decade / 10.0).take_while(move |tick| *tick <= end)
}
