//! What `replay` can be asked.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use poplake_query::measure::{Overhead, Scope};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::options::{Part, WindowOptions};
use crate::units::{self, Nanoseconds, Size};

const MACHINE: &str = "What if the machine were another? Lists give a row for each combination";
const PROGRAM: &str = "What if the program were better? NAME is a phase or a region";

/// How to replay. Every combination of the lists is one what-if run.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ReplayOptions {
    /// Analyses a cut-off trace file as far as it goes
    #[arg(long)]
    pub allow_partial: bool,
    /// Messages of this size or more wait for their receiver [default: as at ingest, or 32k]
    #[arg(long, value_name = "SIZE")]
    pub eager_limit: Option<Size>,
    /// Counts this time of the tracer's as useful
    #[arg(long, value_enum, value_delimiter = ',', value_name = "KIND,...")]
    pub ignore_events: Vec<Ignored>,
    /// Adds the predicted run to the lake under this name
    #[arg(long, value_name = "NAME")]
    pub store: Option<String>,

    /// A Dimemas machine file, whose settings the flags below override. May be repeated
    #[arg(long, value_name = "FILE.cfg", help_heading = MACHINE)]
    pub machine: Vec<PathBuf>,
    /// What each send and receive between nodes costs
    #[arg(long, value_delimiter = ',', value_name = "T,...", help_heading = MACHINE)]
    pub latency: Vec<Nanoseconds>,
    /// The rate at which data moves between nodes, as in 12.5GB/s, 100Gbit/s or inf
    #[arg(long, value_parser = units::bandwidth, value_delimiter = ',', value_name = "RATE,...", help_heading = MACHINE)]
    pub bandwidth: Vec<f64>,
    /// Divides the time between MPI calls
    #[arg(long, value_parser = units::positive, value_delimiter = ',', value_name = "FACTOR,...", help_heading = MACHINE)]
    pub cpu_speed: Vec<f64>,
    /// Puts this many ranks on each node, each with a processor
    #[arg(long, value_delimiter = ',', value_name = "N,...", help_heading = MACHINE)]
    pub ranks_per_node: Vec<NonZeroU32>,
    /// The latency inside a node
    #[arg(long, value_delimiter = ',', value_name = "T,...", help_heading = MACHINE)]
    pub node_latency: Vec<Nanoseconds>,
    /// The bandwidth inside a node
    #[arg(long, value_parser = units::bandwidth, value_delimiter = ',', value_name = "RATE,...", help_heading = MACHINE)]
    pub node_bandwidth: Vec<f64>,
    /// How many transfers a node can send, and receive, at once; 0 for any number
    #[arg(long, value_delimiter = ',', value_name = "N,...", help_heading = MACHINE)]
    pub links: Vec<u32>,
    /// How many transfers the whole network carries at once; 0 for any number
    #[arg(long, value_delimiter = ',', value_name = "N,...", help_heading = MACHINE)]
    pub buses: Vec<u32>,
    /// Fits latency and bandwidth to the measured run, and uses them where none are given
    #[arg(long, help_heading = MACHINE)]
    pub fit: bool,
    /// Fits them, varies each, and finds the point past which a better network gains under 5 %
    #[arg(long, help_heading = MACHINE)]
    pub sweep: bool,

    /// Divides its time by a factor, as in solve=2 or solve=1.5,2,4. May be repeated
    #[arg(long, value_name = "NAME=FACTOR,...", help_heading = PROGRAM)]
    pub faster: Vec<String>,
    /// Gives all its ranks the same time in each visit. May be repeated
    #[arg(long, value_name = "NAME", help_heading = PROGRAM)]
    pub balance: Vec<String>,
    /// Shortens its bursts that take unusually long for their work. May be repeated
    #[arg(long, value_name = "NAME", help_heading = PROGRAM)]
    pub denoise: Vec<String>,

    #[command(flatten)]
    pub windows: WindowOptions,
    #[command(flatten)]
    pub part: Part,
}

impl ReplayOptions {
    /// Whether the machine or the program is to differ from the measured one.
    pub(crate) fn change_something(&self) -> bool {
        let network =
            [self.machine.len(), self.latency.len(), self.bandwidth.len(), self.links.len(), self.buses.len()];
        let nodes =
            [self.cpu_speed.len(), self.ranks_per_node.len(), self.node_latency.len(), self.node_bandwidth.len()];
        let program = [self.faster.len(), self.balance.len(), self.denoise.len()];
        network.into_iter().chain(nodes).chain(program).any(|given| given > 0)
    }

    /// Whether they may refer to a phase or to iterations.
    pub(super) fn may_name_structure(&self) -> Result<bool> {
        let improves_program = !(self.faster.is_empty() && self.balance.is_empty() && self.denoise.is_empty());
        Ok(improves_program || !self.part.focus()?.is_whole())
    }

    pub(super) fn scope(&self) -> Result<Scope> {
        Ok(Scope {
            focus: self.part.focus()?,
            also_useful: self.ignore_events.iter().map(|&ignored| ignored.into()).collect(),
            windows: self.windows.windows()?,
        })
    }
}

/// Time of the tracer's.
#[derive(ValueEnum, Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ignored {
    /// Time with tracing switched off
    Traceability,
    /// Writing the tracer's buffer
    Flush,
    /// The tracer's start-up
    Overhead,
}

impl From<Ignored> for Overhead {
    fn from(ignored: Ignored) -> Self {
        match ignored {
            Ignored::Traceability => Self::Untraced,
            Ignored::Flush => Self::Flush,
            Ignored::Overhead => Self::Startup,
        }
    }
}
