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
/// A rough guess, which only has to put the smaller side of a join first.
const BYTES_PER_ROW: u64 = 12;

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
        let (rows, in_memory) = (bytes.div_ceil(BYTES_PER_ROW) as usize, bytes as usize * 8);
        Statistics::new_unknown(&self.schema)
            .with_num_rows(Precision::Inexact(rows))
            .with_total_byte_size(Precision::Inexact(in_memory))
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
        // Knowing each file's run lets a filter, or a join with `runs`, skip the file unopened.
        let with_run = |(run_id, file): &(String, DataFile)| {
            let mut statistics = self.sized(file.bytes);
            let run_id = Precision::Exact(ScalarValue::Utf8View(Some(run_id.clone())));
            let column = &mut statistics.column_statistics[0];
            (column.min_value, column.max_value, column.null_count) = (run_id.clone(), run_id, Precision::Exact(0));
            PartitionedFile::new(file.path.clone(), file.bytes).with_statistics(Arc::new(statistics))
        };
        let (files, partitions) =
            (FileGroup::new(self.files.iter().map(with_run).collect()), state.config().target_partitions());
        let splitter =
            FileGroupPartitioner::new().with_target_partitions(partitions).with_repartition_file_min_size(SPLIT_BYTES);
        let groups = splitter
            .repartition_file_groups(std::slice::from_ref(&files))
            .unwrap_or_else(|| files.split_files(partitions));
        let environment = state.runtime_env();
        let readers = CachedParquetFileReaderFactory::new(
            environment.object_store(&self.url)?,
            environment.cache_manager.get_file_metadata_cache(),
        );
        let source = ParquetSource::new(self.schema())
            .with_parquet_file_reader_factory(Arc::new(readers))
            .with_metadata_size_hint(512 << 10);
        let config = FileScanConfigBuilder::new(self.url.clone(), Arc::new(source))
            .with_file_groups(groups)
            .with_statistics(self.sized(self.files.iter().map(|(_, file)| file.bytes).sum()))
            .with_projection_indices(projection.cloned())?
            .with_limit(limit);
        Ok(DataSourceExec::from_data_source(config.build()))
    }
}
