//! Which heat maps and curves there are, as SVG files under BasicAnalysis's names.

mod curves;
mod heat_map;
mod svg;

use poplake_report::{File, Thresholds};

use super::file;
use super::layout::{Layout, Line};
use super::rows::{self, Row};
use curves::{IDEAL, curves};
use heat_map::heat_map;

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
    let maps = maps.into_iter().map(|(name, lines)| (name, heat_map(&layout.labels, &lines, Some(thresholds))));
    let indicators = layout.has("gpu_active").then(|| {
        let lines = layout.lines(&[&rows::GPU_COUNTERS[..1], &rows::GPU_COUNTERS[4..]].concat());
        ("table_device_hwc_indicators_matplot", heat_map(&layout.labels, &lines, None))
    });
    let plots = if processes.len() > 1 { plots(layout, &processes) } else { Vec::new() };
    let plots = plots.into_iter().map(|(name, axis, lines)| (name, curves(&processes, limit, axis, &lines)));
    maps.chain(indicators).chain(plots).map(|(name, svg)| file(&format!("{name}.svg"), svg)).collect()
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
