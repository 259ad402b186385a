//! A folder or a bucket prefix, behind the few operations that the lake needs.

use std::fmt::Display;
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::TryStreamExt;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{Attribute, Attributes, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode, PutOptions, PutPayload};

use crate::{Error, Result, credentials, manifest};

pub(crate) const TEMPORARY: &str = "_tmp";
/// Requests in flight at once.
pub(crate) const CONCURRENCY: usize = 16;
const FIRST_ANSWER: Duration = Duration::from_secs(12);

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
    pub(crate) folder: Option<PathBuf>,
    secrets: Arc<[String]>,
}

impl std::fmt::Debug for Store {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.location)
    }
}

impl Store {
    /// Sends and creates nothing yet.
    pub fn open(location: &str) -> Result<Self> {
        let unusable = |cause: &dyn Display| Error::Unusable(format!("{location}: {cause}"));
        let Some((scheme, rest)) =
            location.split_once("://").filter(|(scheme, _)| is_url(location) && *scheme != "file")
        else {
            let folder = resolve(FilePath::new(location.strip_prefix("file://").unwrap_or(location)))
                .map_err(|cause| unusable(&cause))?;
            if folder.exists() && !folder.is_dir() {
                return Err(unusable(&"not a folder"));
            }
            let prefix = Path::from_absolute_path(&folder).map_err(|cause| unusable(&cause))?;
            let objects = Arc::new(PrefixStore::new(LocalFileSystem::new(), prefix));
            return Ok(Self { objects, location: location.to_owned(), folder: Some(folder), secrets: Arc::new([]) });
        };
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        if bucket.contains(['@', '?', ':']) || prefix.contains("sig=") {
            return Err(Error::Unusable(format!(
                "a {scheme}:// location is only a bucket and a prefix; give keys and endpoint in the environment"
            )));
        }
        let client = credentials::client(scheme, bucket).map_err(|cause| unusable(&cause))?;
        let objects = Arc::new(PrefixStore::new(client.store, Path::parse(prefix).map_err(|cause| unusable(&cause))?));
        Ok(Self {
            objects,
            location: location.trim_end_matches('/').to_owned(),
            folder: None,
            secrets: client.secrets.into(),
        })
    }

    /// Gives a remote store a few seconds for a first request, so that a dead endpoint is no long wait.
    pub async fn promptly<T>(&self, request: impl Future<Output = Result<T>>) -> Result<T> {
        if self.folder.is_some() {
            return request.await;
        }
        let silent = |_| {
            Error::Unusable(format!("{}: no answer from the endpoint in {} s", self.location, FIRST_ANSWER.as_secs()))
        };
        tokio::time::timeout(FIRST_ANSWER, request).await.map_err(silent)?
    }

    pub async fn get(&self, key: &str) -> Result<Bytes> {
        self.get_if_exists(key).await?.ok_or_else(|| self.damaged(key, "it is missing"))
    }

    pub async fn get_if_exists(&self, key: &str) -> Result<Option<Bytes>> {
        let path = self.path(key)?;
        match async { self.objects.get(&path).await?.bytes().await }.await {
            Ok(bytes) => Ok(Some(bytes)),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(cause) => Err(self.failed("read", key, &cause)),
        }
    }

    /// Everything below a prefix, in key order.
    pub async fn list(&self, prefix: &str) -> Result<Vec<ObjectMeta>> {
        let listing = self.objects.list(Some(&self.path(prefix)?)).try_collect().await;
        let mut objects: Vec<ObjectMeta> = listing.map_err(|cause| self.failed("list", "", &cause))?;
        objects.sort_unstable_by(|a, b| a.location.cmp(&b.location));
        Ok(objects)
    }

    /// Replaces an object whole. The lake's own objects are never replaced.
    pub async fn put(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        let content_type = match key.rsplit('.').next().filter(|_| self.folder.is_none()) {
            Some("html") => Some("text/html; charset=utf-8"),
            Some("svg") => Some("image/svg+xml"),
            Some("csv") => Some("text/csv; charset=utf-8"),
            _ => None,
        };
        let attributes = Attributes::from_iter(content_type.map(|value| (Attribute::ContentType, value)));
        let put = self
            .objects
            .put_opts(&self.path(key)?, bytes.into(), PutOptions { attributes, ..PutOptions::default() })
            .await;
        put.map(drop).map_err(|cause| self.failed("write", key, &cause))
    }

