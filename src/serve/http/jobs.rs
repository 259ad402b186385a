//! The state of ingests.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;

use super::answer::{Refusal, Shared};
use crate::serve::jobs::Job;

/// The last 1000 ingests since the service started, the newest first.
#[utoipa::path(get, path = "/api/jobs", responses((status = OK, body = Vec<Job>)))]
pub async fn list(State(service): Shared) -> Json<Vec<Job>> {
    Json(service.jobs.newest_first())
}

/// One ingest.
#[utoipa::path(get, path = "/api/jobs/{id}", params(("id" = u64, Path)), responses((status = OK, body = Job)))]
pub async fn one(State(service): Shared, Path(id): Path<u64>) -> Result<Json<Job>, Refusal> {
    let job = service.jobs.get(id);
    job.map(Json).ok_or(Refusal(StatusCode::NOT_FOUND, "there is no such job since the service started".into()))
}
