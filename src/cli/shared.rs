//! Flags that several commands share, so that they mean the same everywhere.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use chrono::{DateTime, TimeDelta, Utc};
use clap::{Args, ValueEnum};
use poplake_query::measure::{Scope, Windows};
use poplake_query::select::{Condition, Selector};

use super::units;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The lake: a folder, or an s3://, gs:// or az:// URL
    #[arg(
        long,
        global = true,
        env = "POPLAKE_LAKE",
        hide_env_values = true,
        default_value = "./lake",
        value_name = "DIR|URL"
    )]
    pub lake: String,
    /// A folder of .sql files with your own views; those named *_metrics add metrics
    #[arg(long, global = true, env = "POPLAKE_SQL_DIR", value_name = "DIR")]
    pub sql_dir: Option<PathBuf>,
    /// Memory for sorting and queries, beyond which they spill to TMPDIR or fail
    #[arg(long, global = true, value_parser = units::bytes, value_name = "SIZE")]
    pub memory_limit: Option<u64>,
    /// Run `sql` and `recompute` on this Ballista scheduler
    #[arg(long, global = true, value_name = "df://HOST:PORT")]
    pub cluster: Option<String>,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Selecting runs")]
pub struct Select {
    /// Runs with this name or id; may be repeated
    #[arg(long, value_name = "NAME|ID")]
    pub run: Vec<String>,
    /// Runs whose label, or ranks, threads, devices, model or format, matches; may be repeated
    #[arg(long = "where", value_name = "K=V|K!=V")]
    pub conditions: Vec<Condition>,
    /// Only the newest N of them
    #[arg(long, value_name = "N")]
    pub last: Option<NonZeroUsize>,
    /// Only those from this date on
    #[arg(long, value_parser = units::date, value_name = "DATE")]
    pub since: Option<DateTime<Utc>>,
}

