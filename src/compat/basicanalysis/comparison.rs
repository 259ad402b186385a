//! The parallel efficiencies of runs with different models, side by side. Each run fills a row from its own model.

use poplake_model::Facts;

use super::layout::{FOREIGN, Layout, Line};
use super::names::inner_runtime;
use super::rows::PERCENT;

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
    let has_gpu = layout.facts().any(Facts::uses_gpu);
    let top = if has_gpu { "Host Parallel efficiency" } else { "Parallel efficiency" };
    let mut lines = vec![line(layout, top, |facts| {
        Some(if facts.uses_gpu() { "host_parallel_efficiency" } else { "parallel_efficiency" })
    })];
    for (label, metric) in MPI {
        let hybrid = format!("mpi_{metric}");
        lines.push(line(layout, label, |facts| {
            facts.uses("MPI").then_some(if facts.is_hybrid() { &hybrid } else { metric })
        }));
    }
    let on_cpus = |facts: &Facts| (facts.is_hybrid() && !facts.uses_gpu()).then(|| inner_runtime(facts));
    let mut seen = Vec::new();
    for runtime in layout.facts().filter_map(on_cpus) {
        if !seen.contains(&runtime) {
            let uses_it = |facts: &Facts| on_cpus(facts).as_ref() == Some(&runtime);
            lines.extend(INNER.map(|(label, metric)| {
                line(layout, &format!("{runtime} {label}"), |facts| uses_it(facts).then_some(metric))
            }));
            seen.push(runtime);
        }
    }
    if has_gpu {
        lines.extend(GPU.map(|(label, metric)| line(layout, label, |facts| facts.uses_gpu().then_some(metric))));
    }
    lines
}

/// A cell is empty if the run's model has no metric for the row.
fn line<'a>(layout: &Layout, label: &str, metric_of: impl Fn(&Facts) -> Option<&'a str>) -> Line {
    let cell = |(column, facts)| match metric_of(facts).map(|metric| layout.cell(column, metric)) {
        None | Some(Err(FOREIGN)) => Err(""),
        Some(cell) => cell.map(|value| value * PERCENT),
    };
    Line { label: label.to_owned(), is_percentage: true, cells: layout.facts().enumerate().map(cell).collect() }
}
