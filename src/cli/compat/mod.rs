//! Stands in for BasicAnalysis's scripts and for ClockTalk: their flags over the one pipeline.

mod argv;
mod basicanalysis;
mod clocktalk;
mod file;

pub use argv::arguments;
use basicanalysis::{AnalyzeTrace, ComputeMetrics, Merge, ModelFactors};
use clocktalk::ClockTalk;

use super::context::Context;
use super::exit::Exit;
use crate::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Stands in for BasicAnalysis's modelfactors.py
    #[command(after_help = "Example: poplake modelfactors -s strong app_*.prv.gz")]
    Modelfactors(Box<ModelFactors>),
    /// Stands in for BasicAnalysis's analyze_trace.py
    #[command(after_help = "Example: poplake analyze-trace --output-dir raw app_64.prv.gz")]
    AnalyzeTrace(Box<AnalyzeTrace>),
    /// Stands in for BasicAnalysis's merge_trace_results.py
    #[command(after_help = "Example: poplake merge-trace-results raw/*.rawdata.json --output merged_rawdata.json")]
    MergeTraceResults(Merge),
    /// Stands in for BasicAnalysis's compute_metrics_from_merged.py
    #[command(after_help = "Example: poplake compute-metrics-from-merged --merged-input merged_rawdata.json")]
    ComputeMetricsFromMerged(Box<ComputeMetrics>),
    /// Stands in for ClockTalk
    #[command(after_help = "Example: poplake clocktalk -P -m window --wmon-len=1e8 app_64.prv.gz")]
    Clocktalk(ClockTalk),
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Modelfactors(command) => command.run(context).await,
            Self::AnalyzeTrace(command) => command.run(context).await,
            Self::MergeTraceResults(command) => command.run(),
            Self::ComputeMetricsFromMerged(command) => command.run(context).await,
            Self::Clocktalk(command) => command.run(context).await,
        }
    }
}
