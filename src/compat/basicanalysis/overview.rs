//! What goes to standard output.

use super::layout::{Cell, Layout, Line};
use super::tables::heading;
use super::{comparison, rows};

pub fn text(layout: &Layout) -> String {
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
    let scaling = layout.study.series.iter().filter_map(|series| series.scaling.as_ref());
    let scaling = scaling.map(|scaling| format!("Scaling model: {scaling}\n"));
    let tables = tables.iter().map(|(title, lines)| format!("{title}:\n{}", table(&layout.labels, lines)));
    scaling.chain(tables).collect::<Vec<_>>().join("\n")
}

fn table(labels: &[String], lines: &[Line]) -> String {
    let spell = |line: &Line| {
        let sign = if line.is_percentage { "%" } else { "" };
        let cell = |cell: &Cell| cell.map_or_else(str::to_owned, |value| format!("{value:.2}{sign}"));
        [line.label.replace(char::is_control, "?")].into_iter().chain(line.cells.iter().map(cell)).collect()
    };
    let table: Vec<Vec<String>> = [heading("Processes", labels)].into_iter().chain(lines.iter().map(spell)).collect();
    let label_width = table.iter().map(|row| row[0].len()).max().unwrap_or(0);
    let width = table.iter().flat_map(|row| &row[1..]).map(String::len).fold(10, usize::max);
    let row = |row: &Vec<String>| {
        row[1..].iter().fold(format!("{:label_width$}", row[0]), |text, cell| format!("{text} | {cell:>width$}")) + "\n"
    };
    let rule = "=".repeat(label_width + (width + 3) * labels.len());
    format!("{rule}\n{}{rule}\n{}{rule}\n", row(&table[0]), table[1..].iter().map(row).collect::<String>())
}
