//! The formulas of `metrics.txt`. A row is a run, with its reference run's columns under the suffix `_0`.

use polars::prelude::*;
use poplake_lake::Entry;

use super::{Scaling, SeriesOptions};
use crate::Result;
use crate::compare::frames;
use crate::select::value;

/// An indicator above this votes for weak scaling.
const WEAK_ABOVE: f64 = 0.9;
const WORKLOADS: [&str; 3] = ["workload", "host_workload", "device_workload"];
const METRICS: [&str; 10] = [
    "runtime_ns",
    "useful_total_ns",
    "useful_avg_ns",
    "useful_instructions",
    "useful_cycles",
    "ipc",
    "frequency_ghz",
    "parallel_efficiency",
    "host_parallel_efficiency",
    "device_parallel_efficiency",
];
const QUANTITIES: [&str; 3] = ["instruction_threads", "host_useful_ns", "device_kernel_ns"];

/// One row per run, series by series, in scaling order.
pub fn plan(runs: &[Entry], series_of: &[usize], options: &SeriesOptions) -> Result<LazyFrame> {
    let paired = with_references(inputs(runs, series_of, options)?, options)?;
    let is_weak =
        if options.scaling == Scaling::Auto { col("looks_weak") } else { lit(options.scaling == Scaling::Weak) };
    let if_weak = |resource| when(is_weak.clone()).then(growth(resource)).otherwise(lit(1.0));
    let host_work = |resource| growth("host_workload").fill_null(growth("workload")).fill_null(if_weak(resource));
    let work = |resource| growth("device_workload").fill_null(growth("workload")).fill_null(if_weak(resource));
    let has_gpu_workload = (col("devices").gt(lit(0.0))).and(lit(options.has_workload()));
    let by_domain = (col("host_useful_ns_0") * col("host_work") + col("device_kernel_ns_0") * col("device_work"))
        / (col("host_useful_ns") + col("device_kernel_ns"));
    let instructions = || shrinkage("useful_instructions") * host_work("instruction_threads");
    Ok(paired
        .with_column(looks_weak()?.alias("looks_weak"))
        .with_columns([host_work("host_threads").alias("host_work"), work("devices").alias("device_work")])
        .with_columns([
            when(has_gpu_workload)
                .then(by_domain)
                .otherwise(shrinkage("useful_total_ns") * work("units"))
                .alias("computation_scalability"),
            growth("ipc").alias("ipc_scalability"),
            instructions().alias("instruction_scalability"),
            growth("frequency_ghz").alias("frequency_scalability"),
            (shrinkage("runtime_ns") * work("processes")).alias("speedup"),
            (shrinkage("host_useful_ns") * col("host_work")).alias("host_computation_scalability"),
            (growth("useful_cycles") / growth("host_useful_ns")).alias("host_frequency_scalability"),
            (shrinkage("device_kernel_ns") * col("device_work")).alias("device_computation_scalability"),
        ])
        .with_columns([
            (col("parallel_efficiency") * col("computation_scalability")).alias("global_efficiency"),
            (col("speedup") / growth("processes")).alias("scaling_efficiency"),
            col("ipc_scalability").alias("host_ipc_scalability"),
            col("instruction_scalability").alias("host_instruction_scalability"),
            (col("host_parallel_efficiency") * col("host_computation_scalability")).alias("host_global_efficiency"),
            (col("device_parallel_efficiency") * col("device_computation_scalability"))
                .alias("device_global_efficiency"),
        ])
        .sort(["place"], SortMultipleOptions::default()))
}

fn inputs(runs: &[Entry], series_of: &[usize], options: &SeriesOptions) -> Result<LazyFrame> {
    let fact = |name, of: fn(&poplake_model::Facts) -> u32| {
        frames::reals(name, runs.iter().map(|entry| Some(of(&entry.manifest.facts).into())))
    };
    let is_chosen = |entry: &Entry| usize::from(options.reference.as_ref() == Some(&entry.manifest.run_id));
    let mut columns = vec![
        frames::indices("run", 0..runs.len()),
        frames::indices("series", series_of.iter().copied()),
        frames::indices("is_chosen", runs.iter().map(is_chosen)),
        frames::indices("is_complete", runs.iter().map(|entry| usize::from(!entry.manifest.facts.partial))),
        fact("processes", |facts| facts.processes()),
        fact("ranks", |facts| facts.ranks),
        fact("threads", |facts| facts.threads),
        fact("host_threads", |facts| facts.host_threads),
        fact("devices", |facts| facts.devices),
        fact("units", |facts| if facts.devices > 0 { facts.host_threads + facts.devices } else { facts.processes() }),
    ];
    columns.extend(METRICS.map(|metric| frames::reals(metric, runs.iter().map(|entry| value(entry, metric)))));
    columns.extend(QUANTITIES.map(|name| {
        frames::reals(name, runs.iter().map(|entry| entry.manifest.results.quantities.get(name).copied()))
    }));
    columns.extend(
        WORKLOADS
            .iter()
            .zip(&options.workloads)
            .map(|(name, given)| frames::reals(name, (0..runs.len()).map(|run| given.get(run).copied()))),
    );
    frames::lazy(columns)
}

/// Numbers the runs in scaling order, as `place`, and joins each with the reference run of its series.
fn with_references(runs: LazyFrame, options: &SeriesOptions) -> Result<LazyFrame> {
    let keeps_order = options.keep_order || options.has_workload();
    let by: &[&str] =
        if keeps_order { &["series", "run"] } else { &["series", "processes", "ranks", "threads", "run"] };
    let sorted = runs.sort(by.to_vec(), SortMultipleOptions::default()).with_row_index("place", None).collect()?.lazy();

    // The chosen run; or else the first that has a runtime to compare with, and was not cut off if there is such a one.
    let weight = |is_so: Expr, weight: i32| is_so.cast(DataType::Int32) * lit(weight);
    let preference =
        weight(col("is_chosen"), 4) + weight(col("runtime_ns").is_not_null(), 2) + weight(col("is_complete"), 1);
    let references = sorted.clone().sort_by_exprs(
        [preference],
        SortMultipleOptions::default().with_order_descending(true).with_maintain_order(true),
    );
    let references = references.group_by([col("series")]).agg([all().as_expr().first()]);
    Ok(sorted.join(
        references,
        [col("series")],
        [col("series")],
        JoinArgs::new(JoinType::Inner).with_suffix(Some("_0".into())),
    ))
}

/// Whether two of three indicators vote for weak scaling.
fn looks_weak() -> Result<Expr> {
    // Repeats of the reference's size say nothing about scaling, and would outvote the runs that do.
    // A cut-off run looks faster than it was.
    let votes = |indicator: Expr| -> Result<Expr> {
        let mean =
            when(col("processes").neq(col("processes_0")).and(col("is_complete").cast(DataType::Int32).eq(lit(1))))
                .then(indicator)
                .otherwise(lit(NULL))
                .mean()
                .over([col("series")])?;
        Ok(mean.gt(lit(WEAK_ABOVE)).fill_null(lit(false)).cast(DataType::Int32))
    };
    let per_process = (growth("useful_instructions") / growth("processes")).fill_null(lit(0.0));
    Ok((votes(per_process)? + votes(growth("runtime_ns"))? + votes(growth("useful_avg_ns"))?).gt_eq(lit(2)))
}

fn growth(name: &str) -> Expr {
    col(name) / col(format!("{name}_0"))
}

fn shrinkage(name: &str) -> Expr {
    col(format!("{name}_0")) / col(name)
}
