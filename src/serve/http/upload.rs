//! Receives traces as a multipart form, and queues them.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::multipart::{Field, MultipartError};
use axum::extract::{Multipart, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use bytes::Bytes;
use clap::Args;
use serde::Deserialize;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::time::sleep;
use utoipa::ToSchema;

use super::answer::{Answer, Refusal, Shared};
use super::parameters::{Flags, Parameters};
use crate::serve::ingesting;
use crate::serve::jobs::{Job, Status};
use crate::serve::service::Service;
use crate::verbs::ingest::Origin;
use crate::{Date, Error, IngestOptions, Label, Size, scratch};

const MAX_PENDING: usize = 64;
const MAX_PARTS: usize = 100_000;
const MAX_FIELD_BYTES: usize = 64 << 10;
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
const LONGEST_SILENCE_WHILE_STOPPING: Duration = Duration::from_secs(2);
/// The folder that receives the files, inside a scratch folder.
const UNNAMED: &str = "upload";

/// The options of `ingest` that a client may give. The others name files and programs of the server.
#[derive(Args, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Upload {
    /// K=V; like the others, it may also be a form field
    #[arg(long)]
    label: Vec<Label>,
    /// The runs' place in a history
    #[arg(long)]
    time: Option<Date>,
    /// The name of a run whose files would give it their folder's, such as TAU's [default: the app label, or upload]
    #[arg(long)]
    name: Option<String>,
    /// Accepts a cut-off trace
    #[arg(long)]
    allow_partial: bool,
    /// Refuses any input that raises a warning
    #[arg(long)]
    strict: bool,
    /// Reads a stored trace again if it was read in another way, as without its .pcf
    #[arg(long)]
    replace: bool,
    /// Answers when the job has ended
    #[arg(long)]
    wait: bool,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the form")]
struct Files {
    /// A file's name may hold the folders below the run's own.
    #[schema(value_type = Vec<String>, format = Binary)]
    file: (),
}

/// Uploads traces, each with the files that belong to it.
#[utoipa::path(
    post,
    path = "/api/runs",
    params(Flags<Upload>),
    request_body(content = Files, content_type = "multipart/form-data"),
    responses(
        (status = CREATED, description = "Ingested", body = Job),
        (status = ACCEPTED, description = "Queued", body = Job),
        (status = UNPROCESSABLE_ENTITY, description = "An input was refused", body = Job),
    )
)]
pub async fn upload(State(service): Shared, mut parameters: Parameters, parts: Multipart) -> Answer {
    if service.jobs.pending() >= MAX_PENDING {
        let message = format!("{MAX_PENDING} ingests are waiting already; try again later");
        return Err(Refusal(StatusCode::SERVICE_UNAVAILABLE, message));
    }
    let scratch = scratch::folder()?;
    let mut form = Form::new(&service, scratch.path().join(UNNAMED));
    form.receive(parts).await?;
    parameters.0.append(&mut form.fields);
    let upload: Upload = parameters.take()?;
    parameters.finish()?;

    let origin = form.name_folder(&upload)?;
    let queued = service.jobs.add(form.summary(), false);
    let wait = upload.wait;
    let working = tokio::spawn(work(Arc::clone(&service), queued.clone(), origin, upload, scratch));
    let job = if wait { working.await.map_err(Error::from)? } else { queued };
    let status = match job.status {
        Status::Done => StatusCode::CREATED,
        Status::Failed => StatusCode::UNPROCESSABLE_ENTITY,
        Status::Queued | Status::Running => StatusCode::ACCEPTED,
    };
    Ok((status, [(header::LOCATION, format!("/api/jobs/{}", job.id))], Json(job)).into_response())
}

fn work(
    service: Arc<Service>,
    mut job: Job,
    origin: Origin,
    upload: Upload,
    scratch: TempDir,
) -> impl Future<Output = Job> {
    let Upload { label, time, allow_partial, strict, replace, .. } = upload;
    let options = IngestOptions { label, time, allow_partial, strict, replace, ..IngestOptions::default() };
    let in_hand = service.work_in_hand.begin();
    async move {
        ingesting::ingest(&service, &mut job, origin, options).await;
        drop((scratch, in_hand));
        job
    }
}

/// A form whose files are streamed into a folder.
struct Form<'a> {
    service: &'a Service,
    folder: PathBuf,
    fields: Vec<(String, String)>,
    files: Vec<PathBuf>,
    received_bytes: u64,
}

