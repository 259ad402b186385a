//! A table whose rows are the pieces of another's.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result;
use datafusion::datasource::provider_as_source;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::{
    Expr, LogicalPlan, LogicalPlanBuilder, TableProviderFilterPushDown, TableType, ident, lit,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::{StreamExt, TryStreamExt};

use super::cuts::{Cuts, Mode};
use super::cutter::{BIN, Cutter, Keys};

#[derive(Debug)]
pub struct Clipped {
    inner: Arc<dyn TableProvider>,
    schema: SchemaRef,
    cuts: Arc<Cuts>,
    mode: Mode,
    keys: Keys,
}

impl Clipped {
    pub fn new(inner: Arc<dyn TableProvider>, cuts: Arc<Cuts>, mode: Mode) -> Self {
        let keys = Keys::of(&inner.schema());
        let mut fields = inner.schema().fields().to_vec();
        if mode == Mode::Binned {
            fields.push(Arc::new(Field::new(BIN, DataType::Int32, false)));
        }
        Self { inner, schema: Arc::new(Schema::new(fields)), cuts, mode, keys }
    }

    /// Reads the rows and columns from which `output` is cut.
    fn input_plan(&self, output: &Schema, filters: &[Expr]) -> Result<LogicalPlan> {
        let mut plan = LogicalPlanBuilder::scan("clipped", provider_as_source(Arc::clone(&self.inner)), None)?;
        let conditions = filters.iter().cloned().map(unnormalize_col).chain(self.time_condition());
        if let Some(condition) = conditions.reduce(Expr::and) {
            plan = plan.filter(condition)?;
        }
        let schema = self.inner.schema();
        let names = schema.fields().iter().map(|field| field.name());
        let needed = names.filter(|name| self.keys.reads(name) || output.index_of(name).is_ok());
        plan.project(needed.map(ident))?.build()
    }

    /// Lets the scan skip the row groups that lie outside every run's window.
    fn time_condition(&self) -> Option<Expr> {
        if self.mode != Mode::Earlier && self.cuts.is_whole() {
            return None;
        }
        let windows = self.cuts.0.values().map(|cut| self.mode.window(cut));
        let earliest = windows.clone().map(|(from, _)| from).min()?;
        let latest = windows.map(|(_, to)| to).max()?;
        Some(ident(self.keys.end).gt_eq(lit(earliest)).and(ident(self.keys.start).lt_eq(lit(latest))))
    }
}

#[async_trait]
impl TableProvider for Clipped {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| {
            let sees_pieces = filter.column_refs().iter().any(|column| self.keys.changes(&column.name));
            if sees_pieces { TableProviderFilterPushDown::Unsupported } else { TableProviderFilterPushDown::Exact }
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let output = datafusion::common::project_schema(&self.schema, projection)?;
        let input = state.create_physical_plan(&self.input_plan(&output, filters)?).await?;
        let cutter =
            Cutter { output: Arc::clone(&output), cuts: Arc::clone(&self.cuts), mode: self.mode, keys: self.keys };
        let cutter = Arc::new(cutter);
        let mut partitions: Vec<Arc<dyn PartitionStream>> = Vec::new();
        for index in 0..input.output_partitioning().partition_count() {
            partitions.push(Arc::new(Partition { input: Arc::clone(&input), index, cutter: Arc::clone(&cutter) }));
        }
        Ok(Arc::new(StreamingTableExec::try_new(output, partitions, None, [], false, None)?))
    }
}

#[derive(Debug)]
struct Partition {
    input: Arc<dyn ExecutionPlan>,
    index: usize,
    cutter: Arc<Cutter>,
}

impl PartitionStream for Partition {
    fn schema(&self) -> &SchemaRef {
        &self.cutter.output
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let cutter = Arc::clone(&self.cutter);
        let batches = futures::stream::iter([self.input.execute(self.index, context)]).try_flatten();
        let cut = batches
            .map(move |batch| cutter.cut(&batch?).map(|batches| futures::stream::iter(batches.map(Ok))))
            .try_flatten();
        Box::pin(RecordBatchStreamAdapter::new(Arc::clone(&self.cutter.output), cut.boxed()))
    }
}
