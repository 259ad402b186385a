//! The flags that the scripts share.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::{ArgAction, Args, ValueEnum};
use poplake_report::{Thresholds, basicanalysis};

use crate::{IngestOptions, Part, Scaling, SeriesOptions, StudyOptions, units};

#[derive(Args)]
#[command(version, disable_version_flag = true, infer_long_args = true, args_override_self = true)]
pub struct Flags {
    /// `simple` writes the single-runtime tables even for hybrid traces
    #[arg(short, long, value_enum, default_value_t)]
    metrics: Metrics,
    /// How the work grows with the resources
    #[arg(short, long, value_enum, default_value_t)]
    scaling: Scaling,
    /// For GPU runs, the multiplicative tables or the Host and Device one; also -pop-model
    #[arg(long = "pop_model_to_apply", value_enum, default_value_t, value_name = "MODEL")]
    pop_model: PopModel,
    #[command(flatten)]
    order: Order,
    /// Skips traces of this many MiB or more; also -ms [default: no limit]
    #[arg(long = "max_trace_size", value_parser = units::positive, value_name = "MIB")]
    pub max_trace_size: Option<f64>,
    /// Skips the replay, and with it serialization and transfer; also -skip-simul
    #[arg(long)]
    skip_simulation: bool,
    /// The right end of the curves' x axis [default: the largest run]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroU32>,
    /// Each trace's amount of work, in the order given
    #[arg(long, value_delimiter = ',', value_parser = units::positive, value_name = "W1,W2,...", conflicts_with = "scaling")]
    workload: Vec<f64>,
    /// The same for the hosts of GPU runs
    #[arg(long, value_delimiter = ',', value_parser = units::positive, value_name = "W1,W2,...")]
    host_workload: Vec<f64>,
    /// The same for their devices
    #[arg(long, value_delimiter = ',', value_parser = units::positive, value_name = "W1,W2,...")]
    device_workload: Vec<f64>,
    /// The percentages below which an efficiency is critical, and needs attention
    #[arg(long, value_parser = units::thresholds, default_value = "60,85", value_name = "CRITICAL,ATTENTION")]
    thresholds: (f64, f64),
    /// A file of `name = type or label` lines that say which event types are kernels, copies and GPU counters
    #[arg(long, value_name = "FILE")]
    nsys2prv_events: Option<PathBuf>,
    /// Does not clip nsys2prv traces to the time between MPI_Init and MPI_Finalize
    #[arg(long)]
    nsys2prv_whole_trace: bool,
    /// Where to copy what is printed [default: basicanalysis.log; for analyze-trace, nowhere]
    #[arg(short, long, visible_alias = "log", value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Writes no log
    #[arg(long)]
    pub no_log: bool,
    /// Prints the version
    #[arg(short, long, action = ArgAction::Version)]
    version: Option<bool>,
    #[command(flatten)]
    pub idle: IdleFlags,
}

#[derive(ValueEnum, Clone, Copy, Default, PartialEq)]
enum Metrics {
    Simple,
    #[default]
    Hybrid,
}

#[derive(ValueEnum, Clone, Copy, Default, PartialEq)]
enum PopModel {
    Classic,
    #[default]
    Talp,
}

#[derive(Args)]
pub struct Order {
    /// Whether to sort the traces by size; the first is the reference. Also -ord
    #[arg(long = "order_traces", value_parser = ["yes", "not"], default_value = "yes", value_name = "ANSWER")]
    order_traces: String,
    /// Keeps the traces in the order given
    #[arg(long)]
    no_sort: bool,
}

impl Order {
    pub fn is_kept(&self) -> bool {
        self.no_sort || self.order_traces == "not"
    }
}

#[derive(Args)]
#[command(next_help_heading = "Accepted with a note")]
pub struct IdleFlags {
    /// The model is always read from the records; also -tmd
    #[arg(long = "trace_mode_detection", value_parser = ["pcf", "prv"], value_name = "SOURCE")]
    trace_mode_detection: Option<String>,
    /// The replay follows MPI only; also -somp
    #[arg(long = "simulation_openmp")]
    simulation_openmp: bool,
    /// The replay follows MPI only; also -scuda
    #[arg(long = "simulation_cuda")]
    simulation_cuda: bool,
    /// The replay follows MPI only
    #[arg(long)]
    ideal_omp: bool,
    /// The replay follows MPI only, so the two rows that this adds are Non-Avail
    #[arg(long)]
    hyb_mpiomp: bool,
    /// All cores are used anyway
    #[arg(long, value_name = "N|auto")]
    jobs: Option<String>,
    /// See --memory-limit
    #[arg(long, value_name = "X")]
    mem_per_worker_gb: Option<f64>,
    /// No other program is run, so there is nothing more to show
    #[arg(short, long)]
    debug: bool,
}

impl IdleFlags {
    /// The flags that were given, each with why it changes nothing.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        const MPI_ONLY: &str = "the replay follows the MPI calls of each rank's first thread only";
        [
            (self.trace_mode_detection.is_some(), "-tmd", "the programming model is always read from the records"),
            (self.simulation_openmp, "-somp", MPI_ONLY),
            (self.simulation_cuda, "-scuda", MPI_ONLY),
            (self.ideal_omp, "--ideal-omp", MPI_ONLY),
            (self.hyb_mpiomp, "--hyb-mpiomp", MPI_ONLY),
            (self.jobs.is_some(), "--jobs", "all cores are used anyway"),
            (self.mem_per_worker_gb.is_some(), "--mem-per-worker-gb", "--memory-limit bounds the memory"),
            (self.debug, "--debug", "no other program is run, so there is nothing more to show"),
        ]
        .into_iter()
        .filter_map(|(is_given, flag, reason)| is_given.then_some((flag, reason)))
    }
}

impl Flags {
    pub fn ingest(&self) -> IngestOptions {
        let event_map = self.nsys2prv_events.clone();
        IngestOptions { no_replay: self.skip_simulation, event_map, no_compact: true, ..IngestOptions::default() }
    }

    pub fn study(&self) -> StudyOptions {
        let series = SeriesOptions {
            scaling: self.scaling,
            no_sort: self.order.is_kept(),
            workload: self.workload.clone(),
            host_workload: self.host_workload.clone(),
            device_workload: self.device_workload.clone(),
            ..SeriesOptions::default()
        };
        StudyOptions { series, part: Part { whole_trace: self.nsys2prv_whole_trace, ..Part::default() } }
    }

    pub fn layout(&self) -> basicanalysis::Options {
        let (critical, attention) = self.thresholds;
        basicanalysis::Options {
            hybrid_tables: self.metrics == Metrics::Hybrid,
            talp_table: self.pop_model == PopModel::Talp,
            openmp_replay_rows: self.idle.hyb_mpiomp,
            thresholds: Thresholds { critical, attention },
            most_processes: self.limit.map(u32::from),
        }
    }

    /// The flags that were given and only say how to read traces.
    pub fn given_about_traces(&self) -> impl Iterator<Item = &'static str> {
        [
            (self.skip_simulation, "-skip-simul"),
            (self.max_trace_size.is_some(), "-ms"),
            (self.nsys2prv_events.is_some(), "--nsys2prv-events"),
            (self.nsys2prv_whole_trace, "--nsys2prv-whole-trace"),
        ]
        .into_iter()
        .filter_map(|(is_given, flag)| is_given.then_some(flag))
    }
}
