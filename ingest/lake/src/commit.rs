//! Makes staged files part of the lake. One create-only put decides, so there is no lock and no shared log.

use chrono::Utc;

use crate::catalog::{EDITS, MANIFESTS};
use crate::manifest::{Edit, EditRecord, Entry, Manifest, Results, random_id, to_json};
use crate::{Error, Lake, Result, Staging};

pub(crate) const CLAIMS: &str = "_claims";
pub(crate) const BY_WRITER: &[u8] = b"committing";
pub(crate) const BY_GC: &[u8] = b"abandoned";

#[derive(Debug)]
pub enum Outcome {
    Committed(Entry),
    /// The lake holds this content already, as this run. The staged files are gone.
    Duplicate(Entry),
}

impl Lake {
    /// The run with this content, if the lake holds one.
    pub async fn find(&self, content_hash: &str) -> Result<Option<Entry>> {
        for generation in 0.. {
            match self.entry(&format!("{content_hash}-{generation}")).await? {
                Some(entry) if entry.removed => {}
                live => return Ok(live),
            }
        }
        Ok(None)
    }

    /// The manifest must list the staged files.
    pub async fn commit(&self, staging: Staging, manifest: Manifest) -> Result<Outcome> {
        let staging = self.claim(staging).await?;
        let body = to_json(&manifest);
        let mut generation = 0;
        loop {
            let key = format!("{}-{generation}", manifest.content_hash);
            // If the put fails, it may have happened all the same, so the files are left to `gc`.
            if self.store.create(&format!("{MANIFESTS}/{key}.json"), body.clone()).await? {
                return Ok(Outcome::Committed(Entry::new(key, manifest)));
            }
            match self.entry(&key).await? {
                // Our own retried request looks like a lost race.
                Some(entry) if entry.manifest.files == manifest.files && !entry.removed => {
                    return Ok(Outcome::Committed(entry));
                }
                Some(entry) if entry.removed => generation += 1,
                Some(entry) => {
                    staging.discard().await;
                    return Ok(Outcome::Duplicate(entry));
                }
                // A store may report a conflict while the winner's put is still under way.
                None if Utc::now() - staging.claimed < chrono::TimeDelta::seconds(30) => {
                    tokio::time::sleep(std::time::Duration::from_millis(100)).await;
                }
                None => return Err(self.store.damaged(&key, "the store refuses this manifest but does not hold it")),
            }
        }
    }

    /// Replaces a run's results with staged ones.
    pub async fn commit_results(&self, staging: Staging, entry: &mut Entry, results: Results) -> Result<()> {
        self.claim(staging).await?;
        self.edit(entry, Edit::Recompute(results)).await
    }

    pub async fn edit(&self, entry: &mut Entry, edit: Edit) -> Result<()> {
        let record = EditRecord { time: Utc::now(), edit };
        let order = record.time.timestamp_nanos_opt().unwrap_or(i64::MAX);
        self.store.create(&format!("{EDITS}/{}/{order:020}-{}.json", entry.key, random_id()), to_json(&record)).await?;
        entry.apply(record.edit, record.time);
        Ok(())
    }

    /// `gc` takes the same claim before it deletes an attempt's files, so only one of the two goes ahead.
    async fn claim(&self, mut staging: Staging) -> Result<Staging> {
        let key = format!("{CLAIMS}/{}", staging.attempt());
        let claim = async {
            staging.sync().await?;
            if self.store.create(&key, BY_WRITER.to_vec()).await? || self.store.get(&key).await? == BY_WRITER {
                return Ok(());
            }
            Err(Error::Unusable(
                "`gc` removed this run's files before it was committed; try again, and give `gc` a longer --grace"
                    .into(),
            ))
        };
        match claim.await {
            Ok(()) => {
                staging.claimed = Utc::now();
                Ok(staging)
            }
            Err(error) => {
                staging.discard().await;
                Err(error)
            }
        }
    }
}
