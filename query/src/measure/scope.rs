//! What to measure of each run.

use poplake_results::Focus;
use serde::{Deserialize, Serialize};

use crate::Error;

/// A focus, and how the time in it is counted and divided.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    pub focus: Focus,
    pub also_useful: Vec<Overhead>,
    pub windows: Windows,
}

impl Scope {
    /// Whether the stored results answer it.
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    /// The rows of `intervals` that are to count as useful although they are not.
    pub(super) fn useful_condition(&self) -> Option<String> {
        let conditions: Vec<_> = self.also_useful.iter().map(|overhead| overhead.condition()).collect();
        (!conditions.is_empty()).then(|| conditions.join(" OR "))
    }
}

impl From<Focus> for Scope {
    fn from(focus: Focus) -> Self {
        Self { focus, ..Self::default() }
    }
}

/// Time that the tracer takes from the program.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Overhead {
    Untraced,
    Flush,
    Startup,
}

impl Overhead {
    fn condition(self) -> &'static str {
        match self {
            Self::Untraced => "state_id = $state_untraced",
            Self::Flush => "call_kind = 'flush'",
            Self::Startup => "call = $tracer_start",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Windows {
    /// Those of the report at [`Depth::Detail`], and else one.
    #[default]
    Default,
    Count(usize),
    Length(i64),
    /// A window ends at every `every`-th entry of `task` to a call or region, or else return to useful work.
    AtEvents {
        name: Option<String>,
        task: u32,
        every: usize,
    },
    Edges(Vec<i64>),
}

/// How much of a run's results to compute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    /// Metrics of the scope and its windows.
    Metrics,
    /// Also those of its regions, which take a scan of their own.
    Regions,
    /// Those, and the report's tables.
    Detail,
}

/// Why a scope was not placed on a run.
pub(super) enum Obstacle {
    /// The run has no such part, for this reason. Other runs may have.
    Misfit(String),
    Failure(Error),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Failure(error)
    }
}

pub(super) fn misfit<T>(reason: impl Into<String>) -> Result<T, Obstacle> {
    Err(Obstacle::Misfit(reason.into()))
}