    /// Writes an object durably unless it exists. Returns whether this call wrote it.
    pub async fn create(&self, key: &str, bytes: Vec<u8>) -> Result<bool> {
        let path = self.path(key)?;
        let created = if self.folder.is_some() {
            // The content must be on the disk before its name is, or a crash could leave an empty manifest.
            let draft = format!("{TEMPORARY}/{}", manifest::random_id());
            self.put(&draft, bytes).await?;
            let link = async {
                self.sync(&draft, 0).await?;
                Ok::<_, Error>(self.objects.copy_if_not_exists(&self.path(&draft)?, &path).await)
            };
            let linked = link.await;
            // Whether the object exists is settled by now; `gc` takes a draft that stays.
            self.delete(&draft).await.ok();
            linked?
        } else {
            let payload = PutPayload::from(bytes);
            again_if_cut(|| self.objects.put_opts(&path, payload.clone(), PutMode::Create.into())).await.map(drop)
        };
        match created {
            Ok(()) => self.sync(key, usize::MAX).await.map(|()| true),
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            Err(cause) => Err(self.failed("write", key, &cause)),
        }
    }

    pub async fn delete(&self, key: &str) -> Result<()> {
        let path = self.path(key)?;
        match again_if_cut(|| self.objects.delete(&path)).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(cause) => Err(self.failed("delete", key, &cause)),
        }
    }

    /// Deletes a data file, and its run's folder if that leaves it empty.
    pub(crate) async fn delete_data(&self, key: &str) -> Result<()> {
        self.delete(key).await?;
        if let Some((folder, (run, _))) =
            self.folder.as_ref().zip(key.rsplit_once('/')).filter(|_| key.contains("/run="))
        {
            std::fs::remove_dir(folder.join(run)).ok();
        }
        Ok(())
    }

    /// Flushes a local file and up to `folders` of its folders to the disk, which object_store never does.
    pub(crate) async fn sync(&self, key: &str, folders: usize) -> Result<()> {
        let Some(root) = self.folder.clone() else { return Ok(()) };
        let relative = PathBuf::from(key);
        let sync = move || {
            relative
                .ancestors()
                .take(folders.saturating_add(1))
                .try_for_each(|path| std::fs::File::open(root.join(path))?.sync_all())
        };
        let synced = tokio::task::spawn_blocking(sync).await.map_err(|cause| Error::Internal(cause.to_string()))?;
        synced.map_err(|cause| self.failed("write", key, &cause))
    }

    pub fn path(&self, key: &str) -> Result<Path> {
        Path::parse(key).map_err(|cause| self.failed("use", key, &cause))
    }

    pub fn describe(&self, key: &str) -> String {
        if key.is_empty() { self.location.clone() } else { format!("{}/{key}", self.location) }
    }

    pub fn damaged(&self, key: &str, cause: impl Display) -> Error {
        Error::Damaged(self.describe(key), cause.to_string())
    }

    /// One line with the root cause, in place of object_store's chain of requests and XML.
    pub fn failed(&self, action: &str, key: &str, cause: &(dyn std::error::Error + 'static)) -> Error {
        let text = cause.to_string();
        let tag = |name: &str| text.split_once(&format!("<{name}>")).and_then(|(_, rest)| rest.split('<').next());
        let reason = match (tag("Code"), tag("Message")) {
            (Some(code), message) => format!("{code}: {}", message.unwrap_or_default()),
            _ => std::iter::successors(Some(cause), |cause| cause.source()).last().unwrap_or(cause).to_string(),
        };
        Error::Unusable(format!("cannot {action} {}: {}", self.describe(key), self.redact(&reason)))
    }

    /// The text on one line, without keys or the query strings that carry signatures.
    pub fn redact(&self, text: &str) -> String {
        let words = text.split_whitespace().map(|word| match word.split_once('?') {
            Some((address, _)) if address.contains("://") => address,
            _ => word,
        });
        let line = words.collect::<Vec<_>>().join(" ");
        self.secrets.iter().filter(|secret| secret.len() > 3).fold(line, |line, secret| line.replace(secret, "***"))
    }
}

/// A server may close a connection after a refused put, just as the next request reuses it. object_store repeats no
/// request that might not be idempotent, but our creates and deletes are.
async fn again_if_cut<T, F: Future<Output = object_store::Result<T>>>(
    request: impl Fn() -> F,
) -> object_store::Result<T> {
    for _ in 0..3 {
        match request().await {
            Err(object_store::Error::Generic { source, .. })
                if source.to_string().contains("error sending request") => {}
            answered => return answered,
        }
    }
    request().await
}

/// The absolute path, with links resolved as far as it exists.
fn resolve(path: &FilePath) -> std::io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    match (absolute.canonicalize(), absolute.parent().zip(absolute.file_name())) {
        (Err(_), Some((parent, name))) => Ok(resolve(parent)?.join(name)),
        (resolved, _) => resolved,
    }
}
