//! What goes to standard output.

use super::layout::Layout;
use super::line::{Line, cell_text};
use super::{comparison, rows};

const NARROWEST_COLUMN: usize = 10;
const SEPARATOR: &str = " | ";

pub fn text(layout: &Layout) -> String {
    let scalings = layout.study.series.iter().filter_map(|series| series.scaling.as_ref());
    let mut parts: Vec<String> = scalings.map(|scaling| format!("Scaling model: {scaling}\n")).collect();
    for (title, lines) in tables(layout) {
        parts.push(format!("{title}:\n{}", table(&layout.labels, &lines)));
    }
    parts.join("\n")
}

fn tables(layout: &Layout) -> Vec<(&'static str, Vec<Line>)> {
    let mut tables = vec![("Overview of the general figures", layout.lines(rows::GENERAL))];
    if layout.has("io_efficiency") {
        tables.push(("Overview of the I/O metrics", layout.lines(rows::GENERAL_IO)));
    }
    tables.extend(layout.trees().into_iter().map(|tree| ("Overview of the Efficiency metrics", tree.lines)));
    if layout.has("omp_parallel_efficiency") {
        tables.push(("Overview of the OpenMP metrics", layout.lines(rows::OPENMP)));
    }
    if layout.is_mixed {
        tables.push(("Comparison of programming models", comparison::lines(layout)));
    }
    tables
}

struct TextRow {
    label: String,
    cells: Vec<String>,
}

fn table(labels: &[String], lines: &[Line]) -> String {
    let heading = TextRow { label: "Processes".to_owned(), cells: labels.to_vec() };
    let body: Vec<TextRow> = lines.iter().map(TextRow::new).collect();
    let all_rows = || body.iter().chain([&heading]);
    let label_width = all_rows().map(|row| row.label.len()).max().unwrap_or(0);
    let cell_width = all_rows().flat_map(|row| &row.cells).map(String::len).fold(NARROWEST_COLUMN, usize::max);
    let rule = "=".repeat(label_width + (SEPARATOR.len() + cell_width) * labels.len());
    let heading = heading.aligned(label_width, cell_width);
    let body: String = body.iter().map(|row| row.aligned(label_width, cell_width)).collect();
    format!("{rule}\n{heading}{rule}\n{body}{rule}\n")
}

impl TextRow {
    fn new(line: &Line) -> Self {
        let sign = if line.is_percentage { "%" } else { "" };
        let cells = line.cells.iter().map(|cell| cell_text(*cell, 2, sign)).collect();
        Self { label: line.label.replace(char::is_control, "?"), cells }
    }

    fn aligned(&self, label_width: usize, cell_width: usize) -> String {
        let cells: String = self.cells.iter().map(|cell| format!("{SEPARATOR}{cell:>cell_width$}")).collect();
        format!("{:label_width$}{cells}\n", self.label)
    }
}
