//! Deletes what no run needs.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::{DateTime, TimeDelta, Utc};
use futures::{StreamExt, TryStreamExt};

use crate::catalog::SNAPSHOTS;
use crate::commit::{BY_GC, CLAIMS};
use crate::manifest::SUMMARY;
use crate::store::{CONCURRENCY, TEMPORARY};
use crate::{Entry, Error, Lake, Result, schema};

/// No writer takes this long between its claim and its manifest, or over one temporary file.
const WRITER_PATIENCE: TimeDelta = TimeDelta::days(1);

#[derive(Debug)]
pub struct Garbage {
    pub path: String,
    pub bytes: u64,
    pub reason: &'static str,
}

impl Lake {
    /// Finds, and unless `dry_run` deletes, what no run has needed for `grace`.
    pub async fn collect_garbage(&self, grace: TimeDelta, dry_run: bool) -> Result<Vec<Garbage>> {
        // Files are listed before the catalog is read, so one committed in between counts as needed.
        let mut files = Vec::new();
        for prefix in schema::TABLES.iter().map(|table| table.name).chain([SUMMARY]) {
            files.extend(self.store.list(prefix).await?);
        }
        let catalog = self.catalog().await?;
        if let Some(complaint) = catalog.unreadable.first() {
            return Err(Error::Unusable(format!(
                "{complaint}; nothing is deleted while it is unknown which files that run needs"
            )));
        }
        let needed: HashSet<&str> = catalog.runs.iter().flat_map(Entry::files).map(|file| file.path.as_str()).collect();
        let retired: HashMap<_, _> =
            catalog.runs.iter().chain(&catalog.removed).flat_map(|entry| entry.retired.iter().cloned()).collect();
        let is_older = |time: DateTime<Utc>, age| Utc::now() - time >= age;

        let mut garbage = Vec::new();
        let mut attempts: BTreeMap<String, Vec<Garbage>> = BTreeMap::new();
        for file in files.into_iter().filter(|file| !needed.contains(file.location.as_ref())) {
            let (path, bytes) = (String::from(file.location), file.size);
            match (retired.get(&path), attempt_of(&path)) {
                (Some(time), _) if is_older(*time, grace) => garbage.push(Garbage { path, bytes, reason: "given up" }),
                (None, Some(attempt)) if is_older(file.last_modified, grace) => {
                    attempts.entry(attempt.to_owned()).or_default().push(Garbage {
                        path,
                        bytes,
                        reason: "never committed",
                    });
                }
                _ => {}
            }
        }
        let claims = self.store.list(CLAIMS).await?;
        let is_stale = |time| is_older(time, grace.max(WRITER_PATIENCE));
        for (attempt, files) in attempts {
            let key = format!("{CLAIMS}/{attempt}");
            let is_ours = match claims.iter().find(|claim| claim.location.as_ref() == key) {
                Some(claim) => {
                    is_stale(claim.last_modified) || self.store.get_if_exists(&key).await?.is_some_and(|by| by == BY_GC)
                }
                None => dry_run || self.store.create(&key, BY_GC.to_vec()).await?,
            };
            garbage.extend(files.into_iter().filter(|_| is_ours));
        }

        let mut snapshots = self.store.list(SNAPSHOTS).await?;
        snapshots.pop();
        let old_snapshots = snapshots
            .into_iter()
            .filter(|snapshot| is_older(snapshot.last_modified, grace))
            .map(|object| (object, "superseded"));
        // A claim outlives any ingest that could still depend on it.
        let old_claims =
            claims.into_iter().filter(|claim| is_older(claim.last_modified, grace.max(WRITER_PATIENCE * 30)));
        let drafts = self.store.list(TEMPORARY).await?.into_iter().filter(|draft| is_stale(draft.last_modified));
        let leftovers = old_snapshots.chain(old_claims.chain(drafts).map(|object| (object, "left over")));
        garbage.extend(leftovers.map(|(object, reason)| Garbage {
            path: object.location.into(),
            bytes: object.size,
            reason,
        }));
        if !dry_run {
            let paths: Vec<_> = garbage.iter().map(|item| item.path.clone()).collect();
            let deletions = futures::stream::iter(paths).map(|path| async move { self.store.delete_data(&path).await });
            deletions.buffer_unordered(CONCURRENCY).try_collect::<()>().await?;
        }
        garbage.extend(self.collect_unfinished_uploads(grace, dry_run));
        Ok(garbage)
    }

    /// A killed writer leaves `name#n` files in a folder, which object_store neither lists nor deletes.
    /// Deleting one under a live writer only makes that writer fail.
    fn collect_unfinished_uploads(&self, grace: TimeDelta, dry_run: bool) -> Vec<Garbage> {
        let Some(root) = &self.store.folder else { return Vec::new() };
        let children = |folder: std::path::PathBuf| std::fs::read_dir(folder).into_iter().flatten().flatten();
        let runs =
            schema::TABLES.iter().map(|table| table.name).chain([SUMMARY]).flat_map(|table| children(root.join(table)));
        let collect = |file: std::fs::DirEntry| {
            let path = file.path().strip_prefix(root).ok()?.to_str()?.to_owned();
            let metadata = file.metadata().ok().filter(|_| path.contains('#') && attempt_of(&path).is_some())?;
            let is_old = Utc::now() - DateTime::<Utc>::from(metadata.modified().ok()?) >= grace;
            (is_old && (dry_run || std::fs::remove_file(file.path()).is_ok())).then_some(Garbage {
                path,
                bytes: metadata.len(),
                reason: "never finished",
            })
        };
        runs.flat_map(|run| children(run.path())).filter_map(collect).collect()
    }
}

/// `None` for a file that poplake did not name, which it never deletes.
fn attempt_of(path: &str) -> Option<&str> {
    let (attempt, _) = path.rsplit('/').next()?.split_once('-')?;
    (path.contains("/run=") && attempt.len() == 16 && attempt.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then_some(attempt)
}
