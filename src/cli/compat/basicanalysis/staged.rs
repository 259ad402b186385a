//! The three scripts that pass their results on as JSON.

use std::path::{Path, PathBuf};

use clap::Args;
use poplake_lake::Entry;
use poplake_query::engine::Engine;
use poplake_query::measure::Depth;
use poplake_summaries::RawRun;

use super::console::Console;
use super::flags::{Flags, Order};
use super::trace::Trace;
use super::{LOG, TRACES, usable_traces, write_results};
use crate::cli::{Part, SeriesFlags};
use crate::commands::study::study;
use crate::compat::write;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::ingest::{Ingester, into_scratch};
use crate::output::print;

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
            if let Some(mut analysed) = analyse(&engine, ingested.entries(), flags.part(), &mut console).await? {
                analysed.raw.trace = trace;
                write(&target, &analysed.to_json()?)?;
                results += &format!("wrote {}\n", target.display());
            }
        }
        status.and(console.finish(&results))
    }
}

fn rawdata_name(trace: &str) -> String {
    format!("{}.rawdata.json", poplake_model::input::stem(Path::new(trace), ".prv").unwrap_or_default())
}

async fn analyse(engine: &Engine, runs: Vec<Entry>, part: Part, console: &mut Console) -> Result<Option<Trace>> {
    if runs.is_empty() {
        return Ok(None);
    }
    let study = study(engine, &[], runs.clone(), SeriesFlags::default(), part, Depth::Metrics).await?;
    console.copy_warnings(&study);
    Ok(Trace::all_of(engine, &study, runs).await?.pop())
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
        let mut traces = self.inputs.iter().map(|path| Trace::read(path)).collect::<Result<Vec<_>>>()?.concat();
        if !self.order.is_kept() {
            traces
                .sort_by_key(|Trace { raw: RawRun { facts, .. }, .. }| (facts.processes(), facts.ranks, facts.threads));
        }
        write(&self.output, &Trace::to_merged_json(&traces)?)?;
        print(format!("wrote {}", self.output.display()))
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
        let mut listed = Trace::read(Path::new(&self.merged_input))?;
        let (engine, runs, _scratch) = into_scratch(context, &[self.merged_input], Default::default()).await?;
        let series = SeriesFlags { no_sort: true, ..flags.series() };
        let study = study(&engine, &[], runs.clone(), series, Part::default(), Depth::Detail).await?;
        if runs.len() < listed.len() {
            console.note("traces with the same values share one column");
            listed = distinct(listed);
        }
        let traces = if listed.len() == runs.len() { listed } else { Trace::all_of(&engine, &study, runs).await? };
        write_results(&study, &traces, Vec::new(), flags, console).await
    }
}

/// The first of each set of traces with the same values.
fn distinct(traces: Vec<Trace>) -> Vec<Trace> {
    let mut kept: Vec<Trace> = Vec::new();
    for trace in traces {
        if !kept.iter().any(|other| other.raw.facts == trace.raw.facts && other.raw.totals == trace.raw.totals) {
            kept.push(trace);
        }
    }
    kept
}
