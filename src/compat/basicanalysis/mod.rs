//! `modelfactors.py` and its three stages.

mod console;
mod flags;
mod images;
mod io_tables;
mod layout;
mod rows;

use std::path::{Path, PathBuf};

use clap::Args;
use poplake_lake::Entry;
use poplake_query::engine::Engine;
use poplake_query::measure::Depth;
use poplake_query::select::link_replays;
use poplake_report::{File, Thresholds};
use poplake_results::Study;
use poplake_summaries::{RawRun, merged_json, rawdata_csv, rawdata_json, read_raw};

use super::write;
use crate::cli::{Part, SeriesFlags};
use crate::commands::study::study;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::ingest::{Ingester, into_scratch};
use crate::output::publish;
use console::Console;
use flags::{Flags, Order};
use layout::Layout;

const LOG: &str = "basicanalysis.log";
const MIB: f64 = (1 << 20) as f64;
const TRACES: &str = "Paraver traces; arguments that do not end in .prv or .prv.gz are skipped";

#[derive(Args)]
pub struct ModelFactors {
    #[arg(required = true, value_name = "TRACE", help = TRACES)]
    traces: Vec<String>,
    #[command(flatten)]
    flags: Flags,
}

impl ModelFactors {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (flags, mut console) = (&self.flags, Console::new(&self.flags, Some(LOG)));
        let traces = usable_traces(self.traces, flags, &mut console)?;
        let (engine, _scratch) = context.scratch().await?;
        let ingested = Ingester::new(context, engine.clone(), flags.ingest()).await?.ingest(&traces).await?;
        console.copy_failures(&ingested.failures);
        let mut runs = ingested.entries();
        if runs.is_empty() {
            return console.finish("").and(ingested.status());
        }
        if runs.len() < ingested.runs.len() {
            console.note("traces with the same content share one column");
        }
        link_replays(&mut runs);
        let catalog = runs.clone();
        for simulation in runs.extract_if(.., |entry| entry.manifest.replay_of.is_some()) {
            console
                .note(format!("{} is a simulation of another trace, and gets no column", simulation.manifest.source));
        }
        let study = study(&engine, &catalog, runs.clone(), flags.series(), flags.part(), Depth::Detail).await?;
        let raw = raw_runs(&study, &runs)?;
        let mut files = io_tables::files(&engine, &study, runs).await?;
        files.push(file("rawdata.csv", rawdata_csv(&raw)));
        let written = write_results(&study, &raw, files, flags, console).await;
        ingested.status().and(written)
    }
}

#[derive(Args)]
pub struct AnalyzeTrace {
    #[arg(required = true, value_name = "TRACE", help = TRACES)]
    traces: Vec<String>,
    /// Where to write each trace's NAME.rawdata.json
    #[arg(long, default_value = ".", value_name = "DIR")]
    output_dir: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

impl AnalyzeTrace {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (flags, mut console) = (&self.flags, Console::new(&self.flags, None));
        let traces = usable_traces(self.traces, flags, &mut console)?;
        let targets: Vec<_> = traces.iter().map(|trace| self.output_dir.join(rawdata_name(trace))).collect();
        if let Some((_, target)) = targets.iter().enumerate().find(|(index, target)| targets[..*index].contains(target))
        {
            return Err(Failure::usage(format!(
                "two traces would both be written to {}; give each its own --output-dir",
                target.display()
            )));
        }
        let (engine, _scratch) = context.scratch().await?;
        let ingester = Ingester::new(context, engine.clone(), flags.ingest()).await?;
        let (mut status, mut results) = (Ok(()), String::new());
        for (trace, target) in traces.into_iter().zip(targets) {
            let ingested = ingester.clone().ingest(std::slice::from_ref(&trace)).await?;
            console.copy_failures(&ingested.failures);
            status = status.and(ingested.status());
            if let Some(raw) = raw_run(&engine, ingested.entries(), flags.part(), &mut console).await? {
                write(&target, &rawdata_json(&RawRun { trace, ..raw }))?;
                results += &format!("wrote {}\n", target.display());
            }
        }
        status.and(console.finish(&results))
    }
}

fn rawdata_name(trace: &str) -> String {
    format!("{}.rawdata.json", poplake_model::input::stem(Path::new(trace), ".prv").unwrap_or_default())
}

async fn raw_run(engine: &Engine, runs: Vec<Entry>, part: Part, console: &mut Console) -> Result<Option<RawRun>> {
    if runs.is_empty() {
        return Ok(None);
    }
    let study = study(engine, &[], runs.clone(), SeriesFlags::default(), part, Depth::Metrics).await?;
    console.copy_warnings(&study);
    Ok(raw_runs(&study, &runs)?.pop())
}

