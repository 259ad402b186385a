//! Which rows BasicAnalysis shows for a study, and their values.

use std::collections::BTreeSet;

use poplake_model::Facts;
use poplake_results::Study;

use super::flags::{Flags, Metrics, PopModel};
use super::names;
use super::rows::{self, PERCENT, Row};
use super::trace::Trace;

pub const UNAVAILABLE: &str = "Non-Avail";
/// The metric does not belong to the run's model.
pub const FOREIGN: &str = "N/A";

pub struct Layout<'a> {
    pub study: &'a Study,
    /// In the order of the study's runs.
    pub traces: &'a [Trace],
    /// The columns' names, which tell runs of one size apart.
    pub labels: Vec<String>,
    pub is_hybrid: bool,
    /// The Host and Device table takes the place of the multiplicative ones.
    pub is_talp: bool,
    /// The runs use different programming models.
    pub is_mixed: bool,
    shows_openmp_replay: bool,
}

/// The error is the text that stands for a missing value.
pub type Cell = Result<f64, &'static str>;

/// A row with its values, in the label's unit.
#[derive(Clone)]
pub struct Line {
    pub label: String,
    pub is_percentage: bool,
    pub cells: Vec<Cell>,
}

/// A table that is printed, written as CSV and drawn.
pub struct Tree {
    pub csv: &'static str,
    pub image: &'static str,
    pub lines: Vec<Line>,
}

impl<'a> Layout<'a> {
    pub fn new(study: &'a Study, traces: &'a [Trace], flags: &Flags) -> Self {
        let facts = || traces.iter().map(|trace| &trace.raw.facts);
        let any = |is: fn(&Facts) -> bool| flags.metrics == Metrics::Hybrid && facts().any(is);
        let is_hybrid = any(Facts::is_hybrid);
        // A serial run is the reference of any series.
        let models: BTreeSet<_> = facts().map(|facts| &facts.runtimes).filter(|model| !model.is_empty()).collect();
        Self {
            study,
            traces,
            labels: names::labels(facts(), is_hybrid),
            is_hybrid,
            is_talp: flags.pop_model == PopModel::Talp && any(Facts::uses_gpu),
            is_mixed: models.len() > 1,
            shows_openmp_replay: flags.idle.hyb_mpiomp && any(|facts| facts.uses("OpenMP")),
        }
    }

    pub fn trees(&self) -> Vec<Tree> {
        let tree = |csv, image, lines| Tree { csv, image, lines };
        if self.is_talp {
            let mut lines = self.lines(rows::HOST);
            lines.retain(|line| line.cells.iter().any(|cell| *cell != Err(FOREIGN)));
            lines.extend(self.lines(rows::DEVICE));
            vec![tree("talp_metrics.csv", "efficiency_table_talp_matplot", lines)]
        } else if self.is_hybrid {
            let replay = if self.shows_openmp_replay { rows::OPENMP_REPLAY } else { &[] };
            let hybrid = self.lines(&[rows::HYBRID, replay].concat());
            vec![
                tree("efficiency_table_global.csv", "efficiency_table_global_matplot", self.application()),
                tree("efficiency_table_hybrid.csv", "efficiency_table_hybrid_matplot", hybrid),
            ]
        } else {
            vec![tree("efficiency_table.csv", "efficiency_table-matplot", self.application())]
        }
    }

    pub fn lines(&self, rows: &[Row]) -> Vec<Line> {
        let named = self.facts().find(|facts| facts.is_hybrid() && facts.runtimes.len() > 1);
        let inner = named.map_or_else(|| names::UNNAMED_RUNTIME.to_owned(), names::inner_runtime);
        let line = |&(label, metric, factor): &Row| Line {
            label: label.replace(rows::INNER, &inner),
            is_percentage: factor == PERCENT,
            cells: (0..self.traces.len()).map(|column| Ok(self.cell(column, metric)? * factor)).collect(),
        };
        rows.iter().map(line).collect()
    }

    /// A value in the metric's own unit.
    pub fn cell(&self, column: usize, metric: &str) -> Cell {
        let carried = self.traces[column].details.figures.get(metric).copied();
        let measured = carried.or_else(|| Some(self.study.runs[column].measure(metric)?.value));
        // A run without I/O has no I/O metrics, yet they belong to its model.
        let has_model = || self.study.definitions.iter().any(|known| known.name == metric && known.group != "io");
        let needs_reference = ["_scalability", "global_efficiency", "scaling_efficiency"];
        match measured {
            Some(Some(value)) => Ok(value),
            None if has_model() => Err(FOREIGN),
            _ if self.is_mixed && needs_reference.iter().any(|ending| metric.ends_with(ending)) => Err(FOREIGN),
            _ => Err(UNAVAILABLE),
        }
    }

    pub fn has(&self, metric: &str) -> bool {
        (0..self.traces.len()).any(|column| self.cell(column, metric).is_ok())
    }

    pub fn facts(&self) -> impl Iterator<Item = &Facts> {
        self.traces.iter().map(|trace| &trace.raw.facts)
    }

    pub fn application(&self) -> Vec<Line> {
        let all_hybrid = self.is_hybrid && self.facts().all(Facts::is_hybrid);
        let replay = if all_hybrid { &[] } else { rows::REPLAY };
        let all_gpu = all_hybrid && self.facts().all(Facts::uses_gpu);
        let scalability = if all_gpu { &rows::SCALABILITY[..1] } else { rows::SCALABILITY };
        self.lines(&[rows::APPLICATION, replay, scalability].concat())
    }
}
