//! Runs over time: their histories, and the gate that judges the newest.

use std::collections::HashSet;
use std::path::PathBuf;

use clap::Args;
use poplake_lake::Entry;
use poplake_query::compare::history::{FOLLOWED, check_labels, histories};
use poplake_query::compare::series::PER_ITERATION;
use poplake_query::gate::{self, Thresholds};
use poplake_query::measure::add_custom_metrics;
use poplake_query::select::Selector;
use poplake_report::File;
use poplake_results::Definition;
use serde::{Deserialize, Serialize};

use crate::{Age, Comparison, Condition, Error, History, Lake, Part, Result, Select, Verdict, git};

/// The labels that a bare name of a release may be the value of, beside the commit.
const RELEASE_LABELS: [&str; 3] = ["version", "release", "tag"];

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
    #[command(flatten)]
    pub part: Part,
}

impl Judging {
    /// `gated` are further metrics that gate.
    fn read(&self, gated: &[String]) -> Result<gate::CheckOptions> {
        let mut thresholds = self.thresholds.as_deref().map(Thresholds::read).transpose()?.unwrap_or_default();
        gated.iter().for_each(|metric| thresholds.add_gate(metric.clone()));
        Ok(gate::CheckOptions { by: self.by.clone(), baseline: self.baseline.clone(), max_age: None, thresholds })
    }
}

/// What the gate looks at.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CheckOptions {
    /// Further metrics that gate, beside the runtime; METRIC@NAME is that of a region or a phase
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    pub metric: Vec<String>,
    /// Fails with status 3 if a history's newest run is older than this, as in 36h, or it has missed a night
    #[arg(long, value_name = "AGE")]
    pub max_age: Option<Age>,
    #[command(flatten)]
    pub judging: Judging,
}

/// The lake's runs with every metric in question, and which of them are selected.
struct Record {
    runs: Vec<Entry>,
    definitions: Vec<Definition>,
    selector: Selector,
}

impl Record {
    fn histories(&self, by: &[String], metrics: &[&str]) -> Result<Vec<History>> {
        let histories = histories(self.selector.pick(&self.runs)?, by, metrics)?;
        if histories.is_empty() {
            return Err(Error::unusable("the selection holds no complete, measured run"));
        }
        Ok(histories)
    }

    /// `K=V` as it is. A bare name is a version, release or tag that a run has, or else a commit.
    fn release(&self, name: &str) -> Condition {
        let is_met = |condition: &Condition| self.runs.iter().any(|entry| condition.holds(entry));
        let labelled = || RELEASE_LABELS.iter().chain(&["commit"]).map(|key| Condition::equal(key, name)).find(is_met);
        let committed = || Condition::equal("commit", git::commit(name).as_deref().unwrap_or(name));
        name.parse().ok().or_else(labelled).unwrap_or_else(committed)
    }
}

impl Lake {
    /// Judges the newest selected run of each history against its predecessors.
    pub async fn check(&self, select: &Select, options: &CheckOptions) -> Result<Vec<Verdict>> {
        let mut rules = options.judging.read(&options.metric)?;
        rules.max_age = options.max_age.map(|Age(age)| age);
        let record = self.record(select, &options.judging, rules.thresholds.metric_names().collect()).await?;
        self.verdicts(&record, &rules).await
    }

    /// Compares two releases or commits over all selected benchmarks. Each is a name, or a condition such as `K=V`.
    pub async fn compare(
        &self,
        releases: [&str; 2],
        select: &Select,
        metrics: &[String],
        judging: &Judging,
    ) -> Result<Comparison> {
        let rules = judging.read(metrics)?;
        let record = self.record(select, judging, rules.thresholds.metric_names().collect()).await?;
        let [before, after] = releases.map(|name| record.release(name));
        let runs = record.selector.pick(&record.runs)?;
        Ok(gate::compare_releases(&runs, [&before, &after], &rules, &record.definitions)?)
    }

    /// These metrics over commits, or else the runtime; and the metrics' definitions.
    pub(crate) async fn history(
        &self,
        select: &Select,
        judging: &Judging,
        metrics: &[String],
    ) -> Result<(Vec<History>, Vec<Definition>)> {
        judging.read(&[])?;
        let metrics =
            if metrics.is_empty() { vec!["runtime_ns"] } else { metrics.iter().map(String::as_str).collect() };
        let record = self.record(select, judging, metrics.clone()).await?;
        Ok((record.histories(&judging.by, &metrics)?, record.definitions))
    }

    /// A static site with the trends of these metrics, or else of every factor.
    pub(crate) async fn history_site(
        &self,
        select: &Select,
        judging: &Judging,
        metrics: &[String],
    ) -> Result<Vec<File>> {
        let rules = judging.read(&[])?;
        let mut metrics: Vec<&str> = metrics.iter().map(String::as_str).collect();
        let needed = metrics.iter().copied().chain(rules.thresholds.metric_names()).collect();
        let record = self.record(select, judging, needed).await?;
        if metrics.is_empty() {
            let custom = record.definitions.iter().filter(|definition| definition.group == "custom");
            let followed = FOLLOWED.into_iter().chain(custom.map(|definition| definition.name.as_str()));
            metrics = followed.chain(rules.thresholds.metric_names()).collect();
            let mut seen = HashSet::new();
            metrics.retain(|metric| seen.insert(*metric));
        }
        let histories = record.histories(&judging.by, &metrics)?;
        Ok(poplake_report::site(&histories, &self.verdicts(&record, &rules).await?, &record.definitions))
    }

    async fn verdicts(&self, record: &Record, rules: &gate::CheckOptions) -> Result<Vec<Verdict>> {
        self.warn_of_unknown_keys(&rules.baseline, &record.runs);
        let checked = gate::check(&self.engine, &record.runs, &record.selector, rules, &record.definitions).await?;
        checked.notices.iter().for_each(|notice| self.warn(poplake_report::notice(notice)));
        Ok(checked.verdicts)
    }

    async fn record(&self, select: &Select, judging: &Judging, metrics: Vec<&str>) -> Result<Record> {
        let mut runs = self.catalog().await?;
        check_labels(&judging.by, &runs)?;
        let selector = self.selector(select, &runs);
        let selection = (&selector, judging.by.as_slice());
        let mut definitions = add_custom_metrics(&self.engine, &mut runs).await?;
        let focus = judging.part.focus()?;
        if !focus.is_whole() && gate::narrow_recent(&self.engine, &mut runs, &focus, selection).await? {
            self.warn(PER_ITERATION);
        }
        gate::add_derived_metrics(&self.engine, &mut runs, &mut definitions, &metrics, selection).await?;
        Ok(Record { runs, definitions, selector })
    }
}
