//! `modelfactors.py`, and what its three stages share with it.

mod comparison;
mod console;
mod flags;
mod images;
mod io_tables;
mod layout;
mod names;
mod overview;
mod rows;
mod staged;
mod tables;
mod trace;

use std::path::Path;

use clap::Args;
use poplake_query::measure::Depth;
use poplake_query::select::link_replays;
use poplake_report::{File, Thresholds};
use poplake_results::Study;
use poplake_summaries::rawdata_csv;

use crate::commands::study::study;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::ingest::Ingester;
use crate::output::publish;
use console::Console;
use flags::Flags;
use layout::Layout;
pub use staged::{AnalyzeTrace, ComputeMetrics, Merge};
use trace::Trace;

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
        let paths = usable_traces(self.traces, flags, &mut console)?;
        let (engine, _scratch) = context.scratch().await?;
        let ingested = Ingester::new(context, engine.clone(), flags.ingest()).await?.ingest(&paths).await?;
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
        let traces = Trace::all_of(&engine, &study, runs).await?;
        let rawdata = file("rawdata.csv", rawdata_csv(&Trace::raw_runs(&traces)));
        let written = write_results(&study, &traces, vec![rawdata], flags, console).await;
        ingested.status().and(written)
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

/// Adds the metric tables, images and report to `files`, and writes all into the current folder.
async fn write_results(
    study: &Study,
    traces: &[Trace],
    mut files: Vec<File>,
    flags: &Flags,
    mut console: Console,
) -> Result<()> {
    let (critical, attention) = flags.thresholds;
    let (thresholds, layout) = (Thresholds { critical, attention }, Layout::new(study, traces, flags));
    files.extend(tables::files(&layout));
    files.extend(io_tables::files(traces));
    files.extend(images::files(&layout, thresholds, flags.limit.map(u32::from)));
    files.push(file("basicanalysis_interactive_report.html", poplake_report::html(study, thresholds)));
    publish(".", files).await?;
    console.copy_warnings(study);
    console.finish(&overview::text(&layout))
}

fn file(name: &str, text: String) -> File {
    File { name: name.to_owned(), bytes: text.into_bytes() }
}
