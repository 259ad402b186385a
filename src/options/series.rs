//! How the runs of a series are compared.

use clap::{Args, ValueEnum};
use poplake_lake::Entry;
use poplake_query::compare::series;
use poplake_query::select;
use serde::{Deserialize, Serialize};

use super::Part;
use crate::{Error, Result};

/// What a study measures of each run, and how it compares them.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct StudyOptions {
    #[command(flatten)]
    pub series: SeriesOptions,
    #[command(flatten)]
    pub part: Part,
}

/// How the runs of a scaling series are compared.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(next_help_heading = "Comparing runs", about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SeriesOptions {
    /// How the work grows with the resources
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub scaling: Scaling,
    /// The run that the others of its series are compared with [default: the smallest complete one]
    #[arg(long, value_name = "NAME|ID")]
    pub reference: Option<String>,
    /// Keep the runs in the order given
    #[arg(long)]
    pub no_sort: bool,
    /// Each run's amount of work, in the order of the inputs, of --run, or else of history
    #[arg(long, value_delimiter = ',', value_parser = crate::units::positive, value_name = "W1,W2,...")]
    pub workload: Vec<f64>,
    /// The same for the hosts of GPU runs
    #[arg(long, value_delimiter = ',', value_parser = crate::units::positive, value_name = "W1,W2,...")]
    pub host_workload: Vec<f64>,
    /// The same for their devices
    #[arg(long, value_delimiter = ',', value_parser = crate::units::positive, value_name = "W1,W2,...")]
    pub device_workload: Vec<f64>,
    /// Where the ideal runtime comes from [default: builtin; with --dimemas, dimemas]
    #[arg(long, value_enum, ignore_case = true)]
    pub ideal: Option<Ideal>,
}

impl SeriesOptions {
    /// With the reference looked up among the runs.
    pub(crate) fn resolve(&self, runs: &[Entry]) -> Result<series::SeriesOptions> {
        let workloads = [self.workload.clone(), self.host_workload.clone(), self.device_workload.clone()];
        if !workloads.iter().flatten().all(|work| work.is_finite() && *work > 0.0) {
            return Err(Error::usage("a workload must be a number above 0"));
        }
        if !self.workload.is_empty() && self.scaling != Scaling::Auto {
            return Err(Error::usage("--workload cannot be used with --scaling"));
        }
        let reference = self.reference.as_ref().map(|wanted| select::one(runs, wanted)).transpose()?;
        Ok(series::SeriesOptions {
            scaling: match self.scaling {
                Scaling::Auto => series::Scaling::Auto,
                Scaling::Strong => series::Scaling::Strong,
                Scaling::Weak => series::Scaling::Weak,
            },
            reference: reference.map(|entry| entry.manifest.run_id.clone()),
            keep_order: self.no_sort,
            workloads,
        })
    }
}

#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scaling {
    #[default]
    Auto,
    Strong,
    Weak,
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ideal {
    Builtin,
    Dimemas,
}
