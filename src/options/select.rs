//! Which runs a verb works on.

use std::num::NonZeroUsize;

use clap::Args;
use poplake_lake::Entry;
use poplake_query::select::{Condition, Selector};
use serde::{Deserialize, Serialize};

use crate::{Date, Error, Result};

/// The default is every run.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(next_help_heading = "Selecting runs", about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct Select {
    /// Runs with this name or id; may be repeated
    #[arg(long, value_name = "NAME|ID")]
    pub run: Vec<String>,
    /// Runs whose label, or ranks, threads, devices, model or format, matches; also <, <=, >, >=. May be repeated
    #[arg(long = "where", value_name = "K=V|K!=V")]
    #[serde(rename = "where")]
    pub conditions: Vec<Condition>,
    /// Only the newest N of them
    #[arg(long, value_name = "N")]
    pub last: Option<NonZeroUsize>,
    /// Only those from this date on
    #[arg(long, value_name = "DATE")]
    pub since: Option<Date>,
}

impl Select {
    pub(crate) fn selector(&self) -> Selector {
        Selector {
            runs: self.run.clone(),
            conditions: self.conditions.clone(),
            last: self.last.map(usize::from),
            since: self.since.map(|Date(time)| time),
        }
    }

    /// For verbs that change runs: a key that no run has is refused.
    pub(crate) fn checked_selector(&self, catalog: &[Entry]) -> Result<Selector> {
        for condition in &self.conditions {
            condition.check_key(catalog).map_err(Error::usage)?;
        }
        Ok(self.selector())
    }
}
