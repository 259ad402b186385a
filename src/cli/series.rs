//! How the runs of a series are compared.

use clap::{Args, ValueEnum};
use poplake_lake::Entry;
use poplake_query::compare::series::{self, SeriesOptions};
use poplake_query::select;

use super::units;
use crate::failure::Result;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Comparing runs")]
pub struct SeriesFlags {
    /// How the work grows with the resources
    #[arg(long, value_enum, default_value_t)]
    pub scaling: Scaling,
    /// The run that the others of its series are compared with [default: the smallest complete one]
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

impl SeriesFlags {
    pub fn options(self, runs: &[Entry]) -> Result<SeriesOptions> {
        let reference = self.reference.map(|wanted| select::one(runs, &wanted)).transpose()?;
        Ok(SeriesOptions {
            scaling: match self.scaling {
                Scaling::Auto => series::Scaling::Auto,
                Scaling::Strong => series::Scaling::Strong,
                Scaling::Weak => series::Scaling::Weak,
            },
            reference: reference.map(|entry| entry.manifest.run_id.clone()),
            keep_order: self.no_sort,
            workloads: [self.workload, self.host_workload, self.device_workload],
        })
    }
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
