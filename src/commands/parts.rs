//! `regions` and `windows`: the efficiencies of many parts of a run side by side.

use clap::Args;
use poplake_lake::Entry;
use poplake_query::measure::{Depth, Measured, Scope, Windows, load_detail, measure};
use poplake_results::{Measure, RegionResult, Window};
use serde_json::{Value, json};

use super::study::in_given_order;
use crate::cli::{Part, Select, TableFormat, WindowFlags};
use crate::context::Context;
use crate::failure::Result;
use crate::output::{print, readable_table, say, warn, warn_if_partial};

const FACTORS: [&str; 12] = [
    "parallel_efficiency",
    "load_balance",
    "communication_efficiency",
    "serialization_efficiency",
    "transfer_efficiency",
    "mpi_load_balance",
    "mpi_serialization_efficiency",
    "mpi_transfer_efficiency",
    "inner_parallel_efficiency",
    "offload_efficiency",
    "device_parallel_efficiency",
    "ipc",
];
const TIMES: [&str; 5] = ["runtime_ns", "ideal_runtime_ns", "useful_total_ns", "useful_avg_ns", "useful_max_ns"];

#[derive(Args)]
pub struct Regions {
    #[arg(long, value_enum, default_value_t, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    part: Part,
}

impl Regions {
    pub async fn run(self, context: &Context) -> Result<()> {
        let measured = measured(context, self.select, self.part.into()).await?;
        if measured.iter().all(|(_, measured)| measured.regions.is_empty()) {
            say(
                "these runs mark no user functions, NVTX ranges or named phases; `metrics --region` takes any call or TYPE=VALUE",
            );
        }
        print(region_table(self.format, measured.iter().map(|(entry, measured)| (entry, measured.regions.as_slice())))?)
    }
}

#[derive(Args)]
pub struct OverTime {
    #[arg(long, value_enum, default_value_t, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    windows: WindowFlags,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    part: Part,
}

impl OverTime {
    pub async fn run(self, context: &Context) -> Result<()> {
        let windows =
            Some(self.windows.into()).filter(|windows| *windows != Windows::Default).unwrap_or(Windows::Count(32));
        let measured = measured(context, self.select, Scope { windows, ..self.part.into() }).await?;
        print(window_table(
            self.format,
            measured.iter().map(|(entry, measured)| (entry, measured.detail.windows.as_slice())),
        )?)
    }
}

async fn measured(context: &Context, select: Select, scope: Scope) -> Result<Vec<(Entry, Measured)>> {
    let (engine, catalog) = context.open().await?;
    let (dropped, runs): (Vec<_>, Vec<_>) =
        in_given_order(select, &catalog)?.into_iter().partition(|entry| entry.intervals_dropped && scope.is_whole());
    dropped.iter().chain(&runs).for_each(warn_if_partial);
    let mut results = measure(&engine, &runs, &scope, Depth::Metrics).await?;
    let mut measured = Vec::new();
    for entry in dropped {
        let regions = load_detail(&engine.lake, &entry).await?.regions;
        measured.push((entry, Measured { regions, ..Measured::default() }));
    }
    for entry in runs {
        match results.remove(&entry.manifest.run_id) {
            Some(Ok(result)) => measured.push((entry, result)),
            Some(Err(reason)) => warn(format!("{}: {reason}", entry.manifest.name)),
            None => {}
        }
    }
    Ok(measured)
}

pub fn region_table<'a>(
    format: TableFormat,
    runs: impl Iterator<Item = (&'a Entry, &'a [RegionResult])>,
) -> Result<String> {
    let rows = runs.flat_map(|(entry, regions)| {
        regions.iter().map(move |region| (entry, [json!(region.name), json!(region.lost_ns)], &region.metrics[..]))
    });
    part_table(format, ["region", "lost_ns"], &rows.collect::<Vec<_>>())
}

pub fn window_table<'a>(format: TableFormat, runs: impl Iterator<Item = (&'a Entry, &'a [Window])>) -> Result<String> {
    let rows = runs.flat_map(|(entry, windows)| {
        windows.iter().map(move |window| (entry, [json!(window.start_ns), json!(window.end_ns)], &window.metrics[..]))
    });
    part_table(format, ["start_ns", "end_ns"], &rows.collect::<Vec<_>>())
}

/// For programs every column is there; for people, those that have values.
fn part_table(format: TableFormat, keys: [&str; 2], parts: &[(&Entry, [Value; 2], &[Measure])]) -> Result<String> {
    let value = |measures: &[Measure], metric: &str| {
        measures.iter().find(|measure| measure.metric == metric).and_then(|measure| measure.value)
    };
    let is_for_people = format == TableFormat::Table;
    let times = if is_for_people { &TIMES[..usize::from(keys[0] == "region")] } else { &TIMES[..] };
    let factors =
        FACTORS.iter().filter(|metric| !is_for_people || parts.iter().any(|part| value(part.2, metric).is_some()));
    let metrics: Vec<&str> = times.iter().chain(factors).copied().collect();
    let row = |(entry, keys, measures): &(&Entry, [Value; 2], &[Measure])| {
        let noted = measures.iter().filter(|measure| FACTORS.contains(&measure.metric.as_str()));
        let note = noted.filter_map(|measure| measure.note.as_deref()).next();
        let note = note.map(|note| if is_for_people { note.split(':').next().unwrap_or(note) } else { note });
        let values = metrics.iter().map(|metric| json!(value(measures, metric)));
        let run_id = (!is_for_people).then(|| json!(entry.manifest.run_id));
        [json!(entry.manifest.name)]
            .into_iter()
            .chain(keys.clone())
            .chain(values)
            .chain([json!(note)])
            .chain(run_id)
            .collect()
    };
    let columns: Vec<&str> = ["run"]
        .into_iter()
        .chain(keys)
        .chain(metrics.iter().copied())
        .chain(["note"])
        .chain((!is_for_people).then_some("run_id"))
        .collect();
    readable_table(format, &columns, &parts.iter().map(row).collect::<Vec<_>>())
}
