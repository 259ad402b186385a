//! Uploads, and the queue in which they and the inbox's traces are ingested one at a time.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Json;
use axum::extract::multipart::MultipartError;
use axum::extract::{Multipart, Path, RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use chrono::{DateTime, Utc};
use clap::Parser;
use serde::Serialize;
use tokio::io::AsyncWriteExt;

use super::http::{Answer, Refusal, Shared, flags, pairs};
use super::{Service, count};
use crate::cli::{IngestFlags, units};
use crate::context::scratch_folder;
use crate::failure::at;
use crate::ingest::Ingester;

/// Finished jobs beyond this many are forgotten, oldest first.
const REMEMBERED: usize = 1000;
const MAX_PENDING: usize = 64;
const MAX_PARTS: usize = 100_000;
const MAX_FIELD_BYTES: usize = 64 << 10;

#[derive(Clone, Serialize)]
pub struct Job {
    id: u64,
    source: String,
    /// `queued`, `running`, `done` or `failed`.
    status: &'static str,
    pub runs: Vec<String>,
    pub errors: Vec<String>,
}

#[derive(Default)]
pub struct Jobs {
    known: Mutex<BTreeMap<u64, Job>>,
    /// One ingest uses every core already.
    turn: tokio::sync::Mutex<()>,
}

impl Jobs {
    pub fn add(&self, source: String) -> Job {
        let mut known = self.known();
        let id = known.last_key_value().map_or(1, |(id, _)| id + 1);
        if known.len() >= REMEMBERED {
            known.pop_first();
        }
        known.entry(id).or_insert(Job { id, source, status: "queued", runs: Vec::new(), errors: Vec::new() }).clone()
    }

    pub fn pending(&self) -> usize {
        self.known().values().filter(|job| matches!(job.status, "queued" | "running")).count()
    }

    pub async fn finished(&self) {
        while self.pending() > 0 {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    }

    fn known(&self) -> MutexGuard<'_, BTreeMap<u64, Job>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ingests a job's input, and returns the finished job.
pub async fn work(service: &Service, mut job: Job, input: String, flags: IngestFlags) -> Job {
    let _turn = service.jobs.turn.lock().await;
    service.jobs.known().insert(job.id, Job { status: "running", ..job.clone() });
    let ingest = async {
        Ingester::new(&service.context, service.engine.clone(), flags).await?.ingest(std::slice::from_ref(&input)).await
    };
    match ingest.await {
        Ok(ingested) => {
            count(&service.counters.ingested_runs, ingested.runs.iter().filter(|(_, is_new)| *is_new).count());
            job.runs = ingested.runs.into_iter().map(|(entry, _)| entry.manifest.run_id).collect();
            job.errors = ingested
                .failures
                .iter()
                .map(|failure| failure.replace(&format!("{input}/"), "").replace(&input, &job.source))
                .collect();
        }
        Err(failure) => job.errors.push(failure.to_string()),
    }
    count(&service.counters.failed_ingests, job.errors.len());
    job.status = if job.errors.is_empty() { "done" } else { "failed" };
    service.jobs.known().insert(job.id, job.clone());
    job
}

/// The flags of `ingest` that a client may give. The others name files and programs of the server.
#[derive(Parser)]
struct Upload {
    #[arg(long, value_parser = units::label)]
    label: Vec<(String, String)>,
    #[arg(long, value_parser = units::date)]
    time: Option<DateTime<Utc>>,
    #[arg(long)]
    allow_partial: bool,
    #[arg(long)]
    strict: bool,
    /// Answer when the job has ended.
    #[arg(long)]
    wait: bool,
}

pub async fn upload(State(service): Shared, query: RawQuery, mut parts: Multipart) -> Answer {
    if service.jobs.pending() >= MAX_PENDING {
        return Err(Refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            format!("{MAX_PENDING} ingests are waiting already; try again later"),
        ));
    }
    let bad = |message: &str| Refusal(StatusCode::BAD_REQUEST, message.to_owned());
    let unreadable = |cause: MultipartError| bad(&cause.body_text());
    let (folder, mut fields, mut names, mut bytes) =
        (scratch_folder()?, pairs(&query).collect::<Vec<_>>(), Vec::new(), 0);
    while let Some(mut part) = parts.next_field().await.map_err(unreadable)? {
        let name = part.file_name().map(|name| name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned());
        if name.as_ref().is_some_and(|name| name.is_empty() || name.starts_with('.'))
            || fields.len() + names.len() > MAX_PARTS
        {
            return Err(bad("a file has no usable name, or there are too many parts"));
        }
        let path = folder.path().join(name.as_deref().unwrap_or_default());
        let mut file =
            if name.is_some() { Some(tokio::fs::File::create(&path).await.map_err(at(&path))?) } else { None };
        let mut text = Vec::new();
        while let Some(chunk) = part.chunk().await.map_err(unreadable)? {
            bytes += chunk.len() as u64;
            if bytes > service.max_upload || text.len() > MAX_FIELD_BYTES {
                return Err(Refusal(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    format!("the upload is larger than the limit of {} bytes (--max-upload)", service.max_upload),
                ));
            }
            match &mut file {
                Some(file) => file.write_all(&chunk).await.map_err(at(&path))?,
                None => text.extend(chunk),
            }
        }
        match file {
            Some(mut file) => file.flush().await.map_err(at(&path))?,
            None => {
                fields.push((part.name().unwrap_or_default().to_owned(), String::from_utf8_lossy(&text).into_owned()))
            }
        }
        names.extend(name);
    }
    if names.is_empty() {
        return Err(bad("the upload holds no file"));
    }
    let Upload { label, time, allow_partial, strict, wait } = flags(fields.into_iter())?;
    let flags = IngestFlags { label, time, allow_partial, strict, ..IngestFlags::default() };
    let job = service.jobs.add(names[..names.len().min(3)].join(", "));
    let (queued, shared) = (job.clone(), Arc::clone(&service));
    let working =
        tokio::spawn(async move { work(&shared, queued, folder.path().to_string_lossy().into_owned(), flags).await });
    let job = if wait { working.await? } else { job };
    let status = match job.status {
        "done" => StatusCode::CREATED,
        "failed" => StatusCode::UNPROCESSABLE_ENTITY,
        _ => StatusCode::ACCEPTED,
    };
    Ok((status, [(header::LOCATION, format!("/api/jobs/{}", job.id))], Json(job)).into_response())
}

pub async fn list(State(service): Shared) -> Json<Vec<Job>> {
    Json(service.jobs.known().values().rev().cloned().collect())
}

pub async fn status(State(service): Shared, Path(id): Path<u64>) -> Result<Json<Job>, Refusal> {
    service
        .jobs
        .known()
        .get(&id)
        .cloned()
        .map(Json)
        .ok_or(Refusal(StatusCode::NOT_FOUND, "there is no such job since the service started".into()))
}
