//! Which part of a run is measured, and how it is cut into windows.

use std::num::NonZeroUsize;

use clap::Args;
use poplake_query::measure::Windows;
use poplake_results::{Focus, Iterations};
use serde::{Deserialize, Serialize};

use crate::{Error, Nanoseconds, Result};

/// The default is the whole run.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(next_help_heading = "Measuring part of a run", about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Part {
    /// The iterations of each run's main loop: all, or with =A..B those from A to B, counted from 1
    #[arg(long, value_name = "A..B", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    pub iterations: Option<Iterations>,
    /// A user function, NVTX range, phase or call by name, or any event as TYPE=VALUE
    #[arg(long, value_name = "NAME")]
    pub region: Option<String>,
    /// From this time after the trace's start, as in 250ns, 40ms or 1.5s
    #[arg(long, value_name = "T")]
    pub from: Option<Nanoseconds>,
    /// Up to this time
    #[arg(long, value_name = "T")]
    pub to: Option<Nanoseconds>,
    /// Only between the last exit from MPI_Init and the first entry to MPI_Finalize
    #[arg(long)]
    pub mpi_phase: bool,
    /// Do not clip nsys2prv traces to that phase
    #[arg(long)]
    pub whole_trace: bool,
}

impl Part {
    pub(crate) fn focus(&self) -> Result<Focus> {
        if self.mpi_phase && self.whole_trace {
            return Err(Error::usage("--mpi-phase cannot be used with --whole-trace"));
        }
        Ok(Focus {
            iterations: self.iterations,
            region: self.region.clone(),
            mpi_phase: self.mpi_phase,
            whole_trace: self.whole_trace,
            from_ns: self.from.map(|Nanoseconds(ns)| ns),
            to_ns: self.to.map(|Nanoseconds(ns)| ns),
        })
    }
}

/// At most one way to cut may be set.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(next_help_heading = "Time windows", about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct WindowOptions {
    /// This many windows of equal length [default: up to 32]
    #[arg(long, value_name = "N")]
    pub windows: Option<NonZeroUsize>,
    /// Windows of this length
    #[arg(long, value_name = "T")]
    pub window_length: Option<Nanoseconds>,
    /// A new window at each entry to this region, call or TYPE=VALUE; without a name, at each return to useful work
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    pub window_at: Option<String>,
    /// The rank whose events count for --window-at
    #[arg(long, default_value_t = 0, value_name = "RANK", requires = "window_at")]
    pub window_rank: u32,
    /// Only every N-th of those events
    #[arg(long, value_name = "N", requires = "window_at")]
    pub every: Option<NonZeroUsize>,
}

impl WindowOptions {
    pub(crate) fn windows(&self) -> Result<Windows> {
        match (self.windows, self.window_length, &self.window_at) {
            (None, None, None) => Ok(Windows::Default),
            (Some(count), None, None) => Ok(Windows::Count(count.get())),
            (None, Some(Nanoseconds(..=0)), None) => Err(Error::usage("--window-length must be at least 1ns")),
            (None, Some(Nanoseconds(ns)), None) => Ok(Windows::Length(ns)),
            (None, None, Some(name)) => Ok(Windows::AtEvents {
                name: (!name.is_empty()).then(|| name.clone()),
                task: self.window_rank.saturating_add(1),
                every: self.every.map_or(1, usize::from),
            }),
            _ => Err(Error::usage("--windows, --window-length and --window-at cannot be used with each other")),
        }
    }
}
