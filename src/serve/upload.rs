//! Receives a trace as a multipart form, and queues it.

use std::path::Path;
use std::sync::Arc;

use axum::Json;
use axum::extract::multipart::MultipartError;
use axum::extract::{Multipart, RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use chrono::{DateTime, Utc};
use clap::Parser;
use tokio::io::AsyncWriteExt;

use super::http::{Answer, Refusal, Shared, flags, pairs};
use super::jobs::{Status, work};
use crate::cli::{IngestFlags, units};
use crate::context::scratch_folder;
use crate::failure::at;

const MAX_PENDING: usize = 64;
const MAX_PARTS: usize = 100_000;
const MAX_FIELD_BYTES: usize = 64 << 10;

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

pub async fn upload(State(service): Shared, query: RawQuery, parts: Multipart) -> Answer {
    if service.jobs.pending() >= MAX_PENDING {
        return Err(Refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            format!("{MAX_PENDING} ingests are waiting already; try again later"),
        ));
    }
    let folder = scratch_folder()?;
    let Form { fields, names } = receive(parts, folder.path(), service.max_upload).await?;
    let Upload { label, time, allow_partial, strict, wait } = flags(pairs(&query).chain(fields))?;
    let flags = IngestFlags { label, time, allow_partial, strict, ..IngestFlags::default() };
    let job = service.jobs.add(names[..names.len().min(3)].join(", "));
    let (queued, shared) = (job.clone(), Arc::clone(&service));
    let working =
        tokio::spawn(async move { work(&shared, queued, folder.path().to_string_lossy().into_owned(), flags).await });
    let job = if wait { working.await? } else { job };
    let status = match job.status {
        Status::Done => StatusCode::CREATED,
        Status::Failed => StatusCode::UNPROCESSABLE_ENTITY,
        Status::Queued | Status::Running => StatusCode::ACCEPTED,
    };
    Ok((status, [(header::LOCATION, format!("/api/jobs/{}", job.id))], Json(job)).into_response())
}

struct Form {
    fields: Vec<(String, String)>,
    /// Of the files.
    names: Vec<String>,
}

/// Streams the form's files into a folder.
async fn receive(mut parts: Multipart, folder: &Path, max_bytes: u64) -> Result<Form, Refusal> {
    let bad = |message: &str| Refusal(StatusCode::BAD_REQUEST, message.to_owned());
    let unreadable = |cause: MultipartError| bad(&cause.body_text());
    let (mut fields, mut names, mut bytes) = (Vec::new(), Vec::new(), 0);
    while let Some(mut part) = parts.next_field().await.map_err(unreadable)? {
        let name = part.file_name().map(|name| name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned());
        if name.as_ref().is_some_and(|name| name.is_empty() || name.starts_with('.'))
            || fields.len() + names.len() > MAX_PARTS
        {
            return Err(bad("a file has no usable name, or there are too many parts"));
        }
        let path = folder.join(name.as_deref().unwrap_or_default());
        let mut file =
            if name.is_some() { Some(tokio::fs::File::create(&path).await.map_err(at(&path))?) } else { None };
        let mut text = Vec::new();
        while let Some(chunk) = part.chunk().await.map_err(unreadable)? {
            bytes += chunk.len() as u64;
            if bytes > max_bytes || text.len() > MAX_FIELD_BYTES {
                return Err(Refusal(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    format!("the upload is larger than the limit of {max_bytes} bytes (--max-upload)"),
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
    Ok(Form { fields, names })
}
