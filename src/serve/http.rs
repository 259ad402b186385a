//! The HTTP routes. `assets/openapi.json` describes them.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::extract::{DefaultBodyLimit, Path, RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use clap::Parser;
use poplake_query::compare::check::{CheckOptions, check};
use poplake_query::compare::history::{FOLLOWED, histories};
use poplake_query::measure::{Depth, add_custom_metrics};
use poplake_query::select::Selector;
use serde_json::json;

use super::{Service, access, jobs, upload, worker};
use crate::cli::{Part, Select, SeriesFlags, TableFormat};
use crate::commands::runs::listing;
use crate::commands::study::{in_given_order, study, with_histories};
use crate::context::runs_of;
use crate::failure::Failure;
use crate::sql::format::Format;

const JSON: &str = "application/json";
const CSV: &str = "text/csv; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";

pub type Shared = State<Arc<Service>>;
pub type Answer = Result<Response, Refusal>;

pub struct Refusal(pub StatusCode, pub String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

impl<E: Into<Failure>> From<E> for Refusal {
    fn from(error: E) -> Self {
        match error.into() {
            Failure::Usage(message) => Self(StatusCode::BAD_REQUEST, message),
            other => Self(StatusCode::UNPROCESSABLE_ENTITY, other.to_string()),
        }
    }
}

pub fn router(service: Arc<Service>) -> Router {
    let asset = |content_type, text: &'static str| get(move || std::future::ready(typed(content_type, text)));
    Router::new()
        .route("/", asset("text/html; charset=utf-8", include_str!("assets/index.html")))
        .route("/app.js", asset("text/javascript", include_str!("assets/app.js")))
        .route("/app.css", asset("text/css", include_str!("assets/app.css")))
        .route("/openapi.json", asset(JSON, include_str!("assets/openapi.json")))
        .route("/health", asset(JSON, "{\"status\":\"ok\"}"))
        .route("/metrics", get(prometheus))
        .route("/api/runs", get(runs).merge(post(upload::upload).layer(DefaultBodyLimit::disable())))
        .route("/api/jobs", get(jobs::list))
        .route("/api/jobs/{id}", get(jobs::status))
        .route("/api/metrics", get(metrics))
        .route("/api/sql", post(sql))
        .route("/report", get(report))
        .route("/history/{*file}", get(history))
        .fallback(async || Refusal(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them".into()))
        .layer(axum::middleware::from_fn_with_state(Arc::clone(&service), access::guard))
        .with_state(service)
}

fn typed(content_type: &'static str, body: impl IntoResponse) -> Response {
    ([(header::CONTENT_TYPE, content_type)], body).into_response()
}

#[derive(Parser)]
struct Selection {
    #[arg(long, value_enum, default_value = "json")]
    format: Format,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    series: SeriesFlags,
    #[command(flatten)]
    part: Part,
}

/// Reads a query string as the flags of the same names, so that both mean the same.
pub fn flags<T: Parser>(pairs: impl Iterator<Item = (String, String)>) -> Result<T, Refusal> {
    let flag = |(name, value): (String, String)| {
        if value.is_empty() { format!("--{name}") } else { format!("--{name}={value}") }
    };
    T::try_parse_from(std::iter::once(String::new()).chain(pairs.map(flag))).map_err(|error| {
        let complaint = error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned();
        Refusal(StatusCode::BAD_REQUEST, complaint)
    })
}

pub fn pairs(query: &RawQuery) -> impl Iterator<Item = (String, String)> {
    url::form_urlencoded::parse(query.0.as_deref().unwrap_or_default().as_bytes()).into_owned()
}

async fn runs(State(service): Shared, query: RawQuery) -> Answer {
    let Selection { format, select, .. } = flags(pairs(&query))?;
    let catalog = runs_of(&service.engine.lake).await?;
    let (format, content_type) =
        if format == Format::Csv { (TableFormat::Csv, CSV) } else { (TableFormat::Json, JSON) };
    Ok(typed(content_type, listing(format, &Selector::from(select).pick(&catalog)?)?))
}

async fn metrics(State(service): Shared, query: RawQuery) -> Answer {
    let Selection { format, select, series, part } = flags(pairs(&query))?;
    let study = service.in_turn(async {
        let catalog = runs_of(&service.engine.lake).await?;
        study(&service.engine, &catalog, in_given_order(select, &catalog)?, series, part, Depth::Metrics).await
    });
    let study = study.await?;
    Ok(if format == Format::Csv {
        typed(CSV, poplake_report::metrics_csv(&study))
    } else {
        typed(JSON, poplake_report::metrics_json(&study))
    })
}

async fn report(State(service): Shared, query: RawQuery) -> Answer {
    let Selection { select, series, part, .. } = flags(pairs(&query))?;
    let results = service.in_turn(async {
        let catalog = runs_of(&service.engine.lake).await?;
        with_histories(&service.engine, &catalog, in_given_order(select, &catalog)?, series, part).await
    });
    let (study, histories) = results.await?;
    Ok(Html(poplake_report::html_with_history(&study, &histories, Default::default())).into_response())
}

/// A file of the site that `history --out` would write.
async fn history(State(service): Shared, Path(name): Path<String>, query: RawQuery) -> Answer {
    let selector = Selector::from(flags::<Selection>(pairs(&query))?.select);
    let site = service.in_turn(async {
        let mut catalog = runs_of(&service.engine.lake).await?;
        let definitions = add_custom_metrics(&service.engine, &mut catalog).await?;
        let verdicts = check(&service.engine.lake, &catalog, &selector, &CheckOptions::default(), &definitions).await?;
        Ok(poplake_report::site(&histories(selector.pick(&catalog)?, &[], &FOLLOWED)?, &verdicts, &definitions))
    });
    let file = site
        .await?
        .into_iter()
        .find(|file| file.name == name)
        .ok_or(Refusal(StatusCode::NOT_FOUND, "the site has no such file".into()))?;
    let content_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => CSV,
    };
    Ok(typed(content_type, file.bytes))
}

async fn sql(State(service): Shared, query: RawQuery, statement: String) -> Answer {
    #[derive(Parser)]
    struct Wanted {
        #[arg(long, value_enum, default_value = "json")]
        format: Format,
    }
    let Wanted { format } = flags(pairs(&query))?;
    let content_type = match format {
        Format::Table => TEXT,
        Format::Csv => CSV,
        Format::Json => JSON,
        Format::Parquet => "application/vnd.apache.parquet",
    };
    Ok(typed(content_type, service.in_turn(worker::query(&service, statement, format)).await?))
}

async fn prometheus(State(service): Shared) -> Answer {
    let counters = &service.counters;
    let totals = [
        ("http_requests_total", "HTTP requests", &counters.requests),
        ("queries_total", "SQL queries, metrics and reports asked for over HTTP", &counters.queries),
        ("failed_queries_total", "Those that failed", &counters.failed_queries),
        ("ingested_runs_total", "Runs added from uploads and the inbox", &counters.ingested_runs),
        ("failed_ingests_total", "Uploads and inbox traces that were refused", &counters.failed_ingests),
    ];
    let gauges = [
        ("runs", "Runs in the lake", runs_of(&service.engine.lake).await?.len()),
        ("pending_jobs", "Ingests waiting or running", service.jobs.pending()),
    ];
    let totals = totals.map(|(name, help, counter)| (name, help, "counter", counter.load(Ordering::Relaxed)));
    let mut text = String::new();
    for (name, help, kind, value) in
        totals.into_iter().chain(gauges.map(|(name, help, value)| (name, help, "gauge", value as u64)))
    {
        writeln!(text, "# HELP poplake_{name} {help}\n# TYPE poplake_{name} {kind}\npoplake_{name} {value}").ok();
    }
    Ok(typed("text/plain; version=0.0.4", text))
}

impl Service {
    /// Runs a query once there is room for it, within the time limit.
    async fn in_turn<T>(&self, query: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let _turn = self.queries.acquire().await.map_err(Failure::unusable)?;
        let outcome = self.limits.within_time(query).await;
        super::count(&self.counters.queries, 1);
        super::count(&self.counters.failed_queries, outcome.is_err().into());
        outcome
    }
}
