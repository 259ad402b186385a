//! Reads a run's large tables row group by row group, for work that follows each thread in order.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::DataType;
use bytes::Bytes;
use futures::future::BoxFuture;
use futures::{FutureExt, TryFutureExt};
use object_store::ObjectStoreExt;
use object_store::path::Path;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader};
use parquet::arrow::async_reader::AsyncFileReader;
use parquet::arrow::{ParquetRecordBatchStreamBuilder, ProjectionMask};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::statistics::Statistics;

use crate::error::{Error, Result};
use crate::lake::Lake;
use crate::record::{DataFile, Entry};
use crate::schema::Table;
use crate::store::Store;

const FOOTER_GUESS_BYTES: usize = 512 << 10;
/// Few enough to stay in cache until they are used.
const ROWS_PER_BATCH: usize = 2048;

/// A row group that has not been read yet.
#[derive(Clone)]
pub struct StoredGroup {
    file: FileReader,
    metadata: ArrowReaderMetadata,
    index: usize,
}

impl Lake {
    /// In the order in which they were written.
    pub async fn row_groups(&self, entry: &Entry, table: &Table) -> Result<Vec<StoredGroup>> {
        let text = DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Utf8));
        let options = ArrowReaderOptions::new().with_schema(table.arrow_with_text(text));
        let mut groups = Vec::new();
        for file in entry.files().filter(|file| file.table() == table.name) {
            let mut file = FileReader::new(&self.store, file)?;
            let loaded = ArrowReaderMetadata::load_async(&mut file, options.clone()).await;
            let metadata = loaded.map_err(|cause| file.blame(cause))?;
            let indices = 0..metadata.metadata().num_row_groups();
            groups.extend(indices.map(|index| StoredGroup { file: file.clone(), metadata: metadata.clone(), index }));
        }
        Ok(groups)
    }
}

impl StoredGroup {
    /// What the values of an integer column lie within. Flags are 0 or 1.
    pub fn range(&self, column: &str) -> RangeInclusive<i64> {
        let known = match self.statistics(column) {
            Some(Statistics::Int32(of)) => {
                of.min_opt().map(|min| i64::from(*min)).zip(of.max_opt().map(|max| i64::from(*max)))
            }
            Some(Statistics::Int64(of)) => of.min_opt().copied().zip(of.max_opt().copied()),
            Some(Statistics::Boolean(of)) => {
                of.min_opt().map(|min| i64::from(*min)).zip(of.max_opt().map(|max| i64::from(*max)))
            }
            _ => None,
        };
        known.map_or(i64::MIN..=i64::MAX, |(min, max)| min..=max)
    }

    /// Whether a text column may have this value.
    pub fn may_hold(&self, column: &str, text: &str) -> bool {
        self.text_bounds(column).is_none_or(|(min, max)| (min..=max).contains(&text.as_bytes()))
    }

    /// The value of a text column, if it is known to have no other but NULL.
    pub fn only_text(&self, column: &str) -> Option<&str> {
        let (min, max) = self.text_bounds(column)?;
        str::from_utf8(min).ok().filter(|_| min == max)
    }

    pub fn rows(&self) -> u64 {
        self.own_metadata().num_rows() as u64
    }

    pub fn nulls(&self, column: &str) -> Option<u64> {
        self.statistics(column)?.null_count_opt()
    }

    /// Whether a column is known to be NULL throughout.
    pub fn lacks(&self, column: &str) -> bool {
        self.nulls(column) == Some(self.rows())
    }

    /// Whether it may have rows of any of these tasks.
    pub fn may_have_tasks(&self, tasks: &RangeInclusive<u32>) -> bool {
        let (first, last) = self.range("task").into_inner();
        first <= i64::from(*tasks.end()) && last >= i64::from(*tasks.start())
    }

    /// Texts come as dictionaries. A column that it [lacks](Self::lacks) is left out.
    pub async fn fetch(self, columns: &[&str]) -> Result<Batches> {
        let wanted = columns.iter().copied().filter(|column| !self.lacks(column));
        let projection = ProjectionMask::columns(self.metadata.parquet_schema(), wanted);
        let stream = ParquetRecordBatchStreamBuilder::new_with_metadata(self.file.clone(), self.metadata)
            .with_projection(projection)
            .with_row_groups(vec![self.index])
            .with_batch_size(ROWS_PER_BATCH)
            .build();
        let reader = async { stream?.next_row_group().await }.await.map_err(|cause| self.file.blame(cause))?;
        Ok(Batches { reader, file: self.file })
    }

    /// The distinct values of a text column, and perhaps others.
    pub async fn texts(self, column: &str) -> Result<Vec<String>> {
        let first = self.fetch(&[column]).await?.next().transpose()?;
        let dictionaries = first.iter().flat_map(RecordBatch::columns).map(|keys| keys.as_any_dictionary().values());
        Ok(dictionaries.flat_map(|texts| texts.as_string::<i32>()).flatten().map(str::to_owned).collect())
    }

    fn text_bounds(&self, column: &str) -> Option<(&[u8], &[u8])> {
        self.statistics(column).and_then(|known| known.min_bytes_opt().zip(known.max_bytes_opt()))
    }

    fn own_metadata(&self) -> &RowGroupMetaData {
        self.metadata.metadata().row_group(self.index)
    }

    fn statistics(&self, column: &str) -> Option<&Statistics> {
        self.own_metadata().column(self.metadata.schema().index_of(column).ok()?).statistics()
    }
}

/// The rows of a row group, each batch decoded as it is asked for.
pub struct Batches {
    reader: Option<ParquetRecordBatchReader>,
    file: FileReader,
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.reader.as_mut()?.next()?.map_err(|cause| self.file.blame(cause.into())))
    }
}

#[derive(Clone)]
struct FileReader {
    store: Store,
    path: Path,
    bytes: u64,
}

impl FileReader {
    fn new(store: &Store, file: &DataFile) -> Result<Self> {
        Ok(Self { store: store.clone(), path: store.path(&file.path)?, bytes: file.bytes })
    }

    fn blame(&self, error: ParquetError) -> Error {
        let key = self.path.as_ref();
        match &error {
            ParquetError::External(cause) if cause.is::<object_store::Error>() => {
                self.store.failed("read", key, &error)
            }
            _ => self.store.damaged(key, error),
        }
    }
}

impl AsyncFileReader for FileReader {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, ParquetResult<Bytes>> {
        self.store.objects.get_range(&self.path, range).map_err(ParquetError::from).boxed()
    }

    fn get_byte_ranges(&mut self, ranges: Vec<Range<u64>>) -> BoxFuture<'_, ParquetResult<Vec<Bytes>>> {
        async move { Ok(self.store.objects.get_ranges(&self.path, &ranges).await?) }.boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        _: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, ParquetResult<Arc<ParquetMetaData>>> {
        let bytes = self.bytes;
        let reader = ParquetMetaDataReader::new().with_prefetch_hint(Some(FOOTER_GUESS_BYTES));
        reader.load_and_finish(self, bytes).map_ok(Arc::new).boxed()
    }
}
