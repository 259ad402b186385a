//! Which rows BasicAnalysis shows for a study, and their values.

use std::collections::BTreeSet;

use poplake_results::Study;

use super::line::{Cell, Line, Missing};
use super::names;
use super::rows::{self, PERCENT, Row};
use super::trace::{Shape, Trace};
use crate::grade::Thresholds;

/// The choices of the scripts' flags.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Hybrid runs get the hybrid tables, not those of a single runtime.
    pub hybrid_tables: bool,
    /// GPU runs get the Host and Device table in place of the multiplicative ones.
    pub talp_table: bool,
    /// Adds the two rows of an OpenMP simulation.
    pub openmp_replay_rows: bool,
    pub thresholds: Thresholds,
    /// Where the curves' x axis ends, if not at the largest run.
    pub most_processes: Option<u32>,
}

pub struct Layout<'a> {
    pub study: &'a Study,
    /// In the order of the study's runs.
    pub traces: &'a [Trace],
    pub options: Options,
    /// The columns' names, which tell runs of one size apart.
    pub labels: Vec<String>,
    pub is_hybrid: bool,
    pub is_talp: bool,
    /// The runs use different programming models.
    pub is_mixed: bool,
}

/// A table that is printed, written as CSV and drawn.
pub struct Tree {
    pub csv: &'static str,
    pub image: &'static str,
    pub lines: Vec<Line>,
}

impl<'a> Layout<'a> {
    pub fn new(study: &'a Study, traces: &'a [Trace], options: Options) -> Self {
        let shapes: Vec<&Shape> = traces.iter().map(|trace| &trace.shape).collect();
        let is_hybrid = options.hybrid_tables && shapes.iter().any(|shape| shape.is_hybrid);
        let is_talp = options.hybrid_tables && options.talp_table && shapes.iter().any(|shape| shape.uses_gpu);
        // A serial run is the reference of any series.
        let models: BTreeSet<_> =
            shapes.iter().map(|shape| &shape.runtimes).filter(|model| !model.is_empty()).collect();
        let labels = names::labels(&shapes, is_hybrid);
        Self { study, traces, options, labels, is_hybrid, is_talp, is_mixed: models.len() > 1 }
    }

    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.traces.iter().map(|trace| &trace.shape)
    }

    pub fn trees(&self) -> Vec<Tree> {
        let tree = |csv, image, lines| Tree { csv, image, lines };
        if self.is_talp {
            vec![tree("talp_metrics.csv", "efficiency_table_talp_matplot", self.host_and_device())]
        } else if self.is_hybrid {
            vec![
                tree("efficiency_table_global.csv", "efficiency_table_global_matplot", self.application()),
                tree("efficiency_table_hybrid.csv", "efficiency_table_hybrid_matplot", self.by_runtime()),
            ]
        } else {
            vec![tree("efficiency_table.csv", "efficiency_table-matplot", self.application())]
        }
    }

    pub fn application(&self) -> Vec<Line> {
        let all_hybrid = self.is_hybrid && self.shapes().all(|shape| shape.is_hybrid);
        let all_gpu = all_hybrid && self.shapes().all(|shape| shape.uses_gpu);
        let replay = if all_hybrid { &[] } else { rows::REPLAY };
        let scalability = if all_gpu { &[rows::COMPUTATION] } else { rows::SCALABILITY };
        self.lines(&[rows::APPLICATION, replay, scalability].concat())
    }

    fn by_runtime(&self) -> Vec<Line> {
        let mut rows = rows::hybrid();
        if self.options.openmp_replay_rows && self.shapes().any(|shape| shape.uses("OpenMP")) {
            rows.extend(rows::OPENMP_REPLAY);
        }
        self.lines(&rows)
    }

    fn host_and_device(&self) -> Vec<Line> {
        let mut lines = self.lines(rows::HOST);
        lines.retain(|line| line.cells.iter().any(|cell| *cell != Err(Missing::Foreign)));
        lines.extend(self.lines(rows::DEVICE));
        lines
    }

    pub fn lines(&self, rows: &[Row]) -> Vec<Line> {
        let inner_runtime = self.inner_runtime();
        let line = |row: &Row| Line {
            label: row.label.replace(rows::INNER, &inner_runtime),
            is_percentage: row.factor == PERCENT,
            cells: (0..self.traces.len()).map(|column| Ok(self.cell(column, row.metric)? * row.factor)).collect(),
        };
        rows.iter().map(line).collect()
    }

    /// That of the first hybrid run that names one.
    fn inner_runtime(&self) -> String {
        let named = self.shapes().find(|shape| shape.is_hybrid && shape.runtimes.len() > 1);
        named.map_or_else(|| names::UNNAMED_RUNTIME.to_owned(), names::inner_runtime)
    }

    pub fn has(&self, metric: &str) -> bool {
        (0..self.traces.len()).any(|column| self.cell(column, metric).is_ok())
    }

    /// A value in the metric's own unit.
    pub fn cell(&self, column: usize, metric: &str) -> Cell {
        let carried = self.traces[column].details.figures.get(metric).copied();
        let measured = carried.or_else(|| Some(self.study.runs[column].measure(metric)?.value));
        let definition = self.study.definitions.iter().find(|definition| definition.name == metric);
        // A run without I/O has no I/O metrics, yet they belong to its model.
        let depends_on_model = definition.is_some_and(|definition| definition.group != "io");
        match measured {
            Some(Some(value)) => Ok(value),
            None if depends_on_model => Err(Missing::Foreign),
            _ if self.is_mixed && rows::NEED_ONE_MODEL.contains(&metric) => Err(Missing::Foreign),
            _ => Err(Missing::Unavailable),
        }
    }
}
