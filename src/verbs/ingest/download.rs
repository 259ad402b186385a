//! Brings inputs from an object store onto the local disk.

use std::path::{Path, PathBuf};

use futures::{StreamExt, TryStreamExt};
use poplake_lake::Store;

use super::formats::reader_by_name;
use crate::{Error, Result};

const DOWNLOADS_AT_ONCE: usize = 16;

/// Fetches an object with all that belongs to it, or else all below a prefix. Returns the local path of the URL.
pub async fn download(url: &str, into: &Path) -> Result<PathBuf> {
    let (store, key) = bucket_and_key(url)?;
    let is_object = !key.is_empty() && store.exists(key).await?;
    let keys = if is_object { object_with_companions(&store, key).await? } else { below(&store, key).await? };
    if keys.is_empty() {
        return Err(Error::file(url, "there is no such object or prefix"));
    }
    let downloads: Vec<_> = keys.iter().map(|key| fetch(&store, key, into.join(key))).collect();
    futures::stream::iter(downloads).buffer_unordered(DOWNLOADS_AT_ONCE).try_collect::<()>().await?;
    Ok(into.join(key))
}

fn bucket_and_key(url: &str) -> Result<(Store, &str)> {
    let (scheme, path) = url.split_once("://").unwrap_or_default();
    let path = path.trim_end_matches('/');
    let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
    let root = if scheme == "file" { format!("file:///{bucket}") } else { format!("{scheme}://{bucket}") };
    Ok((Store::open(&root)?, key))
}

async fn object_with_companions(store: &Store, key: &str) -> Result<Vec<String>> {
    let mut keys = vec![key.to_owned()];
    let Some(reader) = reader_by_name(key.as_ref()) else { return Ok(keys) };
    let belongs = |other: &str| other != key && reader.includes(key.as_ref(), other.as_ref());
    let parent = key.rsplit_once('/').map_or("", |(parent, _)| parent);
    let listing = store.objects.list_with_delimiter(Some(&store.path(parent)?)).await;
    let siblings = listing.map_err(|cause| store.failed("list", parent, &cause))?;
    keys.extend(siblings.objects.into_iter().map(|object| String::from(object.location)).filter(|key| belongs(key)));
    for prefix in siblings.common_prefixes {
        if belongs(prefix.as_ref()) {
            keys.extend(below(store, prefix.as_ref()).await?);
        }
    }
    Ok(keys)
}

async fn below(store: &Store, prefix: &str) -> Result<Vec<String>> {
    Ok(store.list(prefix).await?.into_iter().map(|object| object.location.into()).collect())
}

async fn fetch(store: &Store, key: &str, path: PathBuf) -> Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
    }
    Ok(store.download(key, &path).await?)
}