#[derive(Args)]
#[command(infer_long_args = true, args_override_self = true)]
pub struct Merge {
    /// What analyze-trace or analyze_trace.py wrote
    #[arg(required = true, value_name = "JSON")]
    inputs: Vec<PathBuf>,
    /// The file to write
    #[arg(long, default_value = "merged_rawdata.json", value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    order: Order,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let mut runs = self.inputs.iter().map(|path| read_raw(path)).collect::<Result<Vec<_>, _>>()?.concat();
        if !self.order.is_kept() {
            runs.sort_by_key(|RawRun { facts, .. }| (facts.processes(), facts.ranks, facts.threads));
        }
        write(&self.output, &merged_json(&runs))?;
        crate::output::print(format!("wrote {}", self.output.display()))
    }
}

#[derive(Args)]
pub struct ComputeMetrics {
    /// What merge-trace-results or merge_trace_results.py wrote; its order is kept
    #[arg(long, value_name = "FILE")]
    merged_input: String,
    #[command(flatten)]
    flags: Flags,
}

impl ComputeMetrics {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (flags, mut console) = (&self.flags, Console::new(&self.flags, Some(LOG)));
        let about_traces = [
            (flags.skip_simulation, "-skip-simul"),
            (flags.max_trace_size.is_some(), "-ms"),
            (flags.nsys2prv_events.is_some(), "--nsys2prv-events"),
            (flags.nsys2prv_whole_trace, "--nsys2prv-whole-trace"),
        ];
        for (_, flag) in about_traces.into_iter().filter(|(is_given, _)| *is_given) {
            console.has_no_effect(flag, "this stage reads no traces");
        }
        let listed = read_raw(Path::new(&self.merged_input))?;
        let (engine, runs, _scratch) = into_scratch(context, &[self.merged_input], Default::default()).await?;
        let series = SeriesFlags { no_sort: true, ..flags.series() };
        let study = study(&engine, &[], runs.clone(), series, Part::default(), Depth::Detail).await?;
        let raw = if listed.len() == runs.len() {
            listed
        } else {
            console.note("traces with the same values share one column");
            raw_runs(&study, &runs)?
        };
        write_results(&study, &raw, Vec::new(), flags, console).await
    }
}

/// The arguments that BasicAnalysis would read, so that `modelfactors *` works.
fn usable_traces(arguments: Vec<String>, flags: &Flags, console: &mut Console) -> Result<Vec<String>> {
    let mut traces = Vec::new();
    for argument in arguments {
        let mib = std::fs::metadata(&argument).map_or(0.0, |metadata| metadata.len() as f64 / MIB);
        if !poplake_paraver::has_trace_name(Path::new(&argument)) {
            console.note(format!("{argument} is skipped: its name does not end in .prv or .prv.gz"));
        } else if let Some(limit) = flags.max_trace_size.filter(|limit| mib >= *limit) {
            console.note(format!("{argument} is skipped: it is not below the {limit} MiB of -ms"));
        } else {
            traces.push(argument);
        }
    }
    if traces.is_empty() { Err(Failure::usage("no trace is left to analyse")) } else { Ok(traces) }
}

/// The study's runs as BasicAnalysis's raw data, in its order.
fn raw_runs(study: &Study, entries: &[Entry]) -> Result<Vec<RawRun>> {
    let with_facts = study.runs.iter().filter_map(|result| {
        Some((result, &entries.iter().find(|entry| entry.manifest.run_id == result.run.run_id)?.manifest.facts))
    });
    with_facts
        .map(|(result, facts)| {
            let totals = serde_json::from_value(serde_json::to_value(&result.quantities)?)?;
            Ok(RawRun { trace: result.run.source.clone(), facts: facts.clone(), totals })
        })
        .collect()
}

/// Adds the metric tables, images and report to `files`, and writes all into the current folder.
async fn write_results(
    study: &Study,
    raw: &[RawRun],
    mut files: Vec<File>,
    flags: &Flags,
    mut console: Console,
) -> Result<()> {
    let (critical, attention) = flags.thresholds;
    let (thresholds, layout) = (Thresholds { critical, attention }, Layout::new(study, raw, flags));
    files.extend(layout.files());
    files.extend(images::files(&layout, thresholds, flags.limit.map(u32::from)));
    files.push(file("basicanalysis_interactive_report.html", poplake_report::html(study, thresholds)));
    publish(".", files).await?;
    console.copy_warnings(study);
    console.finish(&layout.overview())
}

fn file(name: &str, text: String) -> File {
    File { name: name.to_owned(), bytes: text.into_bytes() }
}
