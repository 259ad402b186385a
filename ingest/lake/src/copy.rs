//! Copies runs between lakes.

use bytes::Bytes;

use crate::{DataFile, Edit, Entry, Lake, Outcome, Result, Staging};

impl Lake {
    /// Copies a run from another lake, with its id, labels and marks.
    pub async fn copy_from(&self, source: &Lake, entry: &Entry) -> Result<Outcome> {
        if let Some(present) = self.find(&entry.manifest.content_hash).await? {
            return Ok(Outcome::Duplicate(present));
        }
        let staging = self.stage_for(entry.manifest.run_id.clone());
        let mut manifest = entry.manifest.clone();
        for file in manifest.files.iter_mut().chain(&mut manifest.results.files) {
            match source.copy_file(file, &staging).await {
                Ok(copy) => *file = copy,
                Err(error) => {
                    staging.discard().await;
                    return Err(error);
                }
            }
        }
        let marks = [
            (entry.accepted, Edit::Accept(true)),
            (entry.excluded, Edit::Exclude(true)),
            (entry.intervals_dropped, Edit::DropIntervals),
        ];
        manifest.marks = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
        self.commit(staging, manifest).await
    }

    async fn copy_file(&self, file: &DataFile, staging: &Staging) -> Result<DataFile> {
        let extension =
            file.path.rsplit('/').next().and_then(|name| name.split_once('.')).map_or("", |(_, extension)| extension);
        let mut upload = staging.begin(file.table(), extension).await?;
        if let Err(error) = self.read_checked(file, Some(&mut upload)).await {
            upload.abort().await;
            return Err(error);
        }
        staging.end(upload, Bytes::new()).await
    }
}
