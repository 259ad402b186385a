//! The heat maps and curves, as SVG files under BasicAnalysis's names.

use poplake_report::{File, Thresholds};

use super::file;
use super::layout::{Layout, Line};
use super::rows::{self, Row};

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
const CURVE_COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const IDEAL: &str = "Ideal";
/// A generous mean width of a character, in pixels.
const LETTER: f64 = 7.5;

pub fn files(layout: &Layout, thresholds: Thresholds, limit: Option<u32>) -> Vec<File> {
    let mut maps: Vec<_> = layout.trees().into_iter().map(|tree| (tree.image, tree.lines)).collect();
    if layout.is_talp {
        maps.push(("efficiency_table_talp_host_matplot", layout.lines(rows::HOST)));
        maps.push(("efficiency_table_talp_device_matplot", layout.lines(rows::DEVICE)));
    }
    if layout.has("sm_utilization") {
        maps.push(("efficiency_table_device_hwc_matplot", layout.lines(&rows::GPU_COUNTERS[1..4])));
    }
    let processes: Vec<f64> = layout.study.runs.iter().map(|result| result.run.processes.into()).collect();
    let maps = maps.into_iter().map(|(name, lines)| (name, heat_map(&layout.labels, &lines, thresholds)));
    let plots = if processes.len() > 1 { plots(layout, &processes) } else { Vec::new() };
    let plots = plots.into_iter().map(|(name, axis, lines)| (name, curves(&processes, limit, axis, &lines)));
    maps.chain(plots).map(|(name, svg)| file(&format!("{name}.svg"), svg)).collect()
}

/// Each plot's name, y axis and curves.
fn plots(layout: &Layout, processes: &[f64]) -> Vec<(&'static str, &'static str, Vec<Line>)> {
    let against_ideal = |name, row: Row, ideal: &dyn Fn(f64) -> f64| {
        let cells = processes.iter().map(|count| Ok(ideal(*count))).collect();
        let ideal = Line { label: IDEAL.to_owned(), is_percentage: false, cells };
        (name, row.0, [layout.lines(&[row]), vec![ideal]].concat())
    };
    let speedup = |name| against_ideal(name, rows::GENERAL[2], &|count| count / processes[0]);
    let efficiency = |name| against_ideal(name, rows::GENERAL[1], &|_| 1.0);
    let factors = |name, rows: &[&[Row]]| (name, "Efficiency (%)", layout.lines(&rows.concat()));
    let global = [rows::APPLICATION, &rows::SCALABILITY[..1]];
    if !layout.is_hybrid {
        return vec![
            speedup("speedup-matplot"),
            efficiency("efficiency-matplot"),
            factors("modelfactors-matplot", &global),
            factors("modelfactors-comm-matplot", &[&rows::APPLICATION[3..], rows::REPLAY]),
            factors("modelfactors-scale-matplot", &[rows::SCALABILITY]),
        ];
    }
    vec![
        speedup("speedup_matplot"),
        efficiency("efficiency_matplot"),
        factors("modelfactors_global_matplot", &global),
        factors("modelfactors_scale_matplot", &[rows::SCALABILITY]),
        factors("modelfactors_hybrid_matplot", &[&rows::HYBRID[..2], &rows::HYBRID[6..]]),
        factors("modelfactors_mpi_matplot", &[&rows::HYBRID[1..6]]),
    ]
}

fn heat_map(columns: &[String], lines: &[Line], thresholds: Thresholds) -> String {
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
            let (x, heat) = (x_of(column), cell.ok().map(|value| on_default_scale(value, thresholds)));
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

fn curves(processes: &[f64], limit: Option<u32>, axis: &str, lines: &[Line]) -> String {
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

fn text(x: f64, y: f64, anchor: &str, ink: &str, content: &str) -> String {
    let content =
        content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, "?");
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" fill=\"{ink}\">{content}</text>\n")
}

fn svg(width: f64, height: f64, body: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
        font-family=\"sans-serif\" font-size=\"13\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{body}</svg>\n"
    )
}
