//! The main job: `ingest`, `metrics`, `report`, and `analyze`, which does all three.

use clap::Args;
use poplake_lake::Entry;
use poplake_query::compare::history::{FOLLOWED, histories};
use poplake_query::engine::Engine;
use poplake_query::measure::Depth;
use poplake_query::select::{answers_to, link_replays};
use poplake_query::study::StudyOptions;
use poplake_report::Thresholds;
use poplake_results::{History, Study};

use crate::cli::{Ideal, IngestFlags, Part, ReportFlags, Select, SeriesFlags, TableFormat};
use crate::context::{Context, runs_of};
use crate::failure::Result;
use crate::ingest::Ingester;
use crate::output::{print, publish, say, terminal, warn};

const INPUTS: &str = "Traces, profiles or results of other tools; folders of them; or their s3://, gs:// or az:// URLs";

#[derive(Args)]
pub struct Ingest {
    #[arg(required = true, value_name = "INPUT", help = INPUTS)]
    inputs: Vec<String>,
    #[command(flatten)]
    flags: IngestFlags,
}

impl Ingest {
    pub async fn run(self, context: &Context) -> Result<()> {
        let ingested =
            Ingester::new(context, context.open_or_new().await?, self.flags).await?.ingest(&self.inputs).await?;
        let line = |(entry, is_new): &(Entry, bool)| {
            vec![
                entry.manifest.run_id.clone(),
                entry.manifest.name.clone(),
                if *is_new { "ingested" } else { "already ingested" }.to_owned(),
            ]
        };
        if ingested.runs.is_empty() {
            return ingested.status();
        }
        let lines: Vec<_> = ingested.runs.iter().map(line).collect();
        let printed = print(poplake_report::table(&["run_id", "name", "outcome"], &lines));
        ingested.status().and(printed)
    }
}

#[derive(Args)]
pub struct Analyze {
    #[arg(required = true, value_name = "INPUT", help = INPUTS)]
    inputs: Vec<String>,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    series: SeriesFlags,
    #[command(flatten)]
    part: Part,
    #[command(flatten)]
    flags: IngestFlags,
}

impl Analyze {
    pub async fn run(mut self, context: &Context) -> Result<()> {
        self.series.ideal = self.series.ideal.or(self.flags.dimemas.then_some(Ideal::Dimemas));
        let engine = context.open_or_new().await?;
        let ingested = Ingester::new(context, engine.clone(), self.flags).await?.ingest(&self.inputs).await?;
        let mut runs = ingested.entries();
        if runs.is_empty() {
            return ingested.status();
        }
        link_replays(&mut runs);
        // Simulations of these runs may have been ingested earlier; only a request for them is worth reading the catalog.
        let catalog =
            if self.series.ideal == Some(Ideal::Dimemas) { runs_of(&engine.lake).await? } else { runs.clone() };
        runs.retain(|entry| entry.manifest.replay_of.is_none());
        let study = study(&engine, &catalog, runs, self.series, self.part, Depth::Detail).await?;
        let (colour, width) = terminal();
        let printed = print(poplake_report::tree(&study, colour, width));
        write_report(&study, &[], self.report).await?;
        ingested.status().and(printed)
    }
}

#[derive(Args)]
pub struct Metrics {
    #[arg(long, value_enum, default_value_t, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    series: SeriesFlags,
    #[command(flatten)]
    part: Part,
}

impl Metrics {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (engine, catalog) = context.open().await?;
        let study =
            study(&engine, &catalog, in_given_order(self.select, &catalog)?, self.series, self.part, Depth::Metrics)
                .await?;
        let (colour, width) = terminal();
        print(match self.format {
            TableFormat::Table => poplake_report::full_tree(&study, colour, width),
            TableFormat::Csv => poplake_report::metrics_csv(&study),
            TableFormat::Json => poplake_report::metrics_json(&study),
        })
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
    series: SeriesFlags,
    #[command(flatten)]
    part: Part,
}

impl Report {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (engine, catalog) = context.open().await?;
        let (study, histories) =
            with_histories(&engine, &catalog, in_given_order(self.select, &catalog)?, self.series, self.part).await?;
        if self.study_json {
            print(serde_json::to_string(&study)?)
        } else {
            write_report(&study, &histories, self.report).await
        }
    }
}

/// Runs named with `--run` keep that order; all others are in history order.
pub fn in_given_order(select: Select, catalog: &[Entry]) -> Result<Vec<Entry>> {
    let selector = select.for_reading(catalog);
    let mut runs = selector.measured(catalog)?;
    runs.sort_by_key(|entry| selector.runs.iter().position(|wanted| answers_to(entry, wanted)));
    Ok(runs)
}

pub async fn study(
    engine: &Engine,
    catalog: &[Entry],
    runs: Vec<Entry>,
    flags: SeriesFlags,
    part: Part,
    depth: Depth,
) -> Result<Study> {
    let options = StudyOptions {
        scope: part.into(),
        uses_dimemas: flags.ideal == Some(Ideal::Dimemas),
        series: flags.options(&runs)?,
        depth,
        duration: poplake_report::duration,
    };
    let study = poplake_query::study::study(engine, catalog, runs, &options).await?;
    study.series.iter().filter_map(|series| series.note.as_ref()).for_each(warn);
    Ok(study)
}

/// A study for a report, and the trends of its runs unless only a part of each is measured.
pub async fn with_histories(
    engine: &Engine,
    catalog: &[Entry],
    runs: Vec<Entry>,
    flags: SeriesFlags,
    part: Part,
) -> Result<(Study, Vec<History>)> {
    let mut in_time_order = runs.clone();
    let study = study(engine, catalog, runs, flags, part, Depth::Detail).await?;
    // Without a commit or an app, runs of one size are more likely different programs than versions of one.
    in_time_order.retain(|entry| study.scope.is_none() && entry.label("commit").or(entry.label("app")).is_some());
    in_time_order.sort_by_key(|entry| entry.manifest.time);
    let histories = histories(&in_time_order, &[], &FOLLOWED)?;
    Ok((study, histories))
}

async fn write_report(study: &Study, histories: &[History], flags: ReportFlags) -> Result<()> {
    let (critical, attention) = flags.colour_limits;
    publish(&flags.out, poplake_report::files_with_history(study, histories, Thresholds { critical, attention }))
        .await?;
    say(format!("wrote {}/report.html and its CSV files", flags.out.trim_end_matches('/')));
    Ok(())
}
