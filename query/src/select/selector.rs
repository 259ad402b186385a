//! Which runs a command works on.

use chrono::{DateTime, Utc};
use poplake_lake::Entry;
use serde::{Deserialize, Serialize};

use super::condition::Condition;
use crate::{Error, Result};

/// The default selects every run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selector {
    /// Names or ids.
    pub runs: Vec<String>,
    #[serde(alias = "where")]
    pub conditions: Vec<Condition>,
    /// Only the newest so many.
    pub last: Option<usize>,
    pub since: Option<DateTime<Utc>>,
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The matching runs, in history order. A name that no run has is an error, and so is an ambiguous commit.
    pub fn pick<'a>(&self, runs: impl IntoIterator<Item = &'a Entry>) -> Result<Vec<&'a Entry>> {
        let mut picked: Vec<&Entry> = runs.into_iter().collect();
        if let Some(missing) = self.runs.iter().find(|wanted| !picked.iter().any(|entry| answers_to(entry, wanted))) {
            return Err(no_such_run(missing));
        }
        for condition in &self.conditions {
            condition.check_unambiguous(&picked)?;
        }
        picked.retain(|entry| self.matches(entry));
        let older = self.last.map_or(0, |last| picked.len().saturating_sub(last));
        Ok(picked.split_off(older))
    }

    fn matches(&self, entry: &Entry) -> bool {
        (self.runs.is_empty() || self.runs.iter().any(|wanted| answers_to(entry, wanted)))
            && self.conditions.iter().all(|condition| condition.holds(entry))
            && self.since.is_none_or(|since| entry.manifest.time >= since)
    }

    /// The same without linked simulations, unless they are asked for by name. It is an error if none is left.
    pub fn measured(&self, runs: &[Entry]) -> Result<Vec<Entry>> {
        let names_runs = !self.runs.is_empty();
        let picked = self.pick(runs.iter().filter(|entry| names_runs || entry.manifest.replay_of.is_none()))?;
        if picked.is_empty() {
            let cause = if runs.is_empty() { "the lake holds no runs" } else { "no run matches the selection" };
            return Err(Error::Unusable(cause.to_owned()));
        }
        Ok(picked.into_iter().cloned().collect())
    }
}

/// The one run with this name or id.
pub fn one<'a>(runs: &'a [Entry], wanted: &str) -> Result<&'a Entry> {
    match runs.iter().filter(|entry| answers_to(entry, wanted)).collect::<Vec<_>>().as_slice() {
        [] => Err(no_such_run(wanted)),
        [only] => Ok(only),
        several => {
            let ids: Vec<_> = several.iter().map(|entry| entry.manifest.run_id.as_str()).collect();
            Err(Error::Usage(format!(
                "{} runs are named {wanted:?}; give one of their ids: {}",
                ids.len(),
                ids.join(", ")
            )))
        }
    }
}

pub fn answers_to(entry: &Entry, wanted: &str) -> bool {
    entry.manifest.answers_to(wanted) || entry.manifest.name == wanted
}

fn no_such_run(wanted: &str) -> Error {
    Error::Unusable(format!("the lake holds no run with the name or id {wanted:?}; `poplake runs` lists them"))
}
