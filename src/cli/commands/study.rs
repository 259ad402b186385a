//! The main job: `metrics`, `findings`, `report`, and `analyze`, which ingests and does them all.

use clap::Args;
use poplake_report::Thresholds;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::flags::{INPUTS, ReportFlags};
use crate::output::{ListFormat, TableFormat, print, publish, say, terminal};
use crate::{Ideal, IngestOptions, Result, Select, StudyOptions, verbs};

#[derive(Args)]
pub struct Analyze {
    #[arg(required = true, value_name = "INPUT", help = INPUTS)]
    inputs: Vec<String>,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    study: StudyOptions,
    #[command(flatten)]
    ingest: IngestOptions,
}

impl Analyze {
    pub async fn run(mut self, context: &Context) -> Result<Exit> {
        if self.ingest.dimemas {
            self.study.series.ideal.get_or_insert(Ideal::Dimemas);
        }
        let lake = context.lake().await?;
        let ingested = lake.ingest(&self.inputs, &self.ingest).await?;
        if !ingested.runs.is_empty() {
            let report = lake.report_on(&ingested, &self.study).await?;
            let (colour, width) = terminal();
            let printed = print(poplake_report::tree(&report.study, colour, width));
            write_report(&report, &self.report).await?;
            printed?;
        }
        Ok(Exit::after(&ingested.failures))
    }
}

#[derive(Args)]
pub struct Metrics {
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    options: StudyOptions,
}

impl Metrics {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let study = context.lake().await?.study(&self.select, &self.options).await?;
        let (colour, width) = terminal();
        print(match self.format {
            TableFormat::Table => poplake_report::full_tree(&study, colour, width),
            TableFormat::Csv => poplake_report::metrics_csv(&study),
            TableFormat::Json => poplake_report::metrics_json(&study),
        })?;
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct Findings {
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print them")]
    format: ListFormat,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    options: StudyOptions,
}

impl Findings {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let study = context.lake().await?.findings(&self.select, &self.options).await?;
        let (_, width) = terminal();
        print(poplake_report::finding_list(&study, self.format.into(), width))?;
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    report: ReportFlags,
    /// Prints the data behind the report as JSON, and writes no files
    #[arg(long, hide = true)]
    study_json: bool,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    options: StudyOptions,
}

impl Report {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let report = context.lake().await?.report(&self.select, &self.options).await?;
        if self.study_json {
            print(serde_json::to_string(&report.study)?)?;
        } else {
            write_report(&report, &self.report).await?;
        }
        Ok(Exit::Done)
    }
}

async fn write_report(report: &verbs::study::Report, flags: &ReportFlags) -> Result<()> {
    let (critical, attention) = flags.colour_limits;
    publish(&flags.out, report.files(Thresholds { critical, attention })).await?;
    say(format!("wrote {}/report.html and its CSV files", flags.out.trim_end_matches('/')));
    Ok(())
}
