//! The CSV files that have a column for each trace.

use super::layout::Layout;
use super::line::{Line, cell_text, quoted};
use super::trace::Shape;
use super::{comparison, names, rows};
use crate::file::File;

const PROCESSES: &str = "Number of processes";

pub fn files(layout: &Layout) -> Vec<File> {
    let mut files = vec![
        File::new("modelfactors.csv", model_factors(layout)),
        File::new("other_metrics.csv", other_metrics(layout)),
        File::new("traces_metadata.txt", names::metadata(layout.traces)),
    ];
    let commas = Dialect { decimals: if layout.is_talp { 6 } else { 2 }, ..COMMAS };
    files.extend(layout.trees().iter().map(|tree| File::new(tree.csv, commas.by_label(layout, &tree.lines))));
    if layout.shapes().any(|shape| shape.uses("OpenMP")) {
        files.push(File::new("omp_talp_metrics.csv", openmp_metrics(layout)));
    }
    if layout.has("gpu_active") {
        let lines = layout.lines(&[&[rows::GPU_ACTIVE], rows::GPU_EFFICIENCIES, rows::GPU_INDICATORS].concat());
        files.push(File::new("device_hwc_metrics.csv", COMMAS.by_label(layout, &lines)));
    }
    if layout.has("io_efficiency") {
        files.push(File::new("io_metrics.csv", SEMICOLONS.by_processes(layout, &layout.lines(rows::IO))));
    }
    if layout.is_mixed {
        files.push(File::new("comparison_metrics.csv", comparison_metrics(layout)));
    }
    files
}

fn model_factors(layout: &Layout) -> String {
    let mut lines = layout.application();
    if layout.is_hybrid {
        lines.extend(layout.lines(&rows::hybrid()));
    }
    // This file indents less than the others.
    for line in &mut lines {
        line.label = line.label.replacen("  ", "", 2);
    }
    SEMICOLONS.by_processes(layout, &lines)
}

fn other_metrics(layout: &Layout) -> String {
    let dialect = Dialect { quotes_labels: !layout.is_hybrid, ..SEMICOLONS };
    dialect.by_processes(layout, &layout.lines(&[rows::GENERAL, rows::GENERAL_IO].concat()))
}

fn openmp_metrics(layout: &Layout) -> String {
    let name = |shape: &Shape| if shape.is_hybrid { names::compact_name(shape) } else { shape.processes.to_string() };
    SEMICOLONS.record(PROCESSES, layout.shapes().map(name)) + &SEMICOLONS.body(&layout.lines(rows::OPENMP)) + "#\n"
}

fn comparison_metrics(layout: &Layout) -> String {
    let labels = SEMICOLONS.record("Metric", layout.labels.iter().map(|label| quoted(label)));
    let modes = SEMICOLONS.record("Trace mode", layout.shapes().map(|shape| quoted(&shape.mode)));
    labels + &modes + &SEMICOLONS.body(&comparison::lines(layout))
}

/// How one of the files is spelled.
struct Dialect {
    separator: &'static str,
    quotes_labels: bool,
    decimals: usize,
}

const SEMICOLONS: Dialect = Dialect { separator: ";", quotes_labels: true, decimals: 6 };
const COMMAS: Dialect = Dialect { separator: ",", ..SEMICOLONS };

impl Dialect {
    fn by_processes(&self, layout: &Layout, lines: &[Line]) -> String {
        self.record(PROCESSES, layout.shapes().map(|shape| shape.processes.to_string())) + &self.body(lines) + "#\n"
    }

    fn by_label(&self, layout: &Layout, lines: &[Line]) -> String {
        self.record("Metric", layout.labels.iter().cloned()) + &self.body(lines)
    }

    fn body(&self, lines: &[Line]) -> String {
        let text = |cell: &_| cell_text(*cell, self.decimals, "");
        lines.iter().map(|line| self.record(&line.label, line.cells.iter().map(text))).collect()
    }

    fn record(&self, label: &str, cells: impl Iterator<Item = String>) -> String {
        let label = if self.quotes_labels { quoted(label) } else { label.to_owned() };
        [label].into_iter().chain(cells).collect::<Vec<_>>().join(self.separator) + "\n"
    }
}
