//! A stored table: the files that the manifests list, and no others.

use std::sync::Arc;

use arrow::datatypes::{DataType, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{Result, ScalarValue, Statistics};
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::{
    ListingOptions, ListingTable, ListingTableConfig, ListingTableUrl, PartitionedFile,
};
use datafusion::datasource::physical_plan::parquet::CachedParquetFileReaderFactory;
use datafusion::datasource::physical_plan::{FileGroup, FileGroupPartitioner, FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use poplake_lake::DataFile;
use poplake_lake::schema::Table;

/// Smaller scans are not worth splitting over cores.
const SPLIT_BYTES: usize = 2 << 20;
/// Rough guesses, which only have to put the smaller side of a join first.
const BYTES_PER_ROW: u64 = 12;
const COMPRESSION: u64 = 8;

/// Unlike a listing table, it asks the store nothing until a file is read.
#[derive(Debug)]
pub struct LakeTable {
    url: ObjectStoreUrl,
    schema: SchemaRef,
    /// Each with its run's id.
    files: Vec<(String, DataFile)>,
}

impl LakeTable {
    pub fn new(url: &str, table: &Table, files: Vec<(String, DataFile)>) -> Result<Self> {
        Ok(Self { url: ObjectStoreUrl::parse(url)?, schema: table.arrow_with_text(DataType::Utf8View), files })
    }

    /// The form that Ballista can ship to its executors. There must be a file.
    pub fn listing(url: &str, table: &Table, files: &[(String, DataFile)]) -> Result<ListingTable> {
        let paths = files
            .iter()
            .map(|(_, file)| ListingTableUrl::parse(format!("{url}/{}", file.path)))
            .collect::<Result<_>>()?;
        let options = ListingOptions::new(Arc::new(ParquetFormat::default()));
        ListingTable::try_new(
            ListingTableConfig::new_with_multi_paths(paths).with_listing_options(options).with_schema(table.arrow()),
        )
    }

    fn sized(&self, bytes: u64) -> Statistics {
        Statistics::new_unknown(&self.schema)
            .with_num_rows(Precision::Inexact(bytes.div_ceil(BYTES_PER_ROW) as usize))
            .with_total_byte_size(Precision::Inexact((bytes * COMPRESSION) as usize))
    }

    /// Knowing each file's run lets a filter, or a join with `runs`, skip the file unopened.
    fn file_of_run(&self, run_id: &str, file: &DataFile) -> PartitionedFile {
        let mut statistics = self.sized(file.bytes);
        let run_ids = &mut statistics.column_statistics[0];
        run_ids.min_value = Precision::Exact(ScalarValue::Utf8View(Some(run_id.to_owned())));
        run_ids.max_value = run_ids.min_value.clone();
        run_ids.null_count = Precision::Exact(0);
        PartitionedFile::new(file.path.clone(), file.bytes).with_statistics(Arc::new(statistics))
    }

    fn file_groups(&self, partitions: usize) -> Vec<FileGroup> {
        let files = FileGroup::new(self.files.iter().map(|(run_id, file)| self.file_of_run(run_id, file)).collect());
        FileGroupPartitioner::new()
            .with_target_partitions(partitions)
            .with_repartition_file_min_size(SPLIT_BYTES)
            .repartition_file_groups(std::slice::from_ref(&files))
            .unwrap_or_else(|| files.split_files(partitions))
    }
}

#[async_trait]
impl TableProvider for LakeTable {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let environment = state.runtime_env();
        let readers = CachedParquetFileReaderFactory::new(
            environment.object_store(&self.url)?,
            environment.cache_manager.get_file_metadata_cache(),
        );
        let source = ParquetSource::new(self.schema())
            .with_parquet_file_reader_factory(Arc::new(readers))
            .with_metadata_size_hint(512 << 10);
        let config = FileScanConfigBuilder::new(self.url.clone(), Arc::new(source))
            .with_file_groups(self.file_groups(state.config().target_partitions()))
            .with_statistics(self.sized(self.files.iter().map(|(_, file)| file.bytes).sum()))
            .with_projection_indices(projection.cloned())?
            .with_limit(limit);
        Ok(DataSourceExec::from_data_source(config.build()))
    }
}
