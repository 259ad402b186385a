//! Runs over time: their histories, and the gate that judges the newest.

use std::path::PathBuf;

use clap::Args;
use poplake_lake::Entry;
use poplake_query::compare::history::{FOLLOWED, histories};
use poplake_query::gate::check;
use poplake_query::gate::thresholds::Thresholds;
use poplake_query::measure::add_custom_metrics;
use poplake_report::File;
use poplake_results::Definition;
use serde::{Deserialize, Serialize};

use crate::{Age, Condition, Error, History, Lake, Result, Select, Verdict};

/// What makes a history, and how it is judged.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct Judging {
    /// Further labels that set one history apart from another
    #[arg(long, value_delimiter = ',', value_name = "LABEL,...")]
    pub by: Vec<String>,
    /// Compares each run that does not match with the history of those that do
    #[arg(long, value_name = "K=V")]
    pub baseline: Vec<Condition>,
    /// A TOML file that says which metrics gate, and from what size a change counts
    #[arg(long, value_name = "FILE")]
    pub thresholds: Option<PathBuf>,
}

impl Judging {
    fn read(&self) -> Result<check::CheckOptions> {
        let thresholds = self.thresholds.as_deref().map(Thresholds::read).transpose()?.unwrap_or_default();
        Ok(check::CheckOptions { by: self.by.clone(), baseline: self.baseline.clone(), max_age: None, thresholds })
    }
}

/// What the gate looks at.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CheckOptions {
    /// Further metrics that gate, beside the runtime
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    pub metric: Vec<String>,
    /// Fails with status 3 if a history's newest run is older than this, as in 36h
    #[arg(long, value_name = "AGE")]
    pub max_age: Option<Age>,
    #[command(flatten)]
    pub judging: Judging,
}

/// The lake's runs with their custom metrics added, and every metric's definition.
struct Record {
    runs: Vec<Entry>,
    definitions: Vec<Definition>,
}

impl Record {
    fn per_run_definitions(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().filter(|definition| definition.sql.is_some())
    }

    fn histories(&self, runs: Vec<&Entry>, by: &[String], metrics: &[&str]) -> Result<Vec<History>> {
        let is_known = |metric: &str| self.per_run_definitions().any(|definition| definition.name == metric);
        if let Some(unknown) = metrics.iter().find(|metric| !is_known(metric)) {
            return Err(Error::usage(format!(
                "{unknown} is no metric of a single run; `poplake reference metrics` lists them"
            )));
        }
        let histories = histories(runs, by, metrics)?;
        if histories.is_empty() {
            return Err(Error::unusable("the selection holds no complete, measured run"));
        }
        Ok(histories)
    }
}

impl Lake {
    /// Judges the newest selected run of each history against its predecessors.
    pub async fn check(&self, select: &Select, options: &CheckOptions) -> Result<Vec<Verdict>> {
        let mut judging = options.judging.read()?;
        judging.max_age = options.max_age.map(|Age(age)| age);
        for metric in &options.metric {
            judging.thresholds.add_gate(metric.clone());
        }
        let record = self.record().await?;
        self.warn_of_unknown_keys(&judging.baseline, &record.runs);
        let selector = self.selector(select, &record.runs);
        Ok(check::check(&self.engine.lake, &record.runs, &selector, &judging, &record.definitions).await?)
    }

    /// These metrics over commits, or else the runtime; and the metrics' definitions.
    pub(crate) async fn history(
        &self,
        select: &Select,
        judging: &Judging,
        metrics: &[String],
    ) -> Result<(Vec<History>, Vec<Definition>)> {
        let judging = judging.read()?;
        let record = self.record().await?;
        let metrics =
            if metrics.is_empty() { vec!["runtime_ns"] } else { metrics.iter().map(String::as_str).collect() };
        let runs = self.selector(select, &record.runs).pick(&record.runs)?;
        Ok((record.histories(runs, &judging.by, &metrics)?, record.definitions))
    }

    /// A static site with the trends of these metrics, or else of every factor.
    pub(crate) async fn history_site(
        &self,
        select: &Select,
        judging: &Judging,
        metrics: &[String],
    ) -> Result<Vec<File>> {
        let judging = judging.read()?;
        let record = self.record().await?;
        let mut metrics: Vec<&str> = metrics.iter().map(String::as_str).collect();
        if metrics.is_empty() {
            let custom = record.per_run_definitions().filter(|definition| definition.group == "custom");
            metrics = FOLLOWED.into_iter().chain(custom.map(|definition| definition.name.as_str())).collect();
        }
        self.warn_of_unknown_keys(&judging.baseline, &record.runs);
        let selector = self.selector(select, &record.runs);
        let histories = record.histories(selector.pick(&record.runs)?, &judging.by, &metrics)?;
        let verdicts = check::check(&self.engine.lake, &record.runs, &selector, &judging, &record.definitions).await?;
        Ok(poplake_report::site(&histories, &verdicts, &record.definitions))
    }

    async fn record(&self) -> Result<Record> {
        let mut runs = self.catalog().await?;
        let definitions = add_custom_metrics(&self.engine, &mut runs).await?;
        Ok(Record { runs, definitions })
    }
}
