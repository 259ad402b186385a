//! How inputs are read and labelled.

use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};

use crate::{Age, Date, Given, Label, Size};

/// How inputs are read and labelled.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(next_help_heading = "Ingesting", about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct IngestOptions {
    /// Labels the runs; app, machine, commit and branch shape series and histories. May be repeated
    #[arg(long, value_name = "K=V")]
    pub label: Vec<Label>,
    /// Takes commit, branch, job and machine from GitHub Actions, GitLab CI, Slurm and git
    #[arg(long)]
    pub auto_labels: bool,
    /// The branch whose merge base --auto-labels records [default: the repository's default branch]
    #[arg(long, value_name = "NAME", requires = "auto_labels")]
    pub base_branch: Option<String>,
    /// A number from outside the trace, such as energy or a residual, as a metric of the runs. May be repeated
    #[arg(long, value_name = "NAME=NUMBER")]
    pub value: Vec<Given>,
    /// What comes once in each iteration: a call, region, kernel or source line, or an event as TYPE or TYPE=VALUE
    #[arg(long, value_name = "NAME")]
    pub loop_marker: Option<String>,
    /// The runs' place in a history [default: the commit's time, else the trace's date, else now]
    #[arg(long, value_name = "RFC3339")]
    pub time: Option<Date>,
    /// Reads a stored trace again if it was read in another way, and keeps its labels and marks
    #[arg(long)]
    pub replace: bool,
    /// Skips the replay, and with it serialization and transfer
    #[arg(long)]
    pub no_replay: bool,
    /// Messages of this size or more wait for their receiver in the replay [default: 32k]
    #[arg(long, value_name = "SIZE")]
    pub eager_limit: Option<Size>,
    /// Analyses a cut-off trace as far as it goes, and marks it as partial
    #[arg(long)]
    pub allow_partial: bool,
    /// Refuses any input that raises a warning
    #[arg(long)]
    pub strict: bool,
    /// The measured run that these Dimemas simulations replay [default: the run that each is named after]
    #[arg(long, value_name = "NAME|ID")]
    pub replay_of: Option<String>,
    /// Also simulates each MPI trace with prv2dim and Dimemas from the PATH
    #[arg(long)]
    pub dimemas: bool,
    /// The time limit for each of those programs [default: 1h]
    #[arg(long, value_name = "AGE", requires = "dimemas")]
    pub dimemas_timeout: Option<Age>,
    /// A file of `name = type or label` lines that say which event types are kernels, copies and GPU counters
    #[arg(long, value_name = "FILE")]
    pub event_map: Option<PathBuf>,
    /// Never folds the lake's manifests into a snapshot, which otherwise happens now and then
    #[arg(long)]
    pub no_compact: bool,
}

impl IngestOptions {
    pub(crate) fn eager_limit_bytes(&self) -> u64 {
        self.eager_limit.map_or(poplake_replay::DEFAULT_EAGER_LIMIT, |Size(bytes)| bytes)
    }
}
