//! The three scripts that pass their results on as JSON.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;

use super::console::{Console, LOG};
use super::flags::{Flags, Order};
use super::inputs::{TRACES, usable_traces};
use super::results::write_results;
use crate::cli::compat::file::write;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::output::print;
use crate::verbs::legacy::Staged;
use crate::verbs::study::Extent;
use crate::{Error, Result, SeriesOptions, StudyOptions};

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
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let Self { traces, output_dir, flags } = self;
        let mut console = Console::new(&flags, None);
        let traces = usable_traces(traces, &flags, &mut console)?;
        let targets = targets(&traces, &output_dir)?;
        let alone = StudyOptions { series: SeriesOptions::default(), ..flags.study() };
        let lake = context.scratch().await?;
        let mut failures = Vec::new();
        let mut written = String::new();
        for (trace, target) in traces.into_iter().zip(targets) {
            let ingested = lake.ingest(&[&trace], &flags.ingest()).await?;
            console.copy_failures(&ingested.failures);
            failures.extend_from_slice(&ingested.failures);
            if ingested.runs.is_empty() {
                continue;
            }
            let mut analysis = lake.basic_analysis(&ingested.entries(), &alone, Extent::Metrics).await?;
            console.copy_warnings(&analysis.study);
            if let Some(staged) = analysis.traces.pop() {
                write(&target, &staged.known_as(trace).to_json()?)?;
                written += &format!("wrote {}\n", target.display());
            }
        }
        console.finish(&written)?;
        Ok(Exit::after(&failures))
    }
}

/// Each trace's `NAME.rawdata.json`.
fn targets(traces: &[String], folder: &Path) -> Result<Vec<PathBuf>> {
    let stem = |trace: &String| poplake_model::input::stem(Path::new(trace), ".prv").unwrap_or_default();
    let targets: Vec<_> = traces.iter().map(|trace| folder.join(format!("{}.rawdata.json", stem(trace)))).collect();
    let mut seen = HashSet::new();
    if let Some(repeated) = targets.iter().find(|target| !seen.insert(*target)) {
        let target = repeated.display();
        return Err(Error::usage(format!(
            "two traces would both be written to {target}; give each its own --output-dir"
        )));
    }
    Ok(targets)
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
    pub fn run(self) -> Result<Exit> {
        let mut traces = self.inputs.iter().map(|path| Staged::read(path)).collect::<Result<Vec<_>>>()?.concat();
        if !self.order.is_kept() {
            traces.sort_by_key(Staged::size);
        }
        write(&self.output, &Staged::to_merged_json(&traces)?)?;
        print(format!("wrote {}", self.output.display()))?;
        Ok(Exit::Done)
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
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let Self { merged_input, flags } = self;
        let mut console = Console::new(&flags, Some(LOG));
        for flag in flags.given_about_traces() {
            console.has_no_effect(flag, "this stage reads no traces");
        }
        let listed = Staged::read(Path::new(&merged_input))?;
        let lake = context.scratch().await?;
        let analysis = lake.merged_analysis(&merged_input, &listed, flags.study().series).await?;
        if analysis.traces.len() < listed.len() {
            console.note("traces with the same values share one column");
        }
        write_results(&analysis, Vec::new(), &flags, console).await?;
        Ok(Exit::Done)
    }
}
