//! Reads and writes manifests and edits as bytes. Each has a copy, which tells if it is lost or altered.

use std::collections::BTreeMap;

use bytes::Bytes;
use chrono::{DateTime, Utc};
use object_store::ObjectMeta;

use crate::encode::{pack, unpack};
use crate::error::Result;
use crate::layout::{self, EDITS, MANIFESTS, RecordKey};
use crate::snapshot;
use crate::store::Store;

#[derive(Clone)]
pub struct Record {
    pub body: Bytes,
    /// By the store's clock. `None` if the object itself is lost.
    pub written: Option<DateTime<Utc>>,
}

/// By key, so that each run's edits follow each other in their order.
pub type Records = BTreeMap<String, Record>;

/// All records, and how many of them were outside the snapshot.
pub async fn read_all(store: &Store) -> Result<(Records, usize)> {
    let (folded, listed) = futures::try_join!(snapshot::read(store), list_all(store))?;
    // Records are never deleted, so one that only the snapshot has still counts.
    let mut records: Records = folded.into_iter().map(|(key, body)| (key, Record { body, written: None })).collect();
    let mut unfolded = Vec::new();
    for object in listed {
        match records.get_mut(object.location.as_ref()) {
            Some(record) if record.body.len() as u64 == object.size => record.written = Some(object.last_modified),
            _ => unfolded.push(object),
        }
    }
    let count = unfolded.len();
    records.extend(fetch(store, unfolded).await?);
    Ok((records, count))
}

pub async fn list_all(store: &Store) -> Result<Vec<ObjectMeta>> {
    // Manifests come first: whoever sees a run's second generation then sees the removal of its first.
    let mut objects = list(store, MANIFESTS).await?;
    objects.extend(list(store, EDITS).await?);
    Ok(objects)
}

/// The records below a prefix, without strays.
pub async fn list(store: &Store, prefix: &str) -> Result<Vec<ObjectMeta>> {
    let mut objects = store.list(prefix).await?;
    objects.retain(|object| RecordKey::parse(object.location.as_ref()).is_some());
    Ok(objects)
}

pub async fn fetch(store: &Store, objects: Vec<ObjectMeta>) -> Result<Records> {
    let keys: Vec<String> = objects.iter().map(|object| object.location.to_string()).collect();
    let bodies = store.get_all(&keys).await?;
    let mut records = Records::new();
    for ((key, body), object) in keys.into_iter().zip(bodies).zip(objects) {
        records.extend(body.map(|body| (key, Record { body, written: Some(object.last_modified) })));
    }
    Ok(records)
}

/// The bodies that the copies of these records hold. A copy that fails its checksum counts as none.
pub async fn read_copies(store: &Store, keys: &[String]) -> Result<Vec<Option<Bytes>>> {
    let copy_keys: Vec<String> = keys.iter().map(|key| layout::copy_of(key)).collect();
    let copies = store.get_all(&copy_keys).await?;
    Ok(copies.into_iter().map(|packed| unpack(&packed?).ok().filter(|body| !body.is_empty())).collect())
}

pub async fn write_copy(store: &Store, key: &str, body: &[u8]) -> Result<()> {
    store.put(&layout::copy_of(key), pack(body)?).await
}
