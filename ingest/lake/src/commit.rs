//! Makes staged files part of the lake. One create-only put decides, so there is no lock and no shared log.

use std::time::Duration;

use chrono::Utc;

use crate::claim::Claimant;
use crate::error::{Error, Result};
use crate::lake::Lake;
use crate::layout;
use crate::record::{Edit, EditRecord, Entry, Manifest, Results, to_json};
use crate::records;
use crate::staging::Staging;

/// A store may report a conflict while the winner's put is still under way, so we look again this often.
const LOOKS_FOR_WINNER: u32 = 300;
const PAUSE_FOR_WINNER: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub enum Outcome {
    Committed(Entry),
    /// The lake holds this content already, as this run. The staged files are gone.
    Duplicate(Entry),
}

impl Lake {
    /// The run with this content, if the lake holds one. This is for writers: a lost manifest is put back on the way,
    /// so that no other run takes its place.
    pub async fn find(&self, content_hash: &str) -> Result<Option<Entry>> {
        for generation in 0.. {
            let run_key = layout::run_key(content_hash, generation);
            let mut entry = self.entry(&run_key).await?;
            if entry.is_none() && self.restore_manifest(&run_key).await? {
                entry = self.entry(&run_key).await?;
            }
            if entry.as_ref().is_none_or(|entry| !entry.removed) {
                return Ok(entry);
            }
        }
        Ok(None)
    }

    /// The manifest must list the staged files.
    pub async fn commit(&self, staging: Staging, manifest: Manifest) -> Result<Outcome> {
        let staging = self.claim(staging).await?;
        let body = to_json(&manifest);
        let mut generation = 0;
        let mut looks = 0;
        loop {
            let run_key = layout::run_key(&manifest.content_hash, generation);
            let key = layout::manifest(&run_key);
            // If the put fails, it may have happened all the same, so the files are left to `gc`.
            if self.store.create(&key, body.clone()).await? {
                self.keep_copy(&key, &body).await;
                return Ok(Outcome::Committed(Entry::new(run_key, manifest)));
            }
            match self.entry(&run_key).await? {
                Some(entry) if entry.removed => generation += 1,
                // Our own repeated request looks like a lost race.
                Some(entry) if self.store.get(&key).await? == body => {
                    self.keep_copy(&key, &body).await;
                    return Ok(Outcome::Committed(entry));
                }
                Some(entry) => {
                    staging.discard().await;
                    return Ok(Outcome::Duplicate(entry));
                }
                None if looks < LOOKS_FOR_WINNER => {
                    looks += 1;
                    tokio::time::sleep(PAUSE_FOR_WINNER).await;
                }
                None => {
                    let reason = "the store refuses this manifest but does not hold it".to_owned();
                    return Err(Error::Store { action: "write", place: self.store.describe(&key), reason });
                }
            }
        }
    }

    /// Replaces a run's results with staged ones.
    pub async fn commit_results(&self, staging: Staging, entry: &mut Entry, results: Results) -> Result<()> {
        self.claim(staging).await?;
        self.edit(entry, Edit::Recompute(results)).await
    }

    /// Replaces a run with a new reading of the same content, whose manifest lists the staged files.
    ///
    /// One put does it, so a crash leaves the old reading or the new. The run takes the new id, and keeps what
    /// [`Manifest::inherit`] says and its marks, even those made meanwhile. The old files are left to `gc`.
    pub async fn replace(&self, staging: Staging, stored: &mut Entry, manifest: Manifest) -> Result<()> {
        self.claim(staging).await?;
        self.edit(stored, Edit::Replace(Box::new(manifest))).await
    }

    /// The edit follows all those that `entry` has seen, whatever the clocks of their writers said.
    pub async fn edit(&self, entry: &mut Entry, edit: Edit) -> Result<()> {
        let time = Utc::now();
        let now_ns = time.timestamp_nanos_opt().and_then(|ns| u64::try_from(ns).ok()).unwrap_or(0);
        let name = layout::new_edit_name(now_ns.max(entry.last_order.saturating_add(1)));
        let record = EditRecord { time, edit };
        self.write_edit(&entry.key, &name, &record).await?;
        entry.apply_record(&name, record, time);
        Ok(())
    }

    /// A name stands for one edit, so an object that has it already is this edit.
    pub(crate) async fn write_edit(&self, run_key: &str, name: &str, record: &EditRecord) -> Result<()> {
        let key = layout::edit(run_key, name);
        let body = to_json(record);
        self.store.create(&key, body.clone()).await?;
        self.keep_copy(&key, &body).await;
        Ok(())
    }

    /// The record counts already, so a failure here must not be reported as its own. `gc` writes missing copies.
    async fn keep_copy(&self, key: &str, body: &[u8]) {
        records::write_copy(&self.store, key, body).await.ok();
    }

    /// Returns whether there was a copy to restore it from.
    async fn restore_manifest(&self, run_key: &str) -> Result<bool> {
        let key = layout::manifest(run_key);
        let mut copies = records::read_copies(&self.store, std::slice::from_ref(&key)).await?;
        let Some(body) = copies.pop().flatten() else { return Ok(false) };
        self.store.create(&key, body.into()).await?;
        Ok(true)
    }

    /// Makes the files durable and keeps `gc` away from them, or else removes them.
    async fn claim(&self, staging: Staging) -> Result<Staging> {
        let claim = async {
            self.create().await?;
            staging.sync().await?;
            if Claimant::Writer.claim(&self.store, staging.attempt()).await? { Ok(()) } else { Err(Error::Collected) }
        };
        match claim.await {
            Ok(()) => Ok(staging),
            Err(error) => {
                staging.discard().await;
                Err(error)
            }
        }
    }
}
