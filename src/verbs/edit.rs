//! Changing runs. Every change is a new object in the lake.

use std::collections::BTreeMap;

use chrono::Utc;
use clap::Args;
use futures::{StreamExt, TryStreamExt};
use poplake_lake::{Acceptance, Edit, Entry};
use poplake_query::measure::add_custom_metrics;
use poplake_query::select::answers_to;
use serde::{Deserialize, Serialize};

use crate::{Age, Error, Lake, Result, Run, Select};

const EDITS_AT_ONCE: usize = 16;

/// A selection that has to be made on purpose: the default selects nothing, and is refused.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Targets {
    /// Every run of the lake, or every run that shares a name given with --run
    #[arg(long)]
    pub all: bool,
    /// Only runs whose history time lies further back than this. It may then be that there is none.
    #[arg(skip)]
    pub older_than: Option<Age>,
    #[command(flatten)]
    pub select: Select,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Change {
    /// Sets labels; `None` takes one away.
    Label(BTreeMap<String, Option<String>>),
    /// Makes a run the new normal of its history, or takes that back.
    Accept(bool),
    /// Makes it the new normal of one metric or of all, with a reason that the history shows.
    AcceptChange {
        metric: Option<String>,
        reason: Option<String>,
    },
    /// Takes that back for one metric.
    Unaccept(String),
    /// Leaves a run out of histories and checks, or takes that back.
    Exclude(bool),
    /// Gives up the tables that grow with the trace, and keeps the results.
    DropIntervals,
    Remove,
}

impl Lake {
    /// The runs that a change would be meant for. Whatever looks like a slip is refused.
    pub async fn targets(&self, targets: &Targets) -> Result<Vec<Run>> {
        let Targets { all, older_than, select } = targets;
        if select.selector().is_empty() && !all && older_than.is_none() {
            return Err(Error::usage("select runs with --run, --where, --last or --since, or say --all"));
        }
        let catalog = self.catalog().await?;
        let mut runs = select.checked_selector(&catalog)?.pick(&catalog)?;
        match older_than {
            Some(Age(age)) => runs.retain(|entry| Utc::now() - entry.manifest.time > *age),
            None if runs.is_empty() => return Err(Error::unusable("no run matches the selection")),
            None if *all => {}
            None => select.run.iter().try_for_each(|name| refuse_namesakes(&runs, name))?,
        }
        Ok(runs.into_iter().cloned().map(Run).collect())
    }

    pub async fn change(&self, runs: &[Run], change: Change) -> Result<()> {
        if let Change::AcceptChange { metric: Some(metric), .. } = &change {
            self.check_metric(metric, runs).await?;
        }
        let edit = match change {
            Change::Label(changes) => Edit::Label(changes),
            Change::Accept(accepted) => Edit::Accept(accepted),
            Change::AcceptChange { metric, reason } => Edit::AcceptChange(Acceptance { metric, reason }),
            Change::Unaccept(metric) => Edit::Unaccept(metric),
            Change::Exclude(excluded) => Edit::Exclude(excluded),
            Change::DropIntervals => Edit::DropIntervals,
            Change::Remove => Edit::Remove,
        };
        let edits: Vec<_> = runs.iter().map(|run| self.edit(run.0.clone(), edit.clone())).collect();
        futures::stream::iter(edits).buffer_unordered(EDITS_AT_ONCE).try_collect().await
    }

    /// A misspelt name would accept nothing.
    async fn check_metric(&self, name: &str, runs: &[Run]) -> Result<()> {
        let mut entries: Vec<Entry> = runs.iter().map(|run| run.0.clone()).collect();
        let definitions = add_custom_metrics(&self.engine, &mut entries).await?;
        let (metric, _part) = name.split_once('@').unwrap_or((name, ""));
        if definitions.iter().all(|definition| definition.name != metric) {
            return Err(Error::usage(format!("{metric} is no metric; `poplake reference metrics` lists them")));
        }
        Ok(())
    }

    async fn edit(&self, mut entry: Entry, edit: Edit) -> Result<()> {
        Ok(self.engine.lake.edit(&mut entry, edit).await?)
    }

    /// Adds the labels that a stored run lacks, and warns of those on which it disagrees.
    pub(crate) async fn merge_labels(&self, stored: &mut Entry, labels: &BTreeMap<String, String>) -> Result<()> {
        let mut added = BTreeMap::new();
        for (key, value) in labels {
            match stored.label(key) {
                None => drop(added.insert(key.clone(), Some(value.clone()))),
                Some(kept) if kept != value => self.warn(format!(
                    "{} is stored already, as {} with {key}={kept}; `poplake label` changes that to {value}",
                    stored.manifest.name, stored.manifest.run_id
                )),
                Some(_) => {}
            }
        }
        if !added.is_empty() {
            self.engine.lake.edit(stored, Edit::Label(added)).await?;
        }
        Ok(())
    }
}

fn refuse_namesakes(runs: &[&Entry], name: &str) -> Result<()> {
    let named = runs.iter().filter(|entry| answers_to(entry, name));
    let ids: Vec<&str> = named.map(|entry| entry.manifest.run_id.as_str()).collect();
    if ids.len() > 1 {
        let (count, ids) = (ids.len(), ids.join(", "));
        return Err(Error::usage(format!(
            "{count} runs are named {name:?}; give one of their ids: {ids}; or say --all"
        )));
    }
    Ok(())
}
