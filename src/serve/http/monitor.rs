//! The routes for monitoring systems.

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use super::answer::{Answer, Shared, typed};

/// Whether the service is up. It needs no token.
#[utoipa::path(get, path = "/health", responses((status = OK)))]
pub async fn health() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

/// The service's counters, for Prometheus.
#[utoipa::path(get, path = "/metrics", responses((status = OK)))]
pub async fn prometheus(State(service): Shared) -> Answer {
    let counters = &service.counters;
    let runs = service.lake.catalog().await?.len();
    let series = [
        counter("http_requests_total", "HTTP requests", counters.requests.get()),
        counter("queries_total", "SQL queries, metrics and reports asked for over HTTP", counters.queries.get()),
        counter("failed_queries_total", "Those that failed", counters.failed_queries.get()),
        counter("ingested_runs_total", "Runs added from uploads and the inbox", counters.ingested_runs.get()),
        counter("failed_ingests_total", "Uploads and inbox traces that were refused", counters.failed_ingests.get()),
        gauge("runs", "Runs in the lake", runs),
        gauge("pending_jobs", "Ingests waiting or running", service.jobs.pending()),
    ];
    Ok(typed("text/plain; version=0.0.4", series.concat()))
}

fn counter(name: &str, help: &str, value: u64) -> String {
    series("counter", name, help, value)
}

fn gauge(name: &str, help: &str, value: usize) -> String {
    series("gauge", name, help, value as u64)
}

fn series(kind: &str, name: &str, help: &str, value: u64) -> String {
    format!("# HELP poplake_{name} {help}\n# TYPE poplake_{name} {kind}\npoplake_{name} {value}\n")
}
