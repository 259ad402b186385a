//! The formulas of `library/series_metrics.txt`. A row is a run, with its reference run's columns under the suffix `_0`.

use polars::prelude::*;
use poplake_lake::Entry;
use poplake_model::Facts;

use super::options::{Scaling, SeriesOptions};
use crate::Result;
use crate::compare::frames;
use crate::select::{iteration_count, quantity, value};

/// An indicator above this votes for weak scaling.
const WEAK_ABOVE: f64 = 0.9;
const WORKLOADS: [&str; 3] = ["workload", "host_workload", "device_workload"];
/// The metrics and quantities that the formulas read as they are.
const LEVELS: [&str; 7] = [
    "instructions_time_share",
    "ipc",
    "frequency_ghz",
    "parallel_efficiency",
    "host_parallel_efficiency",
    "device_parallel_efficiency",
    "instruction_threads",
];
/// Those that they read per iteration, where a focus has picked iterations.
const AMOUNTS: [&str; 7] = [
    "runtime_ns",
    "useful_total_ns",
    "useful_avg_ns",
    "useful_instructions",
    "useful_cycles",
    "host_useful_ns",
    "device_kernel_ns",
];

/// One row per run, series by series, in scaling order.
pub fn plan(runs: &[Entry], series_of: &[usize], options: &SeriesOptions) -> Result<LazyFrame> {
    let work = Work(options);
    let inputs = inputs(runs, series_of, options)?.with_column(all_instructions().alias("useful_instructions"));
    Ok(with_references(inputs, options)?
        .with_columns([looks_weak()?.alias("looks_weak"), shrinkage("runtime_ns").alias("time_ratio")])
        .with_columns([work.of_hosts("host_threads").alias("host_work"), work.of_all("devices").alias("device_work")])
        .with_columns([
            computation_scalability(&work).alias("computation_scalability"),
            growth("ipc").alias("ipc_scalability"),
            (shrinkage("useful_instructions") * work.of_hosts("instruction_threads")).alias("instruction_scalability"),
            growth("frequency_ghz").alias("frequency_scalability"),
            (col("time_ratio") * work.of_all("processes")).alias("speedup"),
            (shrinkage("host_useful_ns") * col("host_work")).alias("host_computation_scalability"),
            host_frequency_scalability().alias("host_frequency_scalability"),
            (shrinkage("device_kernel_ns") * col("device_work")).alias("device_computation_scalability"),
        ])
        .with_columns([
            (col("speedup") / growth("processes")).alias("scaling_efficiency"),
            col("ipc_scalability").alias("host_ipc_scalability"),
            col("instruction_scalability").alias("host_instruction_scalability"),
            global_efficiency(""),
            global_efficiency("host_"),
            global_efficiency("device_"),
        ])
        .sort(["place"], SortMultipleOptions::default()))
}

/// How much more work a run does than its reference run.
struct Work<'a>(&'a SeriesOptions);

impl Work<'_> {
    fn of_hosts(&self, resource: &str) -> Expr {
        growth("host_workload").fill_null(growth("workload")).fill_null(self.implied_by(resource))
    }

    /// Where devices have a workload of their own, it stands for the run's.
    fn of_all(&self, resource: &str) -> Expr {
        growth("device_workload").fill_null(growth("workload")).fill_null(self.implied_by(resource))
    }

    fn implied_by(&self, resource: &str) -> Expr {
        let is_weak = match self.0.scaling {
            Scaling::Auto => col("looks_weak"),
            given => lit(given == Scaling::Weak),
        };
        when(is_weak).then(growth(resource)).otherwise(lit(1.0))
    }
}

/// Where counter sets rotate and some lack instructions, their time is taken to be like the rest.
fn all_instructions() -> Expr {
    col("useful_instructions") / col("instructions_time_share").fill_null(lit(1.0))
}

/// Imported totals may have cycles and no frequency.
fn host_frequency_scalability() -> Expr {
    growth("frequency_ghz").fill_null(growth("useful_cycles") / growth("host_useful_ns"))
}

