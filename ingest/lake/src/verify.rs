//! Reads a run's files, and notices damage.

use futures::{StreamExt, TryStreamExt};
use object_store::ObjectStoreExt;
use poplake_model::input::Fingerprint;

use crate::manifest::SUMMARY;
use crate::store::CONCURRENCY;
use crate::upload::Upload;
use crate::{DataFile, Entry, Error, Lake, Result};

#[derive(Debug)]
pub struct Problem {
    pub run_id: String,
    pub error: Error,
}

impl Lake {
    /// Reads every file of the runs and compares it with its checksum.
    pub async fn verify(&self, runs: &[Entry]) -> Vec<Problem> {
        let files: Vec<_> = runs
            .iter()
            .flat_map(|entry| entry.files().map(|file| (entry.manifest.run_id.clone(), file.clone())))
            .collect();
        let check = |(run_id, file)| async move {
            self.read_checked(&file, None).await.err().map(|error| Problem { run_id, error })
        };
        futures::stream::iter(files).map(check).buffered(CONCURRENCY).filter_map(std::future::ready).collect().await
    }

    pub async fn summary(&self, entry: &Entry) -> Result<Option<Vec<u8>>> {
        let Some(file) = entry.files().find(|file| file.table() == SUMMARY) else { return Ok(None) };
        let packed = self.store.get(&file.path).await?;
        zstd::decode_all(&packed[..]).map(Some).map_err(|cause| self.store.damaged(&file.path, cause))
    }

    pub(crate) async fn read_checked(&self, file: &DataFile, mut copy: Option<&mut Upload>) -> Result<()> {
        let failed = |cause: object_store::Error| match cause {
            object_store::Error::NotFound { .. } => self.store.damaged(&file.path, "it is missing"),
            cause => self.store.failed("read", &file.path, &cause),
        };
        let mut chunks = self.store.objects.get(&self.store.path(&file.path)?).await.map_err(failed)?.into_stream();
        let mut fingerprint = Fingerprint::default();
        while let Some(chunk) = chunks.try_next().await.map_err(failed)? {
            fingerprint.add(&chunk);
            if let Some(upload) = &mut copy {
                upload.add(chunk).await?;
            }
        }
        if fingerprint.finish() == file.checksum {
            Ok(())
        } else {
            Err(self.store.damaged(&file.path, "its checksum is not the manifest's"))
        }
    }
}
