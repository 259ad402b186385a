//! `history`, `check` and `compare`: runs over time.

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use poplake_report::Format;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::output::{ListFormat, print, publish_site, say};
use crate::{CheckOptions, Judging, Result, Select, Status, Verdict};

#[derive(Args)]
pub struct History {
    /// The metrics to follow [default: runtime_ns; for --out, every factor]
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    metric: Vec<String>,
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print them")]
    format: ListFormat,
    /// Writes a static site with an index, trends and status badges, and prints nothing
    #[arg(long, value_parser = NonEmptyStringValueParser::new(), value_name = "DIR|URL")]
    out: Option<String>,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    select: Select,
}

impl History {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let lake = context.lake().await?;
        if let Some(out) = self.out {
            publish_site(&out, lake.history_site(&self.select, &self.judging, &self.metric).await?).await?;
            say(format!("wrote {}/index.html", out.trim_end_matches('/')));
        } else {
            let (histories, definitions) = lake.history(&self.select, &self.judging, &self.metric).await?;
            print(poplake_report::histories(&histories, &definitions, self.format.into()))?;
        }
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct Check {
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print the verdicts")]
    format: VerdictFormat,
    #[command(flatten)]
    options: CheckOptions,
    #[command(flatten)]
    select: Select,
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

impl From<VerdictFormat> for Format {
    fn from(format: VerdictFormat) -> Self {
        match format {
            VerdictFormat::Text => Self::Text,
            VerdictFormat::Markdown => Self::Markdown,
            VerdictFormat::Junit => Self::Junit,
            VerdictFormat::Json => Self::Json,
        }
    }
}

impl Check {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let verdicts = context.lake().await?.check(&self.select, &self.options).await?;
        let printed = print(poplake_report::verdicts(&verdicts, self.format.into()));
        let obstacles: Vec<String> = verdicts.iter().filter_map(obstacle).collect();
        if !obstacles.is_empty() {
            obstacles.iter().for_each(|obstacle| say(format!("error: {obstacle}")));
            return Ok(Exit::Incomplete);
        }
        if verdicts.iter().any(|verdict| verdict.status == Status::Regression) {
            return Ok(Exit::Regression);
        }
        printed.map(|()| Exit::Done)
    }
}

fn obstacle(verdict: &Verdict) -> Option<String> {
    Some(format!("{}: {}", verdict.key, poplake_report::obstacle(verdict)?))
}

#[derive(Args)]
pub struct Compare {
    /// The earlier release: a version, tag or commit, or a label as K=V
    #[arg(value_name = "A")]
    before: String,
    /// The later one
    #[arg(value_name = "B")]
    after: String,
    /// Further metrics to compare, beside the runtime
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    metric: Vec<String>,
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print it")]
    format: ListFormat,
    #[command(flatten)]
    judging: Judging,
    #[command(flatten)]
    select: Select,
}

impl Compare {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let releases = [self.before.as_str(), self.after.as_str()];
        let comparison = context.lake().await?.compare(releases, &self.select, &self.metric, &self.judging).await?;
        print(poplake_report::comparison(&comparison, self.format.into()))?;
        Ok(Exit::Done)
    }
}
