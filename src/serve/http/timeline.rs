//! The routes behind the explorer.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::IntoResponse;
use clap::Args;
use poplake_query::timeline::{Colour, Explorer, Overlay, Request, Sought, to_json};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::answer::{Answer, JSON, Refusal, Shared, typed};
use super::parameters::{Flags, Parameters};
use crate::serve::service::Service;
use crate::{Error, Nanoseconds, Part, Select, StudyOptions};

const MAX_WIDTH: usize = 16_384;
const MAX_LANES: usize = 1024;

#[derive(Args, Deserialize)]
struct Drawn {
    /// The run's name or id [default: the newest run]
    #[arg(long)]
    run: Option<String>,
}

/// Takes the run and a route's own parameters.
async fn open<T: Args + DeserializeOwned>(
    service: &Service,
    mut parameters: Parameters,
) -> Result<(Arc<Explorer>, T), Refusal> {
    let Drawn { run } = parameters.take()?;
    let own = parameters.take()?;
    parameters.finish()?;
    Ok((service.explorers.open(&service.lake, run.as_deref()).await?, own))
}

#[derive(Args, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Drawing {
    /// From this time after the trace's start, as in 250ns, 40ms or 1.5s
    #[arg(long)]
    from: Option<Nanoseconds>,
    /// Up to this time
    #[arg(long)]
    to: Option<Nanoseconds>,
    /// In pixels [default: 1000]
    #[arg(long)]
    width: Option<usize>,
    /// The first of the run's threads and streams to draw, from 0
    #[arg(long)]
    first_row: Option<usize>,
    /// How many of them [default: all]
    #[arg(long)]
    rows: Option<usize>,
    /// More rows than this are folded by rank or node, and only summarised [default: 256]
    #[arg(long)]
    lanes: Option<usize>,
    /// state, call, region, phase, duration or ipc; or ideal, for the replay's waits [default: state]
    #[arg(long, value_parser = only_over_http::<Colour>)]
    colour: Option<Colour>,
    /// Any of messages, critical-path and iterations
    #[arg(long, value_delimiter = ',', value_parser = only_over_http::<Overlay>)]
    #[serde(default)]
    show: Vec<Overlay>,
}

fn only_over_http<T: DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(json!(text))
}

impl Drawing {
    fn request(self) -> Result<Request, Refusal> {
        let within = |name: &str, value: usize, most: usize| match value {
            1.. if value <= most => Ok(value),
            _ => Err(Refusal::bad_request(format!("{name} must lie between 1 and {most}"))),
        };
        let first_row = self.first_row.unwrap_or(0);
        Ok(Request {
            from_ns: self.from.map(|Nanoseconds(ns)| ns),
            to_ns: self.to.map(|Nanoseconds(ns)| ns),
            width: within("width", self.width.unwrap_or(1000), MAX_WIDTH)?,
            rows: first_row..first_row.saturating_add(self.rows.unwrap_or(usize::MAX)),
            max_lanes: within("lanes", self.lanes.unwrap_or(256), MAX_LANES)?,
            colour: self.colour.unwrap_or_default(),
            overlays: self.show,
        })
    }
}

/// What to draw. Whatever is a pixel wide or more comes with its name and exact edges; the rest is summed by pixel.
#[utoipa::path(get, path = "/api/timeline", params(Flags<Drawn>, Flags<Drawing>), responses((status = OK)))]
pub async fn picture(State(service): Shared, parameters: Parameters) -> Answer {
    let (explorer, drawing) = open::<Drawing>(&service, parameters).await?;
    let request = drawing.request()?;
    let picture = service.in_turn(async { Ok(explorer.picture(&request).await?) }).await?;
    Ok(typed(JSON, to_json(&picture).map_err(Error::from)?))
}

#[derive(Args, Deserialize)]
struct Instant {
    /// One of the run's threads and streams, from 0
    #[arg(long)]
    row: usize,
    /// After the trace's start
    #[arg(long)]
    time: Nanoseconds,
    /// Of the calls that are open then, the one to tell about [default: the innermost]
    #[arg(long)]
    call: Option<String>,
}

/// What one thread does at one instant: its calls, with bytes, partners, callers and counters.
#[utoipa::path(get, path = "/api/timeline/moment", params(Flags<Drawn>, Flags<Instant>), responses((status = OK)))]
pub async fn moment(State(service): Shared, parameters: Parameters) -> Answer {
    let (explorer, Instant { row, time, call }) = open(&service, parameters).await?;
    let moment = service.in_turn(async { Ok(explorer.moment(row, time.0, call.as_deref()).await?) }).await?;
    Ok(Json(moment).into_response())
}

#[derive(Args, Deserialize)]
struct Search {
    /// A call's name, or a part of one
    #[arg(long)]
    name: String,
    /// Finds the first that begins after this time [default: finds the longest]
    #[arg(long)]
    after: Option<Nanoseconds>,
    /// Or at that very time, on a later row than this
    #[arg(long)]
    row: Option<usize>,
}

/// The next or the longest call of a name, or null.
#[utoipa::path(get, path = "/api/timeline/find", params(Flags<Drawn>, Flags<Search>), responses((status = OK)))]
pub async fn find(State(service): Shared, parameters: Parameters) -> Answer {
    let (explorer, Search { name, after, row }) = open(&service, parameters).await?;
    let sought = match after {
        Some(Nanoseconds(start_ns)) => Sought::After { start_ns, row: row.unwrap_or(usize::MAX) },
        None => Sought::Longest,
    };
    let found = service.in_turn(async { Ok(explorer.find(&name, sought).await?) }).await?;
    Ok(Json(found).into_response())
}

#[derive(Args, Deserialize)]
struct Stretch {
    /// From this time after the trace's start
    #[arg(long)]
    from: Nanoseconds,
    /// Up to this time
    #[arg(long)]
    to: Nanoseconds,
}

/// The efficiency tree and the profile of a stretch of time, and the SQL behind them.
#[utoipa::path(get, path = "/api/timeline/stretch", params(Flags<Drawn>, Flags<Stretch>), responses((status = OK)))]
pub async fn stretch(State(service): Shared, parameters: Parameters) -> Answer {
    let (explorer, Stretch { from, to }) = open(&service, parameters).await?;
    let select = Select { run: vec![explorer.run_id().to_owned()], ..Select::default() };
    let part = Part { from: Some(from), to: Some(to), ..Part::default() };
    let options = StudyOptions { part, ..StudyOptions::default() };
    let profile = async { Ok(explorer.profile(from.0, to.0).await?) };
    let both = async { futures::try_join!(service.lake.study(&select, &options), profile) };
    let (study, profile) = service.in_turn(both).await?;
    let formulas = study.definitions.iter().find(|definition| definition.name == "parallel_efficiency");
    Ok(Json(json!({
        "definitions": study.definitions,
        "metrics": study.runs.first().map(|run| &run.metrics),
        "metrics_sql": formulas.and_then(|definition| definition.sql.as_ref()),
        "profile": profile,
    }))
    .into_response())
}
