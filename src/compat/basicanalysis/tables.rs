//! The CSV files that have a column for each trace.

use poplake_model::Facts;
use poplake_report::File;

use super::layout::{Cell, Layout, Line};
use super::{comparison, file, names, rows};

const PROCESSES: &str = "Number of processes";

pub fn files(layout: &Layout) -> Vec<File> {
    let processes: Vec<_> = layout.facts().map(|facts| facts.processes().to_string()).collect();
    let by_processes = |lines: &[Line], spell: fn(&str) -> String| {
        csv(";", heading(&spell(PROCESSES), &processes), lines, spell, 6) + "#\n"
    };
    let by_label =
        |lines: &[Line], decimals| csv(",", heading(&quoted("Metric"), &layout.labels), lines, quoted, decimals);

    let mut factors = layout.application();
    factors.extend(layout.lines(if layout.is_hybrid { rows::HYBRID } else { &[] }));
    factors.iter_mut().for_each(|line| line.label = line.label.replacen("  ", "", 2));
    let general = layout.lines(&[rows::GENERAL, rows::GENERAL_IO].concat());
    let mut files = vec![
        file("modelfactors.csv", by_processes(&factors, quoted)),
        file("other_metrics.csv", by_processes(&general, if layout.is_hybrid { str::to_owned } else { quoted })),
        file("traces_metadata.txt", names::metadata(layout.traces)),
    ];
    let decimals = if layout.is_talp { 6 } else { 2 };
    files.extend(layout.trees().iter().map(|tree| file(tree.csv, by_label(&tree.lines, decimals))));
    if layout.facts().any(|facts| facts.uses("OpenMP")) {
        let name =
            |facts: &Facts| if facts.is_hybrid() { names::compact_shape(facts) } else { facts.processes().to_string() };
        let shapes: Vec<_> = layout.facts().map(name).collect();
        let text = csv(";", heading(&quoted(PROCESSES), &shapes), &layout.lines(rows::OPENMP), quoted, 6) + "#\n";
        files.push(file("omp_talp_metrics.csv", text));
    }
    if layout.has("gpu_active") {
        files.push(file("device_hwc_metrics.csv", by_label(&layout.lines(rows::GPU_COUNTERS), 6)));
    }
    if layout.has("io_efficiency") {
        files.push(file("io_metrics.csv", by_processes(&layout.lines(rows::IO), quoted)));
    }
    if layout.is_mixed {
        files.push(file("comparison_metrics.csv", comparison_csv(layout)));
    }
    files
}

fn comparison_csv(layout: &Layout) -> String {
    let labels: Vec<_> = layout.labels.iter().map(|label| quoted(label)).collect();
    let modes: Vec<_> = layout.facts().map(|facts| quoted(&poplake_summaries::mode(facts))).collect();
    let first = heading(&quoted("Metric"), &labels).join(";");
    format!("{first}\n{}", csv(";", heading(&quoted("Trace mode"), &modes), &comparison::lines(layout), quoted, 6))
}

pub fn heading(corner: &str, columns: &[String]) -> Vec<String> {
    [&[corner.to_owned()], columns].concat()
}

fn csv(separator: &str, heading: Vec<String>, lines: &[Line], spell: fn(&str) -> String, decimals: usize) -> String {
    let cell = |cell: &Cell| cell.map_or_else(str::to_owned, |value| format!("{value:.decimals$}"));
    let record = |line: &Line| [spell(&line.label)].into_iter().chain(line.cells.iter().map(cell)).collect();
    [heading].into_iter().chain(lines.iter().map(record)).map(|record| record.join(separator) + "\n").collect()
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
