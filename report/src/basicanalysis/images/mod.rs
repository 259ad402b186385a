//! Which heat maps and curves there are, as SVG files under BasicAnalysis's names.

mod curves;
mod heat_map;
mod svg;

use super::layout::Layout;
use super::line::Line;
use super::rows::{self, Row};
use crate::file::File;
use curves::{IDEAL, curves};
use heat_map::heat_map;

pub fn files(layout: &Layout) -> Vec<File> {
    let mut files = heat_maps(layout);
    if layout.traces.len() > 1 {
        let plots = Plots { layout, processes: layout.study.runs.iter().map(|run| run.run.processes.into()).collect() };
        files.extend(if layout.is_hybrid { plots.of_hybrid_runs() } else { plots.of_flat_runs() });
    }
    files
}

fn heat_maps(layout: &Layout) -> Vec<File> {
    let thresholds = Some(layout.options.thresholds);
    let coloured = |name, lines: &[Line]| image(name, heat_map(&layout.labels, lines, thresholds));
    let mut files: Vec<File> = layout.trees().iter().map(|tree| coloured(tree.image, &tree.lines)).collect();
    if layout.is_talp {
        files.push(coloured("efficiency_table_talp_host_matplot", &layout.lines(rows::HOST)));
        files.push(coloured("efficiency_table_talp_device_matplot", &layout.lines(rows::DEVICE)));
    }
    if layout.has("sm_utilization") {
        files.push(coloured("efficiency_table_device_hwc_matplot", &layout.lines(rows::GPU_EFFICIENCIES)));
    }
    if layout.has("gpu_active") {
        let lines = layout.lines(&[&[rows::GPU_ACTIVE], rows::GPU_INDICATORS].concat());
        files.push(image("table_device_hwc_indicators_matplot", heat_map(&layout.labels, &lines, None)));
    }
    files
}

struct Plots<'a> {
    layout: &'a Layout<'a>,
    /// Of each run. The first is the reference.
    processes: Vec<f64>,
}

impl Plots<'_> {
    fn of_flat_runs(&self) -> Vec<File> {
        vec![
            self.speedup("speedup-matplot"),
            self.efficiency("efficiency-matplot"),
            self.factors("modelfactors-matplot", &[rows::APPLICATION, &[rows::COMPUTATION]]),
            self.factors("modelfactors-comm-matplot", &[&[rows::COMMUNICATION], rows::REPLAY]),
            self.factors("modelfactors-scale-matplot", &[rows::SCALABILITY]),
        ]
    }

    fn of_hybrid_runs(&self) -> Vec<File> {
        let levels = [rows::HYBRID_PARALLEL, rows::MPI_PARALLEL];
        vec![
            self.speedup("speedup_matplot"),
            self.efficiency("efficiency_matplot"),
            self.factors("modelfactors_global_matplot", &[rows::APPLICATION, &[rows::COMPUTATION]]),
            self.factors("modelfactors_scale_matplot", &[rows::SCALABILITY]),
            self.factors("modelfactors_hybrid_matplot", &[&levels, rows::HYBRID_INNER]),
            self.factors("modelfactors_mpi_matplot", &[rows::HYBRID_MPI]),
        ]
    }

    /// The ideal is the diagonal through the reference run.
    fn speedup(&self, name: &str) -> File {
        self.against_ideal(name, rows::SPEEDUP, |processes| processes / self.processes[0])
    }

    fn efficiency(&self, name: &str) -> File {
        self.against_ideal(name, rows::EFFICIENCY, |_| 1.0)
    }

    fn against_ideal(&self, name: &str, row: Row, ideal: impl Fn(f64) -> f64) -> File {
        let mut lines = self.layout.lines(&[row]);
        let cells = self.processes.iter().map(|&processes| Ok(ideal(processes))).collect();
        lines.push(Line { label: IDEAL.to_owned(), is_percentage: false, cells });
        self.plot(name, row.label, &lines)
    }

    fn factors(&self, name: &str, rows: &[&[Row]]) -> File {
        self.plot(name, "Efficiency (%)", &self.layout.lines(&rows.concat()))
    }

    fn plot(&self, name: &str, y_title: &str, lines: &[Line]) -> File {
        image(name, curves(&self.processes, self.layout.options.most_processes, y_title, lines))
    }
}

fn image(name: &str, svg: String) -> File {
    File::new(format!("{name}.svg"), svg)
}
