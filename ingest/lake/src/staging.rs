//! The files of a run that is not committed yet. No reader sees them until a manifest lists them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow::array::RecordBatch;
use bytes::Bytes;
use parquet::file::writer::SerializedFileWriter;
use poplake_model::{Batch, Run, Sink, Thread};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use crate::encode::{self, RowGroup};
use crate::error::Result;
use crate::lake::Lake;
use crate::layout::{self, DataKey, SUMMARY};
use crate::random;
use crate::record::DataFile;
use crate::schema::{self, STREAMED, Table};
use crate::store::Upload;

const ROLL_BYTES: u64 = 256 << 20;

pub struct Staging {
    lake: Lake,
    pub run_id: String,
    attempt: String,
    runtime: Handle,
    /// One per streamed table.
    open: Vec<Mutex<Option<OpenFile>>>,
    written: Mutex<Written>,
}

struct OpenFile {
    parquet: SerializedFileWriter<Vec<u8>>,
    upload: Upload,
}

#[derive(Default)]
struct Written {
    started: usize,
    files: Vec<DataFile>,
    /// Flushing to the disk overlaps with whatever comes before the commit.
    syncs: Vec<JoinHandle<Result<()>>>,
}

impl Lake {
    /// Begins a new run.
    pub fn stage(&self) -> Staging {
        self.stage_for(random::run_id())
    }

    /// Begins more files for a run that has its id.
    pub fn stage_for(&self, run_id: String) -> Staging {
        Staging {
            lake: self.clone(),
            run_id,
            attempt: layout::new_attempt(),
            runtime: Handle::current(),
            open: STREAMED.iter().map(|_| Mutex::default()).collect(),
            written: Mutex::default(),
        }
    }
}

impl Staging {
    /// Ends the streamed tables, writes the run's small ones, and returns all its files.
    pub async fn finish_run(&self, run: &Run) -> Result<Vec<DataFile>> {
        let small = [
            schema::THREADS.batch(&self.run_id, &run.threads)?,
            schema::EVENT_LABELS.batch(&self.run_id, &run.event_labels)?,
            schema::COMMUNICATORS.batch(&self.run_id, &run.communicators)?,
            schema::IMPORTED_TOTALS.batch(&self.run_id, &run.totals)?,
            schema::IMPORTED_THREADS.batch(&self.run_id, &run.thread_totals)?,
            schema::PROFILE.batch(&self.run_id, &run.profile)?,
            schema::HINTS.batch(&self.run_id, &run.hints)?,
        ];
        let closed = futures::future::join_all(self.take_open_files().into_iter().map(|file| self.close(file)));
        let put = futures::future::join_all(small.iter().map(|(table, batch)| self.put_table(table, batch)));
        let (closed, put) = futures::join!(closed, put);
        closed.into_iter().collect::<Result<Vec<_>>>()?;
        put.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(lock(&self.written).files.clone())
    }

    /// Writes a small table whole. An empty one has no file.
    pub async fn put_table(&self, table: &Table, batch: &RecordBatch) -> Result<Option<DataFile>> {
        if batch.num_rows() == 0 {
            return Ok(None);
        }
        self.put(table.name, "parquet", encode::small_file(batch)?).await.map(Some)
    }

    pub async fn put_summary(&self, json: &[u8]) -> Result<DataFile> {
        self.put(SUMMARY, "json.zst", encode::pack(json)?).await
    }

    /// Removes every file of the attempt, as far as the store allows.
    pub async fn discard(self) {
        self.clear().await;
    }

    pub(crate) fn attempt(&self) -> &str {
        &self.attempt
    }

    pub(crate) async fn sync(&self) -> Result<()> {
        let syncs = std::mem::take(&mut lock(&self.written).syncs);
        for sync in syncs {
            sync.await??;
        }
        Ok(())
    }

    pub(crate) async fn begin(&self, table: &str, extension: &str) -> Result<Upload> {
        self.lake.create().await?;
        let mut written = lock(&self.written);
        written.started += 1;
        let key = DataKey { table, run_id: &self.run_id, attempt: &self.attempt, extension };
        Upload::new(&self.lake.store, key.numbered(written.started))
    }

    pub(crate) async fn end(&self, mut upload: Upload, last: Bytes) -> Result<DataFile> {
        if let Err(error) = upload.add(last).await {
            upload.abort().await;
            return Err(error);
        }
        let file = upload.finish().await?;
        let store = self.lake.store.clone();
        let path = file.path.clone();
        let mut written = lock(&self.written);
        written.syncs.push(self.runtime.spawn(async move { store.sync(&path).await }));
        written.files.push(file.clone());
        Ok(file)
    }

    async fn put(&self, table: &str, extension: &str, bytes: Vec<u8>) -> Result<DataFile> {
        self.end(self.begin(table, extension).await?, bytes.into()).await
    }

    async fn close(&self, file: OpenFile) -> Result<DataFile> {
        self.end(file.upload, file.parquet.into_inner()?.into()).await
    }

    fn take_open_files(&self) -> Vec<OpenFile> {
        self.open.iter().filter_map(|file| lock(file).take()).collect()
    }

    async fn clear(&self) {
        for file in self.take_open_files() {
            file.upload.abort().await;
        }
        self.sync().await.ok();
        let files = std::mem::take(&mut lock(&self.written).files);
        futures::future::join_all(files.iter().map(|file| self.lake.store.delete(&file.path))).await;
    }

    /// The columns were encoded on the caller's core; only appending them takes the table's lock.
    fn append(&self, group: RowGroup) -> Result<()> {
        let table = STREAMED[group.table];
        let mut slot = lock(&self.open[group.table]);
        let file = match &mut *slot {
            Some(file) => file,
            none => {
                let parquet = SerializedFileWriter::new(Vec::new(), table.parquet().root_schema_ptr(), Arc::default())?;
                none.insert(OpenFile { parquet, upload: self.runtime.block_on(self.begin(table.name, "parquet"))? })
            }
        };
        group.append_to(&mut file.parquet)?;
        self.runtime.block_on(file.upload.add(std::mem::take(file.parquet.inner_mut()).into()))?;
        if let Some(file) = slot.take_if(|file| file.upload.bytes >= ROLL_BYTES) {
            self.runtime.block_on(self.close(file))?;
        }
        Ok(())
    }
}

/// Blocks, so readers must run outside the async runtime's own threads.
impl Sink for Staging {
    fn write(&self, threads: &[Thread], batch: Batch<'_>) -> poplake_model::Result<()> {
        Ok(self.append(encode::row_group(&self.run_id, threads, batch)?)?)
    }

    fn restart(&self) -> poplake_model::Result<()> {
        self.runtime.block_on(self.clear());
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
