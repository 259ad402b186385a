//! SQL over HTTP.

use axum::Json;
use axum::extract::State;
use clap::Args;
use serde::Deserialize;

use super::answer::{Answer, CSV, JSON, Refusal, Shared, TEXT, typed};
use super::parameters::{Flags, Parameters};
use crate::RowFormat;
use crate::serve::assignment::Task;
use crate::serve::spawn;
use crate::verbs::sql::describe::Relation;

#[derive(Args, Deserialize)]
struct Wanted {
    /// The answer's format [default: json]
    #[arg(long, value_enum)]
    format: Option<RowFormat>,
}

/// One read-only query. Closing the connection cancels it.
#[utoipa::path(post, path = "/api/sql", params(Flags<Wanted>), request_body = String, responses((status = OK)))]
pub async fn query(State(service): Shared, mut parameters: Parameters, statement: String) -> Answer {
    let format = parameters.take::<Wanted>()?.format.unwrap_or(RowFormat::Json);
    parameters.finish()?;
    let assignment = service.assignment(Task::Query { statement, format, max_rows: service.limits.max_rows });
    let rows = service.in_turn(spawn::answer(&assignment)).await?;
    let content_type = match format {
        RowFormat::Table => TEXT,
        RowFormat::Csv => CSV,
        RowFormat::Json => JSON,
        RowFormat::Lines => "application/jsonl",
        RowFormat::Parquet => "application/vnd.apache.parquet",
        RowFormat::Arrow => "application/vnd.apache.arrow.stream",
    };
    Ok(typed(content_type, rows))
}

/// Every table and view, with its columns and their meanings.
#[utoipa::path(get, path = "/api/tables", responses((status = OK, body = Vec<Relation>)))]
pub async fn tables(State(service): Shared) -> Result<Json<Vec<Relation>>, Refusal> {
    Ok(Json(service.in_turn(service.lake.relations()).await?))
}
