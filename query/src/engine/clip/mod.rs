//! Clips a table's rows to a window or a region, and cuts them at the edges of time bins.
//!
//! In SQL this would be an interval join, which DataFusion does in quadratic time. Here it is a search per row.

mod cutter;

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result;
use datafusion::datasource::provider_as_source;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, TableProviderFilterPushDown, TableType, ident, lit};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::{StreamExt, TryStreamExt};
use poplake_model::grid::Grid;
use rustc_hash::FxHashMap;

use cutter::Cutter;

/// Amounts that a piece of a row gets its share of.
const PRORATED: [&str; 3] = ["instructions", "cycles", "amount"];

/// Sorted, disjoint (start, end) pairs by (task, thread).
pub type Spans = FxHashMap<(i32, i32), Vec<(i64, i64)>>;

/// What to keep of one run.
#[derive(Clone, Debug, Default)]
pub struct Cut {
    pub from_ns: i64,
    pub to_ns: i64,
    pub duration_ns: i64,
    /// A region's spans, inside the window.
    pub spans: Option<Spans>,
    /// From `from_ns` to `to_ns`.
    pub grid: Grid,
}

#[derive(Debug, Default)]
pub struct Cuts(pub FxHashMap<String, Cut>);

impl Cuts {
    pub fn is_whole(&self) -> bool {
        self.0.values().all(|cut| cut.spans.is_none() && (cut.from_ns, cut.to_ns) == (0, cut.duration_ns))
    }

    pub fn starts_late(&self) -> bool {
        self.0.values().any(|cut| cut.spans.is_none() && cut.from_ns > 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Scoped,
    Binned,
    Earlier,
}

impl Mode {
    fn window(self, cut: &Cut) -> (i64, i64) {
        match self {
            Self::Earlier if cut.spans.is_some() => (0, 0),
            Self::Earlier => (0, cut.from_ns),
            _ => (cut.from_ns, cut.to_ns),
        }
    }
}

#[derive(Debug)]
pub struct Clipped {
    inner: Arc<dyn TableProvider>,
    schema: SchemaRef,
    cuts: Arc<Cuts>,
    mode: Mode,
    /// Its task, thread, start and end columns. A table without a thread describes first threads.
    keys: [&'static str; 4],
}

impl Clipped {
    pub fn new(inner: Arc<dyn TableProvider>, cuts: Arc<Cuts>, mode: Mode) -> Self {
        let mut fields = inner.schema().fields().to_vec();
        let keys = match fields.iter().any(|field| field.name() == "send_ns") {
            true => ["sender_task", "sender_thread", "send_ns", "send_ns"],
            false => ["task", "thread", "start_ns", "end_ns"],
        };
        fields.extend((mode == Mode::Binned).then(|| Arc::new(Field::new("bin", DataType::Int32, false))));
        Self { inner, schema: Arc::new(Schema::new(fields)), cuts, mode, keys }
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
        let changes = |name: &str| name == "bin" || PRORATED.contains(&name) || self.keys[2..].contains(&name);
        let support = |filter: &&Expr| match filter.column_refs().iter().any(|column| changes(&column.name)) {
            true => TableProviderFilterPushDown::Unsupported,
            false => TableProviderFilterPushDown::Exact,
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
        let output = projection.map_or(Ok(self.schema()), |columns| self.schema.project(columns).map(Arc::new))?;
        let mut conditions: Vec<Expr> = filters.iter().cloned().map(unnormalize_col).collect();
        if self.mode == Mode::Earlier || !self.cuts.is_whole() {
            // These two let the scan skip row groups.
            let windows = || self.cuts.0.values().map(|cut| self.mode.window(cut));
            conditions.push(ident(self.keys[3]).gt_eq(lit(windows().map(|window| window.0).min().unwrap_or(0))));
            conditions.push(ident(self.keys[2]).lt_eq(lit(windows().map(|window| window.1).max().unwrap_or(0))));
        }
        let mut plan = LogicalPlanBuilder::scan("clipped", provider_as_source(Arc::clone(&self.inner)), None)?;
        if let Some(condition) = conditions.into_iter().reduce(Expr::and) {
            plan = plan.filter(condition)?;
        }
        let is_needed = |name: &str| name == "run_id" || self.keys.contains(&name) || output.index_of(name).is_ok();
        let needed: Vec<_> = self
            .inner
            .schema()
            .fields()
            .iter()
            .filter(|field| is_needed(field.name()))
            .map(|field| ident(field.name()))
            .collect();
        let input = state.create_physical_plan(&plan.project(needed)?.build()?).await?;
        let cutter = Arc::new(Cutter {
            output: Arc::clone(&output),
            cuts: Arc::clone(&self.cuts),
            mode: self.mode,
            keys: self.keys,
        });
        let partition = |index| {
            Arc::new(Partition { input: Arc::clone(&input), index, cutter: Arc::clone(&cutter) })
                as Arc<dyn PartitionStream>
        };
        let partitions = (0..input.output_partitioning().partition_count()).map(partition).collect();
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
