//! Which part of a run is measured, and how it is cut into windows.

use std::num::NonZeroUsize;

use clap::Args;
use poplake_query::measure::{Scope, Windows};

use super::units;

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
