//! The routes that answer what the commands of the same names print.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use clap::Args;
use poplake_report::Format;
use serde::Deserialize;

use super::answer::{Answer, Asking, CSV, HTML, JSON, Refusal, Shared, TEXT, content_type_of};
use super::parameters::{Flags, Parameters};
use crate::output::runs::listing;
use crate::output::{ListFormat, TableFormat};
use crate::{CheckOptions, Judging, Part, RowFormat, Select, SeriesOptions, StudyOptions};

#[derive(Args, Deserialize)]
struct Wanted {
    /// csv for CSV; otherwise the answer is JSON
    #[arg(long, value_enum)]
    format: Option<RowFormat>,
}

/// What the routes that take a selection of runs all accept.
struct Request {
    wants_csv: bool,
    select: Select,
    options: StudyOptions,
}

impl Request {
    fn read(mut parameters: Parameters) -> Result<Self, Refusal> {
        let wants_csv = parameters.take::<Wanted>()?.format == Some(RowFormat::Csv);
        let select = parameters.take()?;
        let options = StudyOptions { series: parameters.take()?, part: parameters.take()? };
        parameters.finish()?;
        Ok(Self { wants_csv, select, options })
    }
}

/// The selected runs, as rows of the runs table.
#[utoipa::path(get, path = "/api/runs", params(Flags<Select>, Flags<Wanted>), responses((status = OK)))]
pub async fn runs(State(service): Shared, parameters: Parameters) -> Answer {
    let request = Request::read(parameters)?;
    let asking = Asking::new(&service);
    let runs = asking.lake.runs(&request.select).await?;
    let (format, content_type) = if request.wants_csv { (TableFormat::Csv, CSV) } else { (TableFormat::Json, JSON) };
    asking.answer(content_type, listing(format, &runs)?)
}

/// Every metric of the selected runs.
#[utoipa::path(
    get,
    path = "/api/metrics",
    params(Flags<Select>, Flags<SeriesOptions>, Flags<Part>, Flags<Wanted>),
    responses((status = OK))
)]
pub async fn metrics(State(service): Shared, parameters: Parameters) -> Answer {
    let request = Request::read(parameters)?;
    let asking = Asking::new(&service);
    let study = service.in_turn(asking.lake.study(&request.select, &request.options)).await?;
    if request.wants_csv {
        asking.answer(CSV, poplake_report::metrics_csv(&study))
    } else {
        asking.answer(JSON, poplake_report::metrics_json(&study))
    }
}

/// The causes of the selected runs' losses.
#[utoipa::path(
    get,
    path = "/api/findings",
    params(Flags<Select>, Flags<SeriesOptions>, Flags<Part>, Flags<Wanted>),
    responses((status = OK))
)]
pub async fn findings(State(service): Shared, parameters: Parameters) -> Answer {
    let request = Request::read(parameters)?;
    let asking = Asking::new(&service);
    let study = service.in_turn(asking.lake.findings(&request.select, &request.options)).await?;
    let (format, content_type) = if request.wants_csv { (Format::Csv, CSV) } else { (Format::Json, JSON) };
    asking.answer(content_type, poplake_report::finding_list(&study, format, usize::MAX))
}

/// The HTML report on the selected runs.
#[utoipa::path(get, path = "/report", params(Flags<Select>, Flags<SeriesOptions>, Flags<Part>), responses((status = OK)))]
pub async fn report(State(service): Shared, parameters: Parameters) -> Answer {
    let request = Request::read(parameters)?;
    let asking = Asking::new(&service);
    let report = service.in_turn(asking.lake.report(&request.select, &request.options)).await?;
    asking.answer(HTML, report.html())
}

/// A file of the history site, such as index.html or badge.svg.
#[utoipa::path(
    get,
    path = "/history/{file}",
    params(("file" = String, Path), Flags<Select>),
    responses((status = OK))
)]
pub async fn history(State(service): Shared, Path(name): Path<String>, parameters: Parameters) -> Answer {
    let request = Request::read(parameters)?;
    let asking = Asking::new(&service);
    let site = service.in_turn(asking.lake.history_site(&request.select, &Judging::default(), &[])).await?;
    let file = site.into_iter().find(|file| file.name == name);
    let file = file.ok_or(Refusal(StatusCode::NOT_FOUND, "the site has no such file".into()))?;
    asking.answer(content_type_of(&name), file.bytes)
}

/// The gate's verdict on the newest selected run of each history.
#[utoipa::path(get, path = "/api/check", params(Flags<Select>), responses((status = OK)))]
pub async fn check(State(service): Shared, mut parameters: Parameters) -> Answer {
    let select = parameters.take()?;
    parameters.finish()?;
    let asking = Asking::new(&service);
    let verdicts = service.in_turn(asking.lake.check(&select, &CheckOptions::default())).await?;
    asking.answer(JSON, poplake_report::verdicts(&verdicts, poplake_report::Format::Json))
}

#[derive(Args, Deserialize)]
struct Pair {
    /// The earlier run's name or id
    #[arg(long)]
    before: String,
    /// The later run's
    #[arg(long)]
    after: String,
    /// [default: json]
    #[arg(long, value_enum)]
    format: Option<ListFormat>,
}

/// The change in runtime between two runs, split by factor, region, call and rank.
#[utoipa::path(get, path = "/api/diff", params(Flags<Pair>, Flags<Part>), responses((status = OK)))]
pub async fn diff(State(service): Shared, mut parameters: Parameters) -> Answer {
    let Pair { before, after, format } = parameters.take()?;
    let part = parameters.take()?;
    parameters.finish()?;
    let asking = Asking::new(&service);
    let diff = service.in_turn(asking.lake.diff(&before, &after, &part)).await?;
    let format = format.unwrap_or(ListFormat::Json);
    let content_type = match format {
        ListFormat::Json => JSON,
        ListFormat::Csv => CSV,
        ListFormat::Table | ListFormat::Markdown => TEXT,
    };
    asking.answer(content_type, poplake_report::diff(&diff, format.into()))
}
