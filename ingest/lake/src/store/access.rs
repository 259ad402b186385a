//! Reads, lists and writes objects. Only the store's own answer makes an object count as absent.

use std::fmt::Display;
use std::sync::Arc;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{Attribute, Attributes, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode, PutOptions};
use tokio::io::AsyncWriteExt;

use super::credentials::{self, Environment};
use super::folder::{self, Folder};
use super::secrets::Secrets;
use crate::error::{Error, Result};
use crate::layout::DataKey;

/// Requests in flight at once.
pub const CONCURRENCY: usize = 16;
/// Small files that one thread reads in a row. A task for each would start a thread for each on a busy machine.
const FILES_PER_TASK: usize = 256;

pub fn is_url(location: &str) -> bool {
    location
        .split_once("://")
        .is_some_and(|(scheme, _)| !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric()))
}

#[derive(Clone)]
pub struct Store {
    /// Keys are relative to the location.
    pub objects: Arc<dyn ObjectStore>,
    pub location: String,
    folder: Option<Folder>,
    secrets: Secrets,
}

impl std::fmt::Debug for Store {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.location)
    }
}

impl Store {
    /// Sends and creates nothing yet.
    pub fn open(location: &str) -> Result<Self> {
        match location.split_once("://").filter(|_| is_url(location)) {
            None => Self::open_folder(location, location),
            Some(("file", path)) => Self::open_folder(location, path),
            Some((scheme, rest)) => Self::open_bucket(location, scheme, rest),
        }
    }

    fn open_folder(location: &str, path: &str) -> Result<Self> {
        let folder = Folder::new(path.as_ref()).map_err(|cause| unfit(location, cause))?;
        let prefix = Path::from_absolute_path(folder.root()).map_err(|cause| unfit(location, cause))?;
        let objects = Arc::new(PrefixStore::new(LocalFileSystem::new(), prefix));
        Ok(Self { objects, location: location.to_owned(), folder: Some(folder), secrets: Secrets::default() })
    }

    fn open_bucket(location: &str, scheme: &str, rest: &str) -> Result<Self> {
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        if bucket.contains(['@', '?', ':']) || prefix.contains("sig=") {
            // The location is not repeated, since it may hold a secret.
            let cause = "it is only a bucket and a prefix; give keys and endpoint in the environment";
            return Err(unfit(&format!("the {scheme}:// location"), cause));
        }
        let prefix = Path::parse(prefix).map_err(|cause| unfit(location, cause))?;
        let client =
            credentials::client(scheme, bucket, &Environment::of_process()).map_err(|cause| unfit(location, cause))?;
        Ok(Self {
            objects: Arc::new(PrefixStore::new(client.store, prefix)),
            location: location.trim_end_matches('/').to_owned(),
            folder: None,
            secrets: client.secrets,
        })
    }

    pub fn is_folder(&self) -> bool {
        self.folder.is_some()
    }

    pub async fn exists(&self, key: &str) -> Result<bool> {
        Ok(self.size(key).await?.is_some())
    }

    /// `None` if there is no such object.
    pub async fn size(&self, key: &str) -> Result<Option<u64>> {
        let head = self.objects.head(&self.path(key)?).await;
        self.unless_absent(key, head.map(|object| object.size))
    }

    pub async fn get(&self, key: &str) -> Result<Bytes> {
        self.get_if_exists(key).await?.ok_or_else(|| self.missing(key))
    }

    pub async fn get_if_exists(&self, key: &str) -> Result<Option<Bytes>> {
        let path = self.path(key)?;
        let bytes = async { self.objects.get(&path).await?.bytes().await }.await;
        self.unless_absent(key, bytes)
    }

    /// Streams an object into a local file, whose folder is made if need be.
    pub async fn download(&self, key: &str, target: &std::path::Path) -> Result<()> {
        let unwritable = |cause: std::io::Error| Error::Store {
            action: "write",
            place: target.display().to_string(),
            reason: cause.to_string(),
        };
        let mut chunks = self.stream(key).await?;
        folder::create_parent(target).map_err(unwritable)?;
        let mut file = tokio::fs::File::create(target).await.map_err(unwritable)?;
        while let Some(chunk) = chunks.try_next().await? {
            file.write_all(&chunk).await.map_err(unwritable)?;
        }
        file.flush().await.map_err(unwritable)
    }

