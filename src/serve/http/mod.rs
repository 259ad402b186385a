//! The HTTP routes, and their OpenAPI description. A handler reads its parameters, calls a verb and answers.

mod access;
mod answer;
mod jobs;
mod monitor;
mod pages;
mod parameters;
mod results;
mod sql;
mod timeline;
mod upload;

use std::sync::Arc;

use answer::Refusal;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};

use super::service::Service;

pub fn router(service: Arc<Service>) -> Router {
    Router::new()
        .route("/", get(pages::index))
        .route("/view", get(pages::explorer))
        .route("/assets/{*name}", get(pages::asset))
        .route("/openapi.json", get(async || Json(description())))
        .route("/health", get(monitor::health))
        .route("/metrics", get(monitor::prometheus))
        .route("/api/runs", get(results::runs).merge(post(upload::upload).layer(DefaultBodyLimit::disable())))
        .route("/api/jobs", get(jobs::list))
        .route("/api/jobs/{id}", get(jobs::one))
        .route("/api/metrics", get(results::metrics))
        .route("/api/findings", get(results::findings))
        .route("/api/diff", get(results::diff))
        .route("/api/check", get(results::check))
        .route("/api/sql", post(sql::query))
        .route("/api/tables", get(sql::tables))
        .route("/api/timeline", get(timeline::picture))
        .route("/api/timeline/moment", get(timeline::moment))
        .route("/api/timeline/find", get(timeline::find))
        .route("/api/timeline/stretch", get(timeline::stretch))
        .route("/report", get(results::report))
        .route("/history/{*file}", get(results::history))
        .fallback(async || Refusal(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them".into()))
        .layer(axum::middleware::from_fn_with_state(Arc::clone(&service), access::guard))
        .with_state(service)
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "poplake",
        version = "1",
        description = "Query parameters mean what the flags of the same names mean. A parameter without a value is a \
            switch. A refusal is a JSON object whose `error` says why: 400 a bad request, 401 no token, 403 another \
            origin, 413 too large, 422 the lake or a limit is in the way. The header `Poplake-Warnings` holds any \
            warnings, one a line, percent-encoded."
    ),
    security(("bearer" = []), ("basic" = []), ()),
    paths(
        monitor::health,
        monitor::prometheus,
        results::runs,
        upload::upload,
        jobs::list,
        jobs::one,
        results::metrics,
        results::findings,
        results::diff,
        results::check,
        sql::query,
        sql::tables,
        timeline::picture,
        timeline::moment,
        timeline::find,
        timeline::stretch,
        results::report,
        results::history,
    )
)]
struct Routes;

fn description() -> utoipa::openapi::OpenApi {
    let mut description = Routes::openapi();
    let components = description.components.get_or_insert_default();
    components.add_security_scheme("bearer", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    components.add_security_scheme("basic", SecurityScheme::Http(Http::new(HttpAuthScheme::Basic)));
    description
}