impl From<Select> for Selector {
    fn from(select: Select) -> Self {
        Self {
            runs: select.run,
            conditions: select.conditions,
            last: select.last.map(usize::from),
            since: select.since,
        }
    }
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Measuring part of a run")]
pub struct Part {
    /// A user function, NVTX range, phase or call by name, or any event as TYPE=VALUE
    #[arg(long, value_name = "NAME")]
    pub region: Option<String>,
    /// From this time after the trace's start, as in 250ns, 40ms or 1.5s
    #[arg(long, value_parser = units::nanoseconds, value_name = "T")]
    pub from: Option<i64>,
    /// Up to this time
    #[arg(long, value_parser = units::nanoseconds, value_name = "T")]
    pub to: Option<i64>,
    /// Only between the last exit from MPI_Init and the first entry to MPI_Finalize
    #[arg(long, conflicts_with = "whole_trace")]
    pub mpi_phase: bool,
    /// Do not clip nsys2prv traces to that phase
    #[arg(long)]
    pub whole_trace: bool,
}

impl From<Part> for Scope {
    fn from(part: Part) -> Self {
        Self {
            from_ns: part.from,
            to_ns: part.to,
            region: part.region,
            mpi_phase: part.mpi_phase,
            whole_trace: part.whole_trace,
            ..Self::default()
        }
    }
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Time windows")]
pub struct WindowFlags {
    /// This many windows of equal length [default: up to 32]
    #[arg(long, value_name = "N", group = "windowing")]
    pub windows: Option<NonZeroUsize>,
    /// Windows of this length
    #[arg(long, value_parser = units::length, value_name = "T", group = "windowing")]
    pub window_length: Option<i64>,
    /// A new window at each entry to this region, call or TYPE=VALUE; without a name, at each return to useful work
    #[arg(long, value_name = "NAME", group = "windowing")]
    pub window_at: Option<Option<String>>,
    /// The rank whose events count for --window-at
    #[arg(long, default_value_t = 0, value_name = "RANK", requires = "window_at")]
    pub window_rank: u32,
    /// Only every N-th of those events
    #[arg(long, value_name = "N", requires = "window_at")]
    pub every: Option<NonZeroUsize>,
}

impl From<WindowFlags> for Windows {
    fn from(flags: WindowFlags) -> Self {
        let at = flags.window_at.map(|name| Self::AtEvents {
            name,
            task: flags.window_rank.saturating_add(1),
            every: flags.every.map_or(1, usize::from),
        });
        at.or(flags.window_length.map(Self::Length))
            .or(flags.windows.map(|count| Self::Count(count.get())))
            .unwrap_or_default()
    }
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Comparing runs")]
pub struct SeriesFlags {
    /// How the work grows with the resources
    #[arg(long, value_enum, default_value_t)]
    pub scaling: Scaling,
    /// The run that the others of its series are compared with [default: the smallest]
    #[arg(long, value_name = "NAME|ID")]
    pub reference: Option<String>,
    /// Keep the runs in the order given
    #[arg(long)]
    pub no_sort: bool,
    /// Each run's amount of work, in the order of the inputs, of --run, or else of history
    #[arg(long, value_delimiter = ',', value_parser = units::positive, value_name = "W1,W2,...", conflicts_with = "scaling")]
    pub workload: Vec<f64>,
    /// The same for the hosts of GPU runs
    #[arg(long, value_delimiter = ',', value_parser = units::positive, value_name = "W1,W2,...")]
    pub host_workload: Vec<f64>,
    /// The same for their devices
    #[arg(long, value_delimiter = ',', value_parser = units::positive, value_name = "W1,W2,...")]
    pub device_workload: Vec<f64>,
    /// Where the ideal runtime comes from [default: builtin; with --dimemas, dimemas]
    #[arg(long, value_enum)]
    pub ideal: Option<Ideal>,
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq)]
pub enum Scaling {
    #[default]
    Auto,
    Strong,
    Weak,
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
pub enum Ideal {
    Builtin,
    Dimemas,
}

#[derive(Args, Clone, Debug)]
pub struct ReportFlags {
    /// Where to write report.html and the CSV files
    #[arg(long, default_value = "./report", value_name = "DIR|URL")]
    pub out: String,
    /// The percentages below which an efficiency is critical, and needs attention
    #[arg(long, value_parser = units::thresholds, default_value = "60,85", value_name = "CRITICAL,ATTENTION")]
    pub colour_limits: (f64, f64),
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Ingesting")]
pub struct IngestFlags {
    /// Labels the runs; app, machine, commit and branch shape series and histories. May be repeated
    #[arg(long, value_parser = units::label, value_name = "K=V")]
    pub label: Vec<(String, String)>,
    /// Takes commit, branch, job and machine from GitHub Actions, GitLab CI, Slurm and git
    #[arg(long)]
    pub auto_labels: bool,
    /// The runs' place in a history [default: the commit's time, else the trace's date, else now]
    #[arg(long, value_parser = units::date, value_name = "RFC3339")]
    pub time: Option<DateTime<Utc>>,
    /// Skips the replay, and with it serialization and transfer
    #[arg(long)]
    pub no_replay: bool,
    /// Messages of this size or more wait for their receiver in the replay [default: 32k]
    #[arg(long, value_parser = units::bytes, value_name = "SIZE")]
    pub eager_limit: Option<u64>,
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
    #[arg(long, value_parser = units::age, value_name = "AGE", requires = "dimemas")]
    pub dimemas_timeout: Option<TimeDelta>,
    /// A file of `name = type or label` lines that say which event types are kernels, copies and GPU counters
    #[arg(long, value_name = "FILE")]
    pub event_map: Option<PathBuf>,
    /// Never folds the lake's manifests into a snapshot, which otherwise happens now and then
    #[arg(long)]
    pub no_compact: bool,
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq)]
pub enum TableFormat {
    #[default]
    Table,
    Csv,
    Json,
}
