//! Streams one data file into the store.

use bytes::Bytes;
use object_store::buffered::BufWriter;
use poplake_model::input::Fingerprint;
use tokio::io::AsyncWriteExt;

use super::access::Store;
use crate::error::Result;
use crate::record::DataFile;

/// The smallest part that S3 takes.
const PART_BYTES: usize = 5 << 20;
/// A folder has no least part size, and small parts keep the memory low.
const PART_BYTES_IN_FOLDER: usize = 1 << 20;
const PARTS_AT_ONCE: usize = 2;

pub struct Upload {
    store: Store,
    path: String,
    writer: BufWriter,
    fingerprint: Fingerprint,
    pub bytes: u64,
}

impl Upload {
    pub fn new(store: &Store, path: String) -> Result<Self> {
        let part_bytes = if store.is_folder() { PART_BYTES_IN_FOLDER } else { PART_BYTES };
        let writer = BufWriter::with_capacity(store.objects.clone(), store.path(&path)?, part_bytes)
            .with_max_concurrency(PARTS_AT_ONCE);
        Ok(Self { store: store.clone(), path, writer, fingerprint: Fingerprint::default(), bytes: 0 })
    }

    pub async fn add(&mut self, bytes: Bytes) -> Result<()> {
        self.fingerprint.add(&bytes);
        self.bytes += bytes.len() as u64;
        self.writer.put(bytes).await.map_err(|cause| self.store.failed("write", &self.path, &cause))
    }

    pub async fn finish(mut self) -> Result<DataFile> {
        if let Err(cause) = self.writer.shutdown().await {
            // If the reply to the last request is lost, its repeat is refused although the file is whole.
            let stored_bytes = self.store.size(&self.path).await.unwrap_or_default();
            if stored_bytes != Some(self.bytes) {
                return Err(self.store.failed("write", &self.path, &cause));
            }
        }
        Ok(DataFile { path: self.path, bytes: self.bytes, checksum: self.fingerprint.finish() })
    }

    pub async fn abort(mut self) {
        // What cannot be removed now is left to `gc`, or to the bucket's lifecycle rule.
        self.writer.abort().await.ok();
        self.store.delete(&self.path).await.ok();
    }
}
