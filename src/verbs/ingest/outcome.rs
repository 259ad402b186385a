//! What became of each input.

use std::collections::HashSet;
use std::fmt;

use poplake_lake::Entry;
use serde::{Deserialize, Serialize};

use crate::{Error, Run};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Ingested {
    /// In the order of the inputs.
    pub runs: Vec<IngestedRun>,
    /// One for each input that could not be used.
    pub failures: Vec<Error>,
}

impl Ingested {
    /// Each run once.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let mut seen = HashSet::new();
        let distinct = self.runs.iter().filter(|ingested| seen.insert(ingested.run.id()));
        distinct.map(|ingested| ingested.run.0.clone()).collect()
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IngestedRun {
    pub run: Run,
    /// The input that it came from this time.
    pub source: String,
    pub outcome: Outcome,
    /// Phrases that complete "the stored run was read ...". That run stays unless the outcome is `Replaced`.
    pub differences: Vec<String>,
    /// The anomalies that put its figures in doubt.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    Ingested,
    /// The lake had a run with this content.
    AlreadyIngested,
    /// It had one that was read in another way, and this reading took its place.
    Replaced,
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Ingested => "ingested",
            Self::AlreadyIngested => "already ingested",
            Self::Replaced => "replaced",
        })
    }
}
