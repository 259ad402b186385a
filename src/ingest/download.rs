//! Brings inputs from an object store onto the local disk.

use std::io::Write;
use std::path::{Path, PathBuf};

use futures::TryStreamExt;
use object_store::ObjectStoreExt;
use poplake_lake::Store;

use crate::failure::{Failure, Result, at};

/// Fetches an object with the siblings that share its stem, or else all below a prefix. Returns the local path.
pub async fn download(url: &str, into: &Path) -> Result<PathBuf> {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let (bucket, key) = rest.trim_end_matches('/').split_once('/').unwrap_or((rest.trim_end_matches('/'), ""));
    let store = Store::open(&format!(
        "{scheme}://{}",
        if scheme == "file" { format!("/{bucket}") } else { bucket.to_owned() }
    ))?;
    let (parent, name) = key.rsplit_once('/').unwrap_or(("", key));
    let is_object = async || Ok(!key.is_empty() && store.objects.head(&store.path(key)?).await.is_ok());
    let keys: Vec<String> = if store.promptly(is_object()).await? {
        let stem = [".prv", ".sum.sts", ".sts"]
            .iter()
            .find_map(|extension| poplake_model::input::stem(Path::new(name), extension));
        let listing = store
            .objects
            .list_with_delimiter(Some(&store.path(parent)?))
            .await
            .map_err(|cause| store.failed("list", parent, &cause))?;
        let belongs = |other: &str| {
            other == name
                || stem.as_ref().is_some_and(|stem| {
                    other.starts_with(&format!("{stem}.")) && !poplake_paraver::has_trace_name(Path::new(other))
                })
        };
        listing
            .objects
            .into_iter()
            .filter(|object| object.location.filename().is_some_and(belongs))
            .map(|object| object.location.into())
            .collect()
    } else {
        store.list(key).await?.into_iter().map(|object| object.location.into()).collect()
    };
    if keys.is_empty() {
        return Err(Failure::unusable(format!("{url}: there is no such object or prefix")));
    }
    for key in keys {
        let (path, failed) = (into.join(&key), |cause| store.failed("read", &key, &cause));
        std::fs::create_dir_all(path.parent().unwrap_or(into)).map_err(at(&path))?;
        let mut file = std::fs::File::create(&path).map_err(at(&path))?;
        let mut chunks = store.objects.get(&store.path(&key)?).await.map_err(failed)?.into_stream();
        while let Some(chunk) = chunks.try_next().await.map_err(failed)? {
            file.write_all(&chunk).map_err(at(&path))?;
        }
    }
    Ok(into.join(key))
}
