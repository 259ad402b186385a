//! Copies runs between lakes.

use bytes::Bytes;

use crate::commit::Outcome;
use crate::error::Result;
use crate::lake::Lake;
use crate::layout::DataKey;
use crate::record::{DataFile, Edit, Entry, Manifest};
use crate::staging::Staging;

impl Lake {
    /// Copies a run from another lake, with its id, labels and marks. If this lake has the run already, it gets the
    /// labels, marks and any new reading that the source has gained since, and keeps those made here.
    pub async fn copy_from(&self, source: &Lake, original: &Entry) -> Result<Outcome> {
        let outcome = match self.find(&original.manifest.content_hash).await? {
            None => {
                let (staging, manifest) = self.stage_copy(source, original).await?;
                self.commit(staging, manifest).await?
            }
            Some(mut present) if original.manifest.former_ids.contains(&present.manifest.run_id) => {
                let (staging, manifest) = self.stage_copy(source, original).await?;
                self.replace(staging, &mut present, manifest).await?;
                Outcome::Duplicate(present)
            }
            Some(present) => Outcome::Duplicate(present),
        };
        Ok(match outcome {
            Outcome::Committed(copy) => Outcome::Committed(self.copy_annotations(original, copy).await?),
            Outcome::Duplicate(present) => Outcome::Duplicate(self.copy_annotations(original, present).await?),
        })
    }

    /// Edits keep their names, so each arrives once, and falls into its place among those made here.
    async fn copy_annotations(&self, original: &Entry, copy: Entry) -> Result<Entry> {
        let is_same_run =
            original.manifest.answers_to(&copy.manifest.run_id) || copy.manifest.answers_to(&original.manifest.run_id);
        let mut has_changed = false;
        for (name, record) in &original.annotations {
            // A run that was ingested here on its own has its own labels, and its own ids to link to.
            let applies = is_same_run || !matches!(record.edit, Edit::Label(_) | Edit::LinkReplay(_));
            if applies && !copy.annotations.contains_key(name) {
                self.write_edit(&copy.key, name, record).await?;
                has_changed = true;
            }
        }
        if has_changed { Ok(self.entry(&copy.key).await?.unwrap_or(copy)) } else { Ok(copy) }
    }

    async fn stage_copy(&self, source: &Lake, original: &Entry) -> Result<(Staging, Manifest)> {
        let staging = self.stage_for(original.manifest.run_id.clone());
        let mut manifest = Manifest { marks: original.marks(), ..original.manifest.clone() };
        for file in manifest.files.iter_mut().chain(&mut manifest.results.files) {
            match source.copy_file(file, &staging).await {
                Ok(copy) => *file = copy,
                Err(error) => {
                    staging.discard().await;
                    return Err(error);
                }
            }
        }
        Ok((staging, manifest))
    }

    async fn copy_file(&self, file: &DataFile, staging: &Staging) -> Result<DataFile> {
        let key = DataKey::parse(&file.path).ok_or_else(|| self.store.damaged(&file.path, "it is no data file"))?;
        let mut upload = staging.begin(key.table, key.extension).await?;
        if let Err(error) = self.read_checked(file, Some(&mut upload)).await {
            upload.abort().await;
            return Err(error);
        }
        staging.end(upload, Bytes::new()).await
    }
}
