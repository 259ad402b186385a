//! The efficiency tree on a terminal.

use poplake_results::{Definition, Measure, RunResult, Study, Unit};

use crate::focus::focus_words;
use crate::grade::{Grade, Thresholds};
use crate::loop_figures::{loop_definitions, loop_differs, loop_measure};
use crate::naming::group_title;
use crate::number::format_optional;
use crate::outline::{Family, Footnotes, Outline};
use crate::run_notes::run_notes;
use crate::text::{capitalised, printable, shortened};
use crate::tree_grid::{BOLD, Cell, GAP, Line, Screen};

const LONGEST_NAME: usize = 28;

/// Per series, the overview and the efficiency trees, one column per run, in blocks of at most `width` columns.
/// Then the findings of its largest run.
pub fn tree(study: &Study, colour: bool, width: usize) -> String {
    render(study, Screen { has_colour: colour, width }, Extent::Digest)
}

/// The same tables with every metric, and no findings.
pub fn full_tree(study: &Study, colour: bool, width: usize) -> String {
    render(study, Screen { has_colour: colour, width }, Extent::AllMetrics)
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Digest,
    AllMetrics,
}

impl Extent {
    fn shows(self, definition: &Definition) -> bool {
        let is_io_figure = definition.group == "io" && definition.unit != Unit::Efficiency;
        self == Self::AllMetrics || (definition.group != "raw" && !is_io_figure)
    }
}

fn render(study: &Study, screen: Screen, extent: Extent) -> String {
    let mut parts = Vec::from_iter(focus_words(&study.focus).map(|focus| format!("Scope: {}\n", printable(&focus))));
    for family in Family::all(study) {
        let mut table = Table::new(&family.runs);
        table.add_metrics(&study.definitions, extent);
        if extent == Extent::Digest && family.runs.iter().any(|result| loop_differs(result)) {
            table.add_loop(&study.definitions);
        }
        parts.extend(title(&family).map(|title| screen.paint(title, BOLD) + "\n"));
        parts.extend(screen.blocks(table.lines, family.runs.len()));
        parts.push(notes(&family, &table.footnotes));
        if let Some(largest) = family.largest().filter(|_| extent == Extent::Digest) {
            let heading = screen.paint(format!("Findings for {}", printable(&largest.run.name)), BOLD);
            parts.push(format!("{heading}\n{}", run_notes(largest, screen.width)));
        }
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn title(family: &Family) -> Option<String> {
    let title = match (family.app(), family.scaling()) {
        (Some(app), Some(scaling)) => format!("{app}: {scaling}"),
        (Some(app), None) => app.to_owned(),
        (None, scaling) => capitalised(&scaling?),
    };
    Some(printable(&title).into())
}

fn notes(family: &Family, footnotes: &Footnotes) -> String {
    let numbered = (1..).zip(&footnotes.0).map(|(number, note)| format!("[{number}] {}\n", printable(note)));
    let series_note = family.series.and_then(|series| series.note.as_ref());
    numbered.chain(series_note.map(|note| format!("Note: {}\n", printable(note)))).collect()
}

/// The lines of one series.
struct Table<'a> {
    runs: &'a [&'a RunResult],
    lines: Vec<Line>,
    footnotes: Footnotes,
}

impl<'a> Table<'a> {
    fn new(runs: &'a [&'a RunResult]) -> Self {
        let header = |label: &str, colour, text: fn(&RunResult) -> &str| {
            let cell = |result: &&RunResult| Cell {
                text: printable(&shortened(text(result), LONGEST_NAME)).into(),
                colour,
                ..Cell::default()
            };
            Line { label: label.into(), cells: runs.iter().map(cell).collect() }
        };
        let lines = vec![
            header("Run", BOLD, |result| &result.run.name),
            header("Model", "", |result| &result.run.model),
            header("Configuration", "", |result| &result.run.configuration),
        ];
        Self { runs, lines, footnotes: Footnotes::default() }
    }

    fn add_metrics(&mut self, definitions: &[Definition], extent: Extent) {
        let outline = Outline::of_runs(definitions, self.runs);
        for group in outline.groups() {
            let mut nodes = outline.tree(group);
            nodes.retain(|node| extent.shows(node.definition));
            let has_heading = group != "overview" && !nodes.is_empty();
            if has_heading {
                self.add_heading(group_title(group));
            }
            for node in nodes {
                self.add_line(node.definition, node.depth + usize::from(has_heading), RunResult::measure);
            }
        }
    }

    fn add_loop(&mut self, definitions: &[Definition]) {
        self.add_heading("Main loop only");
        for definition in loop_definitions(definitions, self.runs) {
            self.add_line(definition, 1, loop_measure);
        }
    }

    fn add_heading(&mut self, title: &str) {
        self.lines.push(Line { label: printable(title).into(), cells: Vec::new() });
    }

    fn add_line(
        &mut self,
        definition: &Definition,
        depth: usize,
        measure: fn(&'a RunResult, &str) -> Option<&'a Measure>,
    ) {
        let cell =
            |result: &&'a RunResult| cell(measure(result, &definition.name), definition.unit, &mut self.footnotes);
        let cells = self.runs.iter().map(cell).collect();
        self.lines.push(Line { label: GAP.repeat(depth) + &printable(&definition.label), cells });
    }
}

fn cell(measure: Option<&Measure>, unit: Unit, footnotes: &mut Footnotes) -> Cell {
    let Some(measure) = measure else {
        return Cell { text: "-".into(), ..Cell::default() };
    };
    let efficiency = measure.value.filter(|value| unit == Unit::Efficiency && value.is_finite());
    let colour = match efficiency.map(|value| Thresholds::default().grade(value)) {
        Some(Grade::Critical) => "1;31",
        Some(Grade::Attention) => "33",
        Some(Grade::Good) => "32",
        None => "",
    };
    let footnote = measure.note.as_ref().map(|note| format!(" [{}]", footnotes.number(note))).unwrap_or_default();
    Cell { text: format_optional(measure.value, unit), footnote, colour }
}
