//! `history`, `check` and `diff`: runs over time.

use std::path::PathBuf;

use chrono::TimeDelta;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use poplake_query::compare::check::{CheckOptions, check};
use poplake_query::compare::history::{FOLLOWED, histories};
use poplake_query::compare::thresholds::Thresholds;
use poplake_query::measure::add_custom_metrics;
use poplake_query::select::{self, Condition};
use poplake_report::Format;
use poplake_results::Status;

use crate::cli::{Select, units, warn_of_unknown_keys};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::{print, publish, say, warn_if_partial};

#[derive(ValueEnum, Clone, Copy, Default)]
enum Listing {
    #[default]
    #[value(alias = "text")]
    Table,
    Markdown,
    Csv,
    Json,
}

impl From<Listing> for Format {
    fn from(listing: Listing) -> Self {
        match listing {
            Listing::Table => Self::Text,
            Listing::Markdown => Self::Markdown,
            Listing::Csv => Self::Csv,
            Listing::Json => Self::Json,
        }
    }
}

#[derive(ValueEnum, Clone, Copy, Default)]
enum VerdictFormat {
    #[default]
    #[value(alias = "table")]
    Text,
    Markdown,
    Junit,
    Json,
}

/// What makes a history, and how it is judged.
#[derive(Args)]
struct Judging {
    /// Further labels that set one history apart from another
    #[arg(long, value_delimiter = ',', value_name = "LABEL,...")]
    by: Vec<String>,
    /// Compares each run that does not match with the history of those that do
    #[arg(long, value_name = "K=V")]
    baseline: Vec<Condition>,
    /// A TOML file that says which metrics gate, and from what size a change counts
    #[arg(long, value_name = "FILE")]
    thresholds: Option<PathBuf>,
}

impl Judging {
    fn options(self) -> Result<CheckOptions> {
        let thresholds = self.thresholds.as_deref().map(Thresholds::read).transpose()?.unwrap_or_default();
        Ok(CheckOptions { by: self.by, baseline: self.baseline, max_age: None, thresholds })
    }
}

#[derive(Args)]
pub struct History {
    /// The metrics to follow [default: runtime_ns; for --out, every factor]
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    metric: Vec<String>,
    #[arg(long, value_enum, default_value_t, help = "How to print them")]
    format: Listing,
    /// Writes a static site with an index, trends and status badges, and prints nothing
    #[arg(long, value_parser = NonEmptyStringValueParser::new(), value_name = "DIR|URL")]
    out: Option<String>,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    select: Select,
}

impl History {
    pub async fn run(self, context: &Context) -> Result<()> {
        let options = self.judging.options()?;
        let (engine, mut catalog) = context.open().await?;
        let selector = self.select.for_reading(&catalog);
        warn_of_unknown_keys(&options.baseline, &catalog);
        let definitions = add_custom_metrics(&engine, &mut catalog).await?;
        let per_run = || definitions.iter().filter(|definition| definition.sql.is_some());
        let mut metrics: Vec<&str> = self.metric.iter().map(String::as_str).collect();
        if let Some(unknown) = metrics.iter().find(|metric| per_run().all(|definition| definition.name != **metric)) {
            return Err(Failure::usage(format!(
                "{unknown} is no metric of a single run; `poplake reference metrics` lists them"
            )));
        }
        if metrics.is_empty() {
            let custom =
                per_run().filter(|definition| definition.group == "custom").map(|definition| definition.name.as_str());
            metrics =
                if self.out.is_some() { FOLLOWED.into_iter().chain(custom).collect() } else { vec!["runtime_ns"] };
        }
        let histories = histories(selector.pick(&catalog)?, &options.by, &metrics)?;
        if histories.is_empty() {
            return Err(Failure::unusable("the selection holds no complete, measured run"));
        }
        let Some(out) = self.out else {
            return print(poplake_report::histories(&histories, &definitions, self.format.into()));
        };
        let verdicts = check(&engine.lake, &catalog, &selector, &options, &definitions).await?;
        publish(&out, poplake_report::site(&histories, &verdicts, &definitions)).await?;
        say(format!("wrote {}/index.html", out.trim_end_matches('/')));
        Ok(())
    }
}

#[derive(Args)]
pub struct Check {
    #[arg(long, value_enum, default_value_t, help = "How to print the verdicts")]
    format: VerdictFormat,
    /// Further metrics that gate, beside the runtime
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    metric: Vec<String>,
    /// Fails with status 3 if a history's newest run is older than this, as in 36h
    #[arg(long, value_parser = units::age, value_name = "AGE")]
    max_age: Option<TimeDelta>,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    select: Select,
}

impl Check {
    pub async fn run(self, context: &Context) -> Result<()> {
        let mut options = CheckOptions { max_age: self.max_age, ..self.judging.options()? };
        self.metric.into_iter().for_each(|metric| options.thresholds.add_gate(metric));
        let (engine, mut catalog) = context.open().await?;
        let definitions = add_custom_metrics(&engine, &mut catalog).await?;
        warn_of_unknown_keys(&options.baseline, &catalog);
        let verdicts =
            check(&engine.lake, &catalog, &self.select.for_reading(&catalog), &options, &definitions).await?;
        let format = match self.format {
            VerdictFormat::Text => Format::Text,
            VerdictFormat::Markdown => Format::Markdown,
            VerdictFormat::Junit => Format::Junit,
            VerdictFormat::Json => Format::Json,
        };
        let printed = print(poplake_report::verdicts(&verdicts, format));
        if verdicts.iter().any(|verdict| verdict.status == Status::Regression) {
            Err(Failure::Regression)
        } else {
            printed
        }
    }
}

#[derive(Args)]
pub struct Diff {
    /// The earlier run's name or id
    #[arg(value_name = "A")]
    before: String,
    /// The later run's
    #[arg(value_name = "B")]
    after: String,
    #[arg(long, value_enum, default_value_t, help = "How to print it")]
    format: Listing,
}

impl Diff {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (engine, catalog) = context.open().await?;
        let runs = [select::one(&catalog, &self.before)?, select::one(&catalog, &self.after)?];
        runs.into_iter().for_each(warn_if_partial);
        print(poplake_report::diff(
            &poplake_query::compare::diff::diff(&engine, runs[0], runs[1]).await?,
            self.format.into(),
        ))
    }
}
