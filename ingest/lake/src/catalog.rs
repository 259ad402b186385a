//! Reads which runs the lake holds.

use std::collections::BTreeMap;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};

use crate::manifest::{EditRecord, Entry, Manifest, random_id};
use crate::store::CONCURRENCY;
use crate::{Lake, Result};

pub(crate) const MANIFESTS: &str = "_manifests";
pub(crate) const EDITS: &str = "_edits";
pub(crate) const SNAPSHOTS: &str = "_snapshots";

/// Reading fewer objects than this one by one costs less than a new snapshot.
const WORTH_FOLDING: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// In history order.
    pub runs: Vec<Entry>,
    pub(crate) removed: Vec<Entry>,
    /// One line for each manifest or edit that could not be understood.
    pub unreadable: Vec<String>,
}

/// Manifests and edits by key.
#[derive(Default)]
struct Records {
    bodies: BTreeMap<String, Bytes>,
    unfolded: usize,
}

impl Lake {
    pub async fn catalog(&self) -> Result<Catalog> {
        Ok(self.fold(&self.records().await?.bodies))
    }

    /// Folds all manifests and edits into one snapshot, if enough are outside the last. Returns how many were.
    pub async fn compact(&self, only_if_it_pays: bool) -> Result<usize> {
        let Records { bodies, unfolded } = self.records().await?;
        if unfolded < if only_if_it_pays { WORTH_FOLDING } else { 1 } {
            return Ok(0);
        }
        let mut lines = Vec::new();
        // A damaged record stays out, so that mending its object mends the lake.
        for (key, body) in bodies
            .iter()
            .filter(|(_, body)| !body.contains(&b'\n') && serde_json::from_slice::<serde::de::IgnoredAny>(body).is_ok())
        {
            lines.extend([key.as_bytes(), b"\t", body, b"\n"].concat());
        }
        self.store
            .create(&format!("{SNAPSHOTS}/{:012}-{}.zst", bodies.len(), random_id()), crate::encode::pack(&lines)?)
            .await?;
        Ok(unfolded)
    }

    /// The run under one manifest key, at a cost that does not depend on the lake's size.
    pub(crate) async fn entry(&self, key: &str) -> Result<Option<Entry>> {
        let path = format!("{MANIFESTS}/{key}.json");
        let Some(manifest) = self.store.get_if_exists(&path).await? else { return Ok(None) };
        let mut records = Records { bodies: BTreeMap::from([(path, manifest)]), unfolded: 0 };
        let edits = self.store.list(&format!("{EDITS}/{key}")).await?;
        self.fetch(edits.into_iter().map(|object| object.location.into()).collect(), &mut records).await?;
        let mut catalog = self.fold(&records.bodies);
        match catalog.unreadable.pop() {
            Some(complaint) => Err(crate::Error::Unusable(complaint)),
            None => Ok(catalog.runs.pop().or(catalog.removed.pop())),
        }
    }

    async fn records(&self) -> Result<Records> {
        let listed = async {
            // Manifests come first: whoever sees a run's second generation then sees the removal of its first.
            let mut objects = self.store.list(MANIFESTS).await?;
            objects.extend(self.store.list(EDITS).await?);
            Ok(objects)
        };
        let (bodies, listed) = futures::try_join!(self.snapshot(), listed)?;
        let mut folded = bodies;
        let mut records = Records::default();
        let mut missing = Vec::new();
        for key in listed.into_iter().map(|object| String::from(object.location)) {
            match folded.remove(&key) {
                Some(body) => drop(records.bodies.insert(key, body)),
                None => missing.push(key),
            }
        }
        self.fetch(missing, &mut records).await?;
        Ok(records)
    }

    /// The snapshot that folded the most. It is only a cache, so one that is gone or damaged counts as none.
    async fn snapshot(&self) -> Result<BTreeMap<String, Bytes>> {
        let Some(newest) = self.store.list(SNAPSHOTS).await?.pop() else { return Ok(BTreeMap::new()) };
        let packed = self.store.get_if_exists(newest.location.as_ref()).await?.unwrap_or_default();
        let lines = Bytes::from(zstd::decode_all(&packed[..]).unwrap_or_default());
        let record =
            |line: &str| line.split_once('\t').map(|(key, body)| (key.to_owned(), lines.slice_ref(body.as_bytes())));
        Ok(std::str::from_utf8(&lines).unwrap_or_default().lines().filter_map(record).collect())
    }

    async fn fetch(&self, keys: Vec<String>, records: &mut Records) -> Result<()> {
        records.unfolded += keys.len();
        let bodies =
            futures::stream::iter(keys).map(|key| async move { self.store.get(&key).await.map(|body| (key, body)) });
        records.bodies.extend(bodies.buffer_unordered(CONCURRENCY).try_collect::<Vec<_>>().await?);
        Ok(())
    }

    fn fold(&self, bodies: &BTreeMap<String, Bytes>) -> Catalog {
        let entry = |(path, body): (&String, &Bytes)| {
            let key = path.strip_prefix(MANIFESTS)?.strip_prefix('/')?.strip_suffix(".json")?;
            let complain = |path: &str, cause| self.store.damaged(path, cause).to_string();
            let read = || {
                let manifest: Manifest = serde_json::from_slice(body).map_err(|cause| complain(path, cause))?;
                let mut entry = Entry::new(key.to_owned(), manifest);
                for (path, body) in bodies.range(format!("{EDITS}/{key}/")..format!("{EDITS}/{key}0")) {
                    let EditRecord { time, edit } =
                        serde_json::from_slice(body).map_err(|cause| complain(path, cause))?;
                    entry.apply(edit, time);
                }
                Ok(entry)
            };
            Some(read())
        };
        // Plain threads: rayon's workers may all be waiting for the async runtime that this call blocks.
        let records: Vec<_> = bodies.iter().collect();
        let share = records.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from)).max(1000);
        let read = |records: &[(&String, &Bytes)]| records.iter().copied().filter_map(entry).collect::<Vec<_>>();
        let entries = std::thread::scope(|scope| {
            let workers: Vec<_> = records.chunks(share).skip(1).map(|records| scope.spawn(|| read(records))).collect();
            let mut entries = read(&records[..share.min(records.len())]);
            entries.extend(
                workers
                    .into_iter()
                    .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            );
            entries
        });
        let mut catalog = Catalog::default();
        for entry in entries {
            match entry {
                Ok(entry) if entry.removed => catalog.removed.push(entry),
                Ok(entry) => catalog.runs.push(entry),
                Err(complaint) => catalog.unreadable.push(complaint),
            }
        }
        catalog.runs.sort_by_cached_key(|entry| (entry.manifest.time, entry.manifest.ingested));
        catalog
    }
}
