//! `history` and `check`: runs over time.

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};
use poplake_report::Format;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::output::{ListFormat, print, publish, say};
use crate::{CheckOptions, Judging, Result, Select, Status};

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
            publish(&out, lake.history_site(&self.select, &self.judging, &self.metric).await?).await?;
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
        if verdicts.iter().any(|verdict| verdict.status == Status::Regression) {
            return Ok(Exit::Regression);
        }
        printed.map(|()| Exit::Done)
    }
}
