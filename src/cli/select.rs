//! Which runs a command works on.

use std::num::NonZeroUsize;

use chrono::{DateTime, Utc};
use clap::Args;
use poplake_lake::Entry;
use poplake_query::select::{Condition, Selector};

use super::units;
use crate::failure::{Failure, Result};
use crate::output::warn;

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

impl Select {
    /// For a command that only reads: warns of keys that no run has.
    pub fn for_reading(self, runs: &[Entry]) -> Selector {
        warn_of_unknown_keys(&self.conditions, runs);
        self.into()
    }

    /// For a command that changes runs: refuses keys that no run has.
    pub fn for_changing(self, runs: &[Entry]) -> Result<Selector> {
        self.conditions.iter().try_for_each(|condition| condition.check_key(runs)).map_err(Failure::usage)?;
        Ok(self.into())
    }
}

pub fn warn_of_unknown_keys(conditions: &[Condition], runs: &[Entry]) {
    conditions.iter().filter_map(|condition| condition.check_key(runs).err()).for_each(warn);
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

/// One run, stored or not.
#[derive(Args)]
pub struct Target {
    /// A stored run's name or id, or a trace file
    #[arg(value_name = "RUN|FILE", required_unless_present = "run")]
    name: Option<String>,
    /// The same as naming the run directly
    #[arg(long, value_name = "NAME|ID", conflicts_with = "name")]
    run: Option<String>,
    /// Analyses a cut-off trace file as far as it goes
    #[arg(long)]
    pub allow_partial: bool,
}

impl Target {
    pub fn name(&self) -> &str {
        self.name.as_deref().or(self.run.as_deref()).unwrap_or_default()
    }
}
