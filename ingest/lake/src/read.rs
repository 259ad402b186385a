//! Reads a run's files, and notices damage.

use bytes::Bytes;
use futures::TryStreamExt;
use poplake_model::input::Fingerprint;

use crate::encode::unpack;
use crate::error::Result;
use crate::lake::Lake;
use crate::layout::SUMMARY;
use crate::record::{DataFile, Entry};
use crate::store::Upload;

impl Lake {
    pub async fn summary(&self, entry: &Entry) -> Result<Option<Bytes>> {
        let Some(file) = entry.files().find(|file| file.table() == SUMMARY) else { return Ok(None) };
        let packed = self.store.get(&file.path).await?;
        unpack(&packed).map(Some).map_err(|cause| self.store.damaged(&file.path, cause))
    }

    /// Compares a file with its checksum, and passes its bytes on to `copy`.
    pub(crate) async fn read_checked(&self, file: &DataFile, mut copy: Option<&mut Upload>) -> Result<()> {
        let mut chunks = self.store.stream(&file.path).await?;
        let mut fingerprint = Fingerprint::default();
        while let Some(chunk) = chunks.try_next().await? {
            fingerprint.add(&chunk);
            if let Some(upload) = &mut copy {
                upload.add(chunk).await?;
            }
        }
        if fingerprint.finish() != file.checksum {
            return Err(self.store.damaged(&file.path, "its checksum is not the manifest's"));
        }
        Ok(())
    }
}
