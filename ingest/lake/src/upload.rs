//! Streams one data file into the store.

use bytes::Bytes;
use object_store::buffered::BufWriter;
use poplake_model::input::Fingerprint;
use tokio::io::AsyncWriteExt;

use crate::{DataFile, Result, Store};

/// The smallest part that S3 takes.
const PART_BYTES: usize = 5 << 20;

pub struct Upload {
    store: Store,
    path: String,
    writer: BufWriter,
    fingerprint: Fingerprint,
    pub bytes: u64,
}

impl Upload {
    pub fn new(store: &Store, path: String) -> Result<Self> {
        // A folder has no least part size, and small parts keep the memory low.
        let part = if store.folder.is_some() { 1 << 20 } else { PART_BYTES };
        let writer = BufWriter::with_capacity(store.objects.clone(), store.path(&path)?, part).with_max_concurrency(2);
        Ok(Self { store: store.clone(), path, writer, fingerprint: Fingerprint::default(), bytes: 0 })
    }

    pub async fn add(&mut self, bytes: Bytes) -> Result<()> {
        self.fingerprint.add(&bytes);
        self.bytes += bytes.len() as u64;
        self.writer.put(bytes).await.map_err(|cause| self.store.failed("write", &self.path, &cause))
    }

    pub async fn finish(mut self) -> Result<DataFile> {
        self.writer.shutdown().await.map_err(|cause| self.store.failed("write", &self.path, &cause))?;
        Ok(DataFile { path: self.path, bytes: self.bytes, checksum: self.fingerprint.finish() })
    }

    pub async fn abort(mut self) {
        // What cannot be removed now is left to `gc`, or to the bucket's lifecycle rule.
        self.writer.abort().await.ok();
        self.store.delete_data(&self.path).await.ok();
    }
}
