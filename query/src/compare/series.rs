//! Scaling series: order, reference run, strong or weak scaling, scalabilities and speedup.

use std::collections::{BTreeSet, HashMap};

use polars::prelude::*;
use poplake_lake::Entry;
use poplake_model::Interner;
use poplake_results::{Definition, Measure, Point, Series};
use serde_json::{Value, json};

use super::{frames, projection};
use crate::select::{configuration, value};
use crate::{Error, Result};

/// An indicator above this votes for weak scaling.
const WEAK_ABOVE: f64 = 0.9;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scaling {
    #[default]
    Auto,
    Strong,
    Weak,
}

#[derive(Clone, Debug, Default)]
pub struct SeriesOptions {
    pub scaling: Scaling,
    /// The id of the run that the others of its series are compared with; by default, the first.
    pub reference: Option<String>,
    /// Keep the runs in the order given. A workload implies it.
    pub keep_order: bool,
    /// Work per run, in the order given: for the whole run, for its hosts and for its devices.
    pub workloads: [Vec<f64>; 3],
}

pub struct Compared {
    /// Indices of the runs, series by series, in scaling order.
    pub order: Vec<usize>,
    pub series: Vec<Series>,
    /// By index of the run.
    pub measures: Vec<Vec<Measure>>,
}

pub fn definitions() -> Vec<Definition> {
    let lines: Vec<_> = include_str!("series.txt").lines().collect();
    crate::library::document(&lines).expect("the series metrics are well formed").metrics
}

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

pub fn compare(runs: &[Entry], options: &SeriesOptions) -> Result<Compared> {
    if let Some(given) = options.workloads.iter().find(|given| !given.is_empty() && given.len() != runs.len()) {
        return Err(Error::Usage(format!("a workload has {} values, but there are {} runs", given.len(), runs.len())));
    }
    let mut apps = Interner::default();
    runs.iter().map(|entry| entry.label("app")).collect::<BTreeSet<_>>().iter().for_each(|app| _ = apps.intern(app));
    let series_of: Vec<usize> = runs.iter().map(|entry| apps.intern(&entry.label("app")) as usize).collect();
    let frame = plan(runs, &series_of, options)?.collect()?;
    let order = frames::read_indices(&frame, "run")?;
    let (references, votes_weak) = (frames::read_indices(&frame, "run_0")?, frames::read(&frame, "looks_weak")?);
    let names: Vec<String> = definitions().into_iter().map(|definition| definition.name).collect();
    let columns: HashMap<&str, _> =
        names.iter().map(|name| Ok((name.as_str(), frames::read(&frame, name)?))).collect::<Result<_>>()?;

    let mut compared = Compared { order: order.clone(), series: Vec::new(), measures: vec![Vec::new(); runs.len()] };
    let mut row = 0;
    for members in order.chunk_by(|a, b| series_of[*a] == series_of[*b]) {
        let reference = &runs[references[row]];
        let models: BTreeSet<_> =
            members.iter().map(|run| runs[*run].manifest.facts.model()).filter(|model| model != "Serial").collect();
        let has_workload = options.workloads.iter().any(|given| !given.is_empty());
        let obstacle = match members.len() {
            1 => Some("one run only: scaling needs a series".to_owned()),
            _ if models.len() > 1 && options.scaling == Scaling::Auto && !has_workload => Some(format!(
                "the runs use different models ({}); --scaling compares them anyway",
                Vec::from_iter(models).join(", ")
            )),
            _ => None,
        };
        let detected = if votes_weak[row] == Some(1.0) { "weak" } else { "strong" };
        let used = match options.scaling {
            _ if has_workload => "workload",
            Scaling::Auto => detected,
            Scaling::Strong => "strong",
            Scaling::Weak => "weak",
        };
        let disagreement = (!has_workload && used != detected)
            .then(|| format!("{used} scaling is used, but the runs look like {detected} scaling"));
        for &run in members {
            let measure = |name: &String| {
                describe(name, columns[name.as_str()][row], &runs[run], reference, obstacle.as_deref(), members.len())
            };
            compared.measures[run] = names.iter().filter_map(measure).collect();
            row += 1;
        }
        compared.series.push(Series {
            app: reference.label("app").map(str::to_owned),
            run_ids: members.iter().map(|run| runs[*run].manifest.run_id.clone()).collect(),
            reference: reference.manifest.run_id.clone(),
            scaling: obstacle.is_none().then(|| used.to_owned()),
            detected: obstacle.is_none().then(|| detected.to_owned()),
            note: if obstacle.is_some() { obstacle.filter(|_| members.len() > 1) } else { disagreement },
            ..Series::default()
        });
    }
    Ok(compared)
}

