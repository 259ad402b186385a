//! Many records in one object, as lines of key, tab and body, so that reading the catalog takes a few requests.

use std::collections::BTreeMap;

use bytes::Bytes;
use object_store::ObjectMeta;

use crate::encode::{pack, unpack};
use crate::error::Result;
use crate::layout::{self, SNAPSHOTS};
use crate::store::Store;

/// From the one that folded the least to the one that folded the most.
pub async fn list(store: &Store) -> Result<Vec<ObjectMeta>> {
    let mut snapshots = store.list(SNAPSHOTS).await?;
    snapshots.retain(|object| layout::is_snapshot(object.location.as_ref()));
    Ok(snapshots)
}

/// The bodies, by key, in the snapshot that folded the most. One that is gone or damaged counts as empty.
pub async fn read(store: &Store) -> Result<BTreeMap<String, Bytes>> {
    let Some(fullest) = list(store).await?.pop() else { return Ok(BTreeMap::new()) };
    let packed = store.get_if_exists(fullest.location.as_ref()).await?.unwrap_or_default();
    let bytes = unpack(&packed).unwrap_or_default();
    let lines = std::str::from_utf8(&bytes).unwrap_or_default().lines();
    let records = lines.filter_map(|line| line.split_once('\t'));
    Ok(records.map(|(key, body)| (key.to_owned(), bytes.slice_ref(body.as_bytes()))).collect())
}

pub async fn write(store: &Store, records: Vec<(&str, &[u8])>) -> Result<()> {
    let mut lines = Vec::new();
    // A damaged record stays out, so that mending its object mends the lake.
    for (key, body) in records.iter().filter(|(_, body)| !body.contains(&b'\n') && is_json(body)) {
        lines.extend([key.as_bytes(), b"\t", body, b"\n"].concat());
    }
    store.create(&layout::new_snapshot(records.len()), pack(&lines)?).await.map(drop)
}

fn is_json(body: &[u8]) -> bool {
    serde_json::from_slice::<serde::de::IgnoredAny>(body).is_ok()
}
