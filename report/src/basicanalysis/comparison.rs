//! The parallel efficiencies of runs with different models, side by side. Each run fills a row from its own model.

use super::layout::Layout;
use super::line::{Line, Missing};
use super::names::inner_runtime;
use super::rows::PERCENT;
use super::trace::Shape;
use crate::outline::distinct;

/// A hybrid run has these metrics with `mpi_` before their names.
const MPI: [(&str, &str); 5] = [
    ("MPI Parallel efficiency", "parallel_efficiency"),
    ("MPI Load balance", "load_balance"),
    ("MPI Communication efficiency", "communication_efficiency"),
    ("Serialization efficiency", "serialization_efficiency"),
    ("Transfer efficiency", "transfer_efficiency"),
];

/// Each label follows the runtime's name.
const INNER: [(&str, &str); 3] = [
    ("Parallel efficiency", "inner_parallel_efficiency"),
    ("Load balance", "inner_load_balance"),
    ("Communication efficiency", "inner_communication_efficiency"),
];

const GPU: [(&str, &str); 5] = [
    ("Device Offload efficiency", "offload_efficiency"),
    ("DEVICE Parallel efficiency", "device_parallel_efficiency"),
    ("Device Load balance", "device_load_balance"),
    ("Device Communication efficiency", "device_communication_efficiency"),
    ("Device Orchestration efficiency", "device_orchestration_efficiency"),
];

pub fn lines(layout: &Layout) -> Vec<Line> {
    let has_gpu = layout.shapes().any(|shape| shape.uses_gpu);
    let top = if has_gpu { "Host Parallel efficiency" } else { "Parallel efficiency" };
    let mut lines = vec![line(layout, top, |shape| Some(top_metric(shape)))];
    lines.extend(MPI.map(|(label, metric)| mpi_line(layout, label, metric)));
    for runtime in distinct(layout.shapes().filter_map(inner_cpu_runtime)) {
        lines.extend(INNER.map(|(label, metric)| inner_line(layout, &runtime, label, metric)));
    }
    if has_gpu {
        lines.extend(GPU.map(|(label, metric)| line(layout, label, |shape| shape.uses_gpu.then_some(metric))));
    }
    lines
}

fn top_metric(shape: &Shape) -> &'static str {
    if shape.uses_gpu { "host_parallel_efficiency" } else { "parallel_efficiency" }
}

fn mpi_line(layout: &Layout, label: &str, metric: &str) -> Line {
    let hybrid_metric = format!("mpi_{metric}");
    line(layout, label, |shape| shape.uses("MPI").then_some(if shape.is_hybrid { &hybrid_metric } else { metric }))
}

fn inner_line(layout: &Layout, runtime: &str, label: &str, metric: &str) -> Line {
    let uses_it = |shape: &Shape| inner_cpu_runtime(shape).as_deref() == Some(runtime);
    line(layout, &format!("{runtime} {label}"), |shape| uses_it(shape).then_some(metric))
}

fn inner_cpu_runtime(shape: &Shape) -> Option<String> {
    (shape.is_hybrid && !shape.uses_gpu).then(|| inner_runtime(shape))
}

/// A cell is blank if the run's model has no metric for the row.
fn line<'a>(layout: &Layout, label: &str, metric_of: impl Fn(&Shape) -> Option<&'a str>) -> Line {
    let cell = |(column, shape)| match metric_of(shape).map(|metric| layout.cell(column, metric)) {
        None | Some(Err(Missing::Foreign)) => Err(Missing::Blank),
        Some(cell) => cell.map(|value| value * PERCENT),
    };
    Line { label: label.to_owned(), is_percentage: true, cells: layout.shapes().enumerate().map(cell).collect() }
}