fn plan(runs: &[Entry], series_of: &[usize], options: &SeriesOptions) -> Result<LazyFrame> {
    let fact = |name, of: fn(&poplake_model::Facts) -> u32| {
        frames::reals(name, runs.iter().map(|entry| Some(of(&entry.manifest.facts).into())))
    };
    let is_chosen = |entry: &Entry| usize::from(options.reference.as_ref() == Some(&entry.manifest.run_id));
    let mut columns = vec![
        frames::indices("run", 0..runs.len()),
        frames::indices("series", series_of.iter().copied()),
        frames::indices("is_chosen", runs.iter().map(is_chosen)),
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
    let keeps_order = options.keep_order || options.workloads.iter().any(|given| !given.is_empty());
    let by: &[&str] =
        if keeps_order { &["series", "run"] } else { &["series", "processes", "ranks", "threads", "run"] };
    let sorted = frames::lazy(columns)?
        .sort(by.to_vec(), SortMultipleOptions::default())
        .with_row_index("place", None)
        .collect()?
        .lazy();

    // The chosen run, or else the first that has a runtime to compare with.
    let preference =
        col("is_chosen").cast(DataType::Int32) * lit(2) + col("runtime_ns").is_not_null().cast(DataType::Int32);
    let references = sorted.clone().sort_by_exprs(
        [preference],
        SortMultipleOptions::default().with_order_descending(true).with_maintain_order(true),
    );
    let references = references.group_by([col("series")]).agg([all().as_expr().first()]);
    let paired = sorted.join(
        references,
        [col("series")],
        [col("series")],
        JoinArgs::new(JoinType::Inner).with_suffix(Some("_0".into())),
    );
    let (growth, shrinkage) =
        (|name: &str| col(name) / col(format!("{name}_0")), |name: &str| col(format!("{name}_0")) / col(name));

    // Repeats of the reference's size say nothing about scaling, and would outvote the runs that do.
    let votes = |indicator: Expr| -> Result<Expr> {
        let mean = when(col("processes").neq(col("processes_0")))
            .then(indicator)
            .otherwise(lit(NULL))
            .mean()
            .over([col("series")])?;
        Ok(mean.gt(lit(WEAK_ABOVE)).fill_null(lit(false)).cast(DataType::Int32))
    };
    let per_process = (growth("useful_instructions") / growth("processes")).fill_null(lit(0.0));
    let looks_weak =
        (votes(per_process)? + votes(growth("runtime_ns"))? + votes(growth("useful_avg_ns"))?).gt_eq(lit(2));
    let is_weak =
        if options.scaling == Scaling::Auto { col("looks_weak") } else { lit(options.scaling == Scaling::Weak) };
    let if_weak = |resource| when(is_weak.clone()).then(growth(resource)).otherwise(lit(1.0));
    let host_work = |resource| growth("host_workload").fill_null(growth("workload")).fill_null(if_weak(resource));
    let work = |resource| growth("device_workload").fill_null(growth("workload")).fill_null(if_weak(resource));
    let has_gpu_workload =
        (col("devices").gt(lit(0.0))).and(lit(options.workloads.iter().any(|given| !given.is_empty())));
    let by_domain = (col("host_useful_ns_0") * col("host_work") + col("device_kernel_ns_0") * col("device_work"))
        / (col("host_useful_ns") + col("device_kernel_ns"));
    let instructions = || shrinkage("useful_instructions") * host_work("instruction_threads");
    Ok(paired
        .with_column(looks_weak.alias("looks_weak"))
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

/// Whether a computed metric applies to the run, and why it may be missing.
fn describe(
    metric: &str,
    computed: Option<f64>,
    run: &Entry,
    reference: &Entry,
    obstacle: Option<&str>,
    members: usize,
) -> Option<Measure> {
    let facts = &run.manifest.facts;
    let is_of_domain = metric.starts_with("host_") || metric.starts_with("device_");
    let is_of_counters = ["ipc", "instruction", "frequency"].iter().any(|counter| metric.contains(counter));
    if is_of_domain && !facts.uses_gpu() || !is_of_domain && is_of_counters && facts.devices > 0 && facts.uses("MPI") {
        return None;
    }
    let parallel = metric.strip_suffix("global_efficiency").map(|domain| format!("{domain}parallel_efficiency"));
    let own_reason =
        parallel.as_ref().and_then(|parallel| run.manifest.results.notes.get(parallel)).map(String::as_str);
    let (value, reason) = match (obstacle, &parallel) {
        (Some(_), Some(parallel)) if members == 1 => (value(run, parallel), own_reason.unwrap_or_default()),
        (Some(_), _) if members > 1 && metric == "speedup" => (
            value(reference, "runtime_ns")
                .zip(value(run, "runtime_ns"))
                .map(|(before, now)| before / now)
                .filter(|ratio| ratio.is_finite()),
            "it has no runtime",
        ),
        (Some(obstacle), _) => (None, obstacle),
        (None, _) if is_of_counters && (facts.burst_mode || reference.manifest.facts.burst_mode) => {
            (None, "in burst mode the counters cover only the long bursts")
        }
        (None, _) if is_of_counters => (computed, "this run or the reference run lacks the hardware counters"),
        (None, _) => (computed, own_reason.unwrap_or("this run or the reference run lacks the times that it needs")),
    };
    Some(Measure { metric: metric.to_owned(), value, note: value.is_none().then(|| reason.to_owned()) })
}

/// Adds the medians and spreads that the plots show, and the projection.
pub fn add_plots(series: &mut Series, runs: &[(&Entry, &[Measure])]) -> Result<()> {
    let mut configurations = Interner::default();
    let mut metrics = Interner::default();
    let reference = runs
        .iter()
        .find(|(entry, _)| entry.manifest.run_id == series.reference)
        .map_or(1, |(entry, _)| entry.manifest.facts.processes());
    let mut values = Vec::new();
    for (entry, measures) in runs {
        let processes = entry.manifest.facts.processes();
        let ideal =
            series.scaling.is_some().then(|| ("ideal_speedup", f64::from(processes) / f64::from(reference.max(1))));
        let place = configurations.intern(&(configuration(entry), processes)) as usize;
        let measured = measures.iter().filter_map(|measure| Some((measure.metric.as_str(), measure.value?)));
        values.extend(measured.chain(ideal).map(|(metric, value)| (place, metrics.intern(&metric) as usize, value)));
    }
    let width = metrics.values().len();
    let point = |spread: frames::Spread| {
        let (configuration, processes) = configurations[(spread.group / width) as u32].clone();
        let metric = metrics[(spread.group % width) as u32].to_owned();
        Point {
            configuration,
            processes,
            metric,
            repeats: spread.count as u32,
            median: spread.median,
            min: spread.min,
            max: spread.max,
        }
    };
    series.points = frames::spreads(values.into_iter().map(|(place, metric, value)| (place * width + metric, value)))?
        .into_iter()
        .map(point)
        .collect();
    if series.scaling.is_some() {
        series.projection = projection::project(&series.points)?;
    }
    Ok(())
}

/// The rows of the `series_metrics` table.
pub fn table_rows(runs: &[Entry]) -> Result<Vec<Value>> {
    let runs: Vec<Entry> = runs.iter().filter(|entry| entry.manifest.replay_of.is_none()).cloned().collect();
    let compared = compare(&runs, &SeriesOptions::default())?;
    let series = compared.series.iter().flat_map(|series| series.run_ids.iter().map(move |run_id| (run_id, series)));
    let rows = compared.order.iter().zip(series).flat_map(|(run, (run_id, series))| {
        compared.measures[*run].iter().map(move |Measure { metric, value, note }| {
            json!({"run_id": run_id, "metric": metric, "value": value, "note": note, "reference": series.reference, "scaling": series.scaling})
        })
    });
    Ok(rows.collect())
}
