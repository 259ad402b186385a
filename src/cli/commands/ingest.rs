//! `ingest`, `backfill` and `auto-labels`: getting runs into the lake.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::flags::INPUTS;
use crate::output::{TableFormat, print, table};
use crate::verbs::ingest::labels;
use crate::{Error, IngestOptions, Ingested, IngestedRun, Result};

#[derive(Args)]
pub struct Ingest {
    #[arg(required = true, value_name = "INPUT", help = INPUTS)]
    inputs: Vec<String>,
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print the runs")]
    format: TableFormat,
    #[command(flatten)]
    options: IngestOptions,
}

impl Ingest {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        list(&context.lake().await?.ingest(&self.inputs, &self.options).await?, self.format)
    }
}

#[derive(Args)]
pub struct Backfill {
    /// A CSV file with a row for each run: its `time`, its labels, and its `trace` or numbers such as `runtime_s`
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Columns that are labels although they hold numbers
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    label_column: Vec<String>,
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print the runs")]
    format: TableFormat,
    #[command(flatten)]
    options: IngestOptions,
}

impl Backfill {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        if self.options.auto_labels || self.options.time.is_some() || !self.options.value.is_empty() {
            return Err(Error::usage(
                "the table gives each run its time and numbers: leave out --auto-labels, --time and --value",
            ));
        }
        list(&context.lake().await?.backfill(&self.file, &self.label_column, &self.options).await?, self.format)
    }
}

fn list(ingested: &Ingested, format: TableFormat) -> Result<Exit> {
    let row = |IngestedRun { run, outcome, .. }: &IngestedRun| {
        vec![json!(run.id()), json!(run.name()), json!(outcome.to_string())]
    };
    let rows: Vec<_> = ingested.runs.iter().map(row).collect();
    if !rows.is_empty() || format != TableFormat::Table {
        print(table(format, &["run_id", "name", "outcome"], &rows)?)?;
    }
    Ok(Exit::after(&ingested.failures))
}

#[derive(Args)]
pub struct AutoLabels {
    /// The branch that others are compared with [default: the repository's default branch]
    #[arg(long, value_name = "NAME")]
    base_branch: Option<String>,
}

impl AutoLabels {
    pub fn run(self) -> Result<Exit> {
        let found = labels::from_environment(self.base_branch.as_deref());
        let base = found.base_branch.map(|branch| ("base_branch".to_owned(), branch));
        print(found.labels.into_iter().chain(base).map(|(key, value)| format!("{key}={value}\n")).collect::<String>())?;
        Ok(Exit::Done)
    }
}