impl<'a> Form<'a> {
    fn new(service: &'a Service, folder: PathBuf) -> Self {
        Self { service, folder, fields: Vec::new(), files: Vec::new(), received_bytes: 0 }
    }

    async fn receive(&mut self, mut parts: Multipart) -> Result<(), Refusal> {
        while let Some(part) = self.unless_stalled(parts.next_field()).await? {
            if self.fields.len() + self.files.len() > MAX_PARTS {
                return Err(Refusal::bad_request(format!("the form has more than {MAX_PARTS} parts")));
            }
            match part.file_name().map(relative_path) {
                Some(name) => self.receive_file(name?, part).await?,
                None => self.receive_field(part).await?,
            }
        }
        if self.files.is_empty() { Err(Refusal::bad_request("the upload holds no file")) } else { Ok(()) }
    }

    async fn receive_file(&mut self, name: PathBuf, mut part: Field<'_>) -> Result<(), Refusal> {
        let path = self.folder.join(&name);
        tokio::fs::create_dir_all(path.parent().unwrap_or(&self.folder)).await.map_err(Error::at(&name))?;
        let mut file = tokio::fs::File::create(&path).await.map_err(Error::at(&name))?;
        while let Some(chunk) = self.next_chunk(&mut part).await? {
            file.write_all(&chunk).await.map_err(Error::at(&name))?;
        }
        file.flush().await.map_err(Error::at(&name))?;
        self.files.push(name);
        Ok(())
    }

    async fn receive_field(&mut self, mut part: Field<'_>) -> Result<(), Refusal> {
        let name = part.name().unwrap_or_default().to_owned();
        let mut text = Vec::new();
        while let Some(chunk) = self.next_chunk(&mut part).await? {
            text.extend(chunk);
            if text.len() > MAX_FIELD_BYTES {
                let message = format!("the field {name} is larger than the limit of {MAX_FIELD_BYTES} bytes");
                return Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, message));
            }
        }
        self.fields.push((name, String::from_utf8_lossy(&text).into_owned()));
        Ok(())
    }

    async fn next_chunk(&mut self, part: &mut Field<'_>) -> Result<Option<Bytes>, Refusal> {
        let chunk = self.unless_stalled(part.chunk()).await?;
        self.received_bytes += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        let Size(limit) = self.service.max_upload;
        if self.received_bytes > limit {
            let message = format!("the upload is larger than the limit of {limit} bytes (--max-upload)");
            return Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        Ok(chunk)
    }

    async fn unless_stalled<T>(&self, next: impl Future<Output = Result<T, MultipartError>>) -> Result<T, Refusal> {
        let stalled_while_stopping = async {
            self.service.stopping.cancelled().await;
            sleep(LONGEST_SILENCE_WHILE_STOPPING).await;
        };
        tokio::select! {
            next = next => return next.map_err(|cause| Refusal::bad_request(cause.body_text())),
            () = sleep(LONGEST_SILENCE) => {}
            () = stalled_while_stopping => {}
        }
        Err(Refusal(StatusCode::REQUEST_TIMEOUT, "the upload has stalled".into()))
    }

    /// Some formats name a run after its folder.
    fn name_folder(&self, upload: &Upload) -> Result<Origin, Refusal> {
        let app = upload.label.iter().find(|label| label.key == "app").map(|label| label.value.as_str());
        let name = upload.name.as_deref().or(app).unwrap_or_default().trim().replace('/', "_");
        let name = name.trim_start_matches('.');
        let named = self.folder.with_file_name(if name.is_empty() { UNNAMED } else { name });
        std::fs::rename(&self.folder, &named).map_err(Error::at(name.as_ref()))?;
        Ok(Origin { location: named.to_string_lossy().into_owned(), shown_as: String::new() })
    }

    fn summary(&self) -> String {
        let names: Vec<_> = self.files.iter().take(3).map(|name| name.to_string_lossy()).collect();
        names.join(", ")
    }
}

/// Where a file goes below the upload's folder. Of a name that would lead elsewhere, only the last part counts.
fn relative_path(sent: &str) -> Result<PathBuf, Refusal> {
    let path = Path::new(sent.rsplit('\\').next().unwrap_or_default());
    let stays_below = path.components().all(|component| matches!(component, Component::Normal(_)));
    match path.file_name() {
        None => Err(Refusal::bad_request(format!("the file name {sent:?} cannot be used"))),
        Some(_) if stays_below => Ok(path.to_owned()),
        Some(last) => Ok(last.into()),
    }
}