fn computation_scalability(work: &Work) -> Expr {
    let has_gpu_workload = col("devices").gt(lit(0.0)).and(lit(work.0.has_workload()));
    let expected_ns = col("host_useful_ns_0") * col("host_work") + col("device_kernel_ns_0") * col("device_work");
    let by_domain = expected_ns / (col("host_useful_ns") + col("device_kernel_ns"));
    when(has_gpu_workload).then(by_domain).otherwise(shrinkage("useful_total_ns") * work.of_all("units"))
}

/// `tree` is the prefix of its metrics' names.
fn global_efficiency(tree: &str) -> Expr {
    let product = col(format!("{tree}parallel_efficiency")) * col(format!("{tree}computation_scalability"));
    product.alias(format!("{tree}global_efficiency"))
}

fn inputs(runs: &[Entry], series_of: &[usize], options: &SeriesOptions) -> Result<LazyFrame> {
    let fact = |name, of: fn(&Facts) -> u32| {
        frames::reals(name, runs.iter().map(|entry| Some(of(&entry.manifest.facts).into())))
    };
    let is_chosen = |entry: &Entry| usize::from(options.reference.as_ref() == Some(&entry.manifest.run_id));
    let mut columns = vec![
        frames::indices("run", 0..runs.len()),
        frames::indices("series", series_of.iter().copied()),
        frames::indices("is_chosen", runs.iter().map(is_chosen)),
        frames::indices("is_complete", runs.iter().map(|entry| usize::from(!entry.manifest.facts.partial))),
        fact("processes", Facts::processes),
        fact("ranks", |facts| facts.ranks),
        fact("threads", |facts| facts.threads),
        fact("host_threads", |facts| facts.host_threads),
        fact("devices", |facts| facts.devices),
        fact("units", |facts| if facts.devices > 0 { facts.host_threads + facts.devices } else { facts.processes() }),
    ];
    columns.extend(LEVELS.map(|name| frames::reals(name, runs.iter().map(|entry| figure(entry, name)))));
    columns.extend(AMOUNTS.map(|name| frames::reals(name, runs.iter().map(|entry| per_iteration(entry, name)))));
    for (name, given) in WORKLOADS.iter().zip(&options.workloads) {
        columns.push(frames::reals(name, (0..runs.len()).map(|run| given.get(run).copied())));
    }
    frames::lazy(columns)
}

fn figure(entry: &Entry, name: &str) -> Option<f64> {
    value(entry, name).or_else(|| quantity(entry, name))
}

fn per_iteration(entry: &Entry, name: &str) -> Option<f64> {
    Some(figure(entry, name)? / iteration_count(entry).unwrap_or(1.0))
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
    let best_first = SortMultipleOptions::default().with_order_descending(true).with_maintain_order(true);
    let references =
        sorted.clone().sort_by_exprs([preference], best_first).group_by([col("series")]).agg([all().as_expr().first()]);
    let with_suffix = JoinArgs::new(JoinType::Inner).with_suffix(Some("_0".into()));
    Ok(sorted.join(references, [col("series")], [col("series")], with_suffix))
}

/// Whether two of three indicators vote for weak scaling.
fn looks_weak() -> Result<Expr> {
    let instructions_per_process = (growth("useful_instructions") / growth("processes")).fill_null(lit(0.0));
    let votes = vote(instructions_per_process)? + vote(growth("runtime_ns"))? + vote(growth("useful_avg_ns"))?;
    Ok(votes.gt_eq(lit(2)))
}

/// 1 if an indicator's mean over the series speaks for weak scaling, else 0.
fn vote(indicator: Expr) -> Result<Expr> {
    // Repeats of the reference's size say nothing about scaling, and would outvote the runs that do.
    let has_other_size = col("processes").neq(col("processes_0"));
    // A cut-off run looks faster than it was.
    let is_complete = col("is_complete").cast(DataType::Int32).eq(lit(1));
    let counted = when(has_other_size.and(is_complete)).then(indicator).otherwise(lit(NULL));
    let mean = counted.mean().over([col("series")])?;
    Ok(mean.gt(lit(WEAK_ABOVE)).fill_null(lit(false)).cast(DataType::Int32))
}

fn growth(name: &str) -> Expr {
    col(name) / col(format!("{name}_0"))
}

fn shrinkage(name: &str) -> Expr {
    col(format!("{name}_0")) / col(name)
}