    pub(crate) async fn stream(&self, key: &str) -> Result<BoxStream<'static, Result<Bytes>>> {
        let answer = self.objects.get(&self.path(key)?).await;
        let object = self.unless_absent(key, answer)?.ok_or_else(|| self.missing(key))?;
        let store = self.clone();
        let key = key.to_owned();
        Ok(object.into_stream().map_err(move |cause| store.failed("read", &key, &cause)).boxed())
    }

    /// Many small objects, in the order of their keys.
    pub(crate) async fn get_all(&self, keys: &[String]) -> Result<Vec<Option<Bytes>>> {
        let share = if self.is_folder() { FILES_PER_TASK } else { 1 };
        let reads: Vec<_> = keys.chunks(share).map(|keys| self.get_in_a_row(keys)).collect();
        futures::stream::iter(reads).buffered(CONCURRENCY).try_concat().await
    }

    async fn get_in_a_row(&self, keys: &[String]) -> Result<Vec<Option<Bytes>>> {
        let Some(folder) = self.folder.clone() else {
            return futures::future::try_join_all(keys.iter().map(|key| self.get_if_exists(key))).await;
        };
        let store = self.clone();
        let keys = keys.to_vec();
        let read = move |key: &String| folder.read(key).map_err(|cause| store.failed("read", key, &cause));
        tokio::task::spawn_blocking(move || keys.iter().map(read).collect()).await?
    }

    /// Everything below a prefix, in key order.
    pub async fn list(&self, prefix: &str) -> Result<Vec<ObjectMeta>> {
        let mut objects = self.list_with_unfinished(prefix).await?;
        objects.retain(|object| !self.is_unfinished(object.location.as_ref()));
        Ok(objects)
    }

    /// As `list`, with the files that a writer in a folder has begun and not finished.
    pub(crate) async fn list_with_unfinished(&self, prefix: &str) -> Result<Vec<ObjectMeta>> {
        let mut objects: Vec<ObjectMeta> = match self.folder.clone() {
            Some(folder) => {
                let prefix = prefix.to_owned();
                self.on_disk("list", "", move || folder.list(&prefix)).await?
            }
            None => {
                let listing = self.objects.list(Some(&self.path(prefix)?)).try_collect().await;
                listing.map_err(|cause| self.failed("list", "", &cause))?
            }
        };
        objects.sort_unstable_by(|a, b| a.location.cmp(&b.location));
        Ok(objects)
    }

    pub(crate) fn is_unfinished(&self, key: &str) -> bool {
        self.is_folder() && folder::is_unfinished(key)
    }

    /// Writes an object whole, in the place of any other.
    pub async fn put(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        // A folder refuses attributes.
        let content_type = content_type(key).filter(|_| !self.is_folder());
        let attributes = Attributes::from_iter(content_type.map(|value| (Attribute::ContentType, value)));
        let options = PutOptions { attributes, ..PutOptions::default() };
        let put = self.objects.put_opts(&self.path(key)?, bytes.into(), options).await;
        put.map(drop).map_err(|cause| self.failed("write", key, &cause))
    }

    /// Writes an object durably unless it exists. Returns `false` if it does, be it from a repeat of this request.
    pub async fn create(&self, key: &str, bytes: Vec<u8>) -> Result<bool> {
        if let Some(folder) = self.folder.clone() {
            let owned_key = key.to_owned();
            return self.on_disk("write", key, move || folder.create(&owned_key, &bytes)).await;
        }
        match self.objects.put_opts(&self.path(key)?, bytes.into(), PutMode::Create.into()).await {
            Ok(_) => Ok(true),
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            Err(cause) => Err(self.failed("write", key, &cause)),
        }
    }

    /// Deletes an object if it exists. The last data file of a run takes its folder along.
    pub async fn delete(&self, key: &str) -> Result<()> {
        if let Some(folder) = self.folder.clone() {
            let owned_key = key.to_owned();
            let with_folder = DataKey::parse(key).is_some();
            return self.on_disk("delete", key, move || folder.delete(&owned_key, with_folder)).await;
        }
        match self.objects.delete(&self.path(key)?).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(cause) => Err(self.failed("delete", key, &cause)),
        }
    }

    /// Flushes a local file and its folders to the disk, which object_store never does.
    pub(crate) async fn sync(&self, key: &str) -> Result<()> {
        let Some(folder) = self.folder.clone() else { return Ok(()) };
        let owned_key = key.to_owned();
        self.on_disk("write", key, move || folder.sync(&owned_key)).await
    }

    pub fn path(&self, key: &str) -> Result<Path> {
        Path::parse(key).map_err(|cause| unfit(&self.describe(key), cause))
    }

    pub fn describe(&self, key: &str) -> String {
        if key.is_empty() { self.location.clone() } else { format!("{}/{key}", self.location) }
    }

    pub fn missing(&self, key: &str) -> Error {
        Error::Missing { place: self.describe(key) }
    }

    pub fn damaged(&self, key: &str, cause: impl Display) -> Error {
        Error::Damaged { place: self.describe(key), cause: cause.to_string() }
    }

    /// The error of a failed request.
    pub fn failed(&self, action: &'static str, key: &str, cause: &(dyn std::error::Error + 'static)) -> Error {
        Error::Store { action, place: self.describe(key), reason: self.redact(&root_cause(cause)) }
    }

    /// The text on one line, without keys or the query strings that carry signatures.
    pub fn redact(&self, text: &str) -> String {
        self.secrets.redact(text)
    }

    fn unless_absent<T>(&self, key: &str, answer: object_store::Result<T>) -> Result<Option<T>> {
        match answer {
            Ok(value) => Ok(Some(value)),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(cause) => Err(self.failed("read", key, &cause)),
        }
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        action: &'static str,
        key: &str,
        work: impl FnOnce() -> std::io::Result<T> + Send + 'static,
    ) -> Result<T> {
        tokio::task::spawn_blocking(work).await?.map_err(|cause| self.failed(action, key, &cause))
    }
}

fn unfit(location: &str, cause: impl Display) -> Error {
    Error::Setup { location: location.to_owned(), cause: cause.to_string() }
}

fn content_type(key: &str) -> Option<&'static str> {
    match key.rsplit_once('.')?.1 {
        "html" => Some("text/html; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        "csv" => Some("text/csv; charset=utf-8"),
        _ => None,
    }
}

/// The store's own code and message, or else the innermost error, in place of a chain of requests and XML.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let text = error.to_string();
    let tag = |name: &str| text.split_once(&format!("<{name}>")).and_then(|(_, rest)| rest.split('<').next());
    match tag("Code") {
        Some(code) => format!("{code}: {}", tag("Message").unwrap_or_default()),
        None => std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string(),
    }
}
