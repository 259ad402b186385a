//! Clips a table's rows to a window or a region, and cuts them at the edges of time bins.
//!
//! In SQL this would be an interval join, which DataFusion does in quadratic time. Here it is a search per row.

use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, Int64Array, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::{cast, take};
use arrow::datatypes::{DataType, Field, Int32Type, Int64Type, Schema, SchemaRef};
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
use poplake_model::grid::{Grid, share};
use rustc_hash::FxHashMap;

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

#[derive(Debug)]
struct Cutter {
    output: SchemaRef,
    cuts: Arc<Cuts>,
    mode: Mode,
    keys: [&'static str; 4],
}

#[derive(Default)]
struct Pieces {
    rows: Vec<u32>,
    starts: Vec<i64>,
    ends: Vec<i64>,
    bins: Vec<i32>,
    /// The pieces that are less than their row.
    partial: Vec<usize>,
}

impl Cutter {
    /// Each row's first piece, then all further ones. Most columns of the former are the input's, uncopied.
    fn cut(&self, batch: &RecordBatch) -> Result<[RecordBatch; 2]> {
        let rows = batch.num_rows();
        let small = |name| batch.column_by_name(name).map(|column| column.as_primitive::<Int32Type>().values());
        let (tasks, threads) = (batch[self.keys[0]].as_primitive::<Int32Type>().values(), small(self.keys[1]));
        let [starts, ends] = [2, 3].map(|key| batch[self.keys[key]].as_primitive::<Int64Type>().values());
        let runs = cast(&batch["run_id"], &DataType::Utf8View)?;
        let runs = runs.as_string_view();
        let owner = |row: usize| (runs.views()[row], tasks[row], threads.map_or(1, |threads| threads[row]));

        let mut first = Pieces {
            rows: Vec::with_capacity(rows),
            starts: Vec::with_capacity(rows),
            ends: Vec::with_capacity(rows),
            bins: Vec::with_capacity(rows),
            partial: Vec::new(),
        };
        let mut further = Pieces::default();
        let mut row = 0;
        while row < rows {
            let (run, task, thread) = owner(row);
            let until = (row + 1..rows).find(|next| owner(*next) != (run, task, thread)).unwrap_or(rows);
            if let Some(cut) = self.cuts.0.get(runs.value(row)) {
                let mut track = Track::new(cut, self.mode, (task, thread));
                for row in row..until {
                    let (whole, mut pieces) = ((starts[row], ends[row]), 0);
                    track.pieces(whole, |piece, bin| {
                        let target = if pieces == 0 { &mut first } else { &mut further };
                        pieces += 1;
                        if piece != whole {
                            target.partial.push(target.rows.len());
                        }
                        target.rows.push(row as u32);
                        target.starts.push(piece.0);
                        target.ends.push(piece.1);
                        target.bins.push(bin as i32);
                    });
                }
            }
            row = until;
        }
        let keeps_all = first.rows.len() == rows;
        Ok([self.assemble(batch, first, keeps_all)?, self.assemble(batch, further, false)?])
    }

    fn assemble(&self, batch: &RecordBatch, pieces: Pieces, keeps_all: bool) -> Result<RecordBatch> {
        let (rows, starts, ends) =
            (UInt32Array::from(pieces.rows), Int64Array::from(pieces.starts), Int64Array::from(pieces.ends));
        let bins = Int32Array::from(pieces.bins);
        let column = |field: &Arc<Field>| -> Result<ArrayRef> {
            let name = field.name().as_str();
            let picked = || if keeps_all { Ok(Arc::clone(&batch[name])) } else { take(&batch[name], &rows, None) };
            Ok(match name {
                "bin" => Arc::new(bins.clone()),
                _ if name == self.keys[2] => Arc::new(starts.clone()),
                _ if name == self.keys[3] => Arc::new(ends.clone()),
                _ if PRORATED.contains(&name) && !pieces.partial.is_empty() => {
                    let picked = picked()?;
                    let mut amounts = picked.as_primitive::<Int64Type>().values().to_vec();
                    for &piece in &pieces.partial {
                        let [start, end] = [2, 3].map(|key| {
                            batch[self.keys[key]].as_primitive::<Int64Type>().value(rows.value(piece) as usize)
                        });
                        amounts[piece] = share(amounts[piece], (start, end), (starts.value(piece), ends.value(piece)));
                    }
                    Arc::new(Int64Array::new(amounts.into(), picked.nulls().cloned()))
                }
                _ => picked()?,
            })
        };
        let columns = self.output.fields().iter().map(column).collect::<Result<_>>()?;
        Ok(RecordBatch::try_new_with_options(
            Arc::clone(&self.output),
            columns,
            &RecordBatchOptions::new().with_row_count(Some(rows.len())),
        )?)
    }
}

/// One thread's spans and bins.
struct Track<'a> {
    cut: &'a Cut,
    window: [(i64, i64); 1],
    spans: Option<&'a [(i64, i64)]>,
    /// Bins per piece; `None` leaves rows uncut.
    step: Option<NonZeroUsize>,
    /// The last piece's bin and the stretch around it that needs no search: rows come mostly in time order.
    bin: usize,
    clear: (i64, i64),
}

impl<'a> Track<'a> {
    fn new(cut: &'a Cut, mode: Mode, thread: (i32, i32)) -> Self {
        let spans = cut
            .spans
            .as_ref()
            .filter(|_| mode != Mode::Earlier)
            .map(|spans| spans.get(&thread).map_or(&[][..], Vec::as_slice));
        let step = if mode == Mode::Binned { cut.grid.step((thread.0 as u32, thread.1 as u32)) } else { 0 };
        Self { cut, window: [mode.window(cut)], spans, step: NonZeroUsize::new(step), bin: 0, clear: (0, -1) }
    }

    #[inline]
    fn pieces(&mut self, (start, end): (i64, i64), mut emit: impl FnMut((i64, i64), usize)) {
        if self.clear.0 <= start && start < self.clear.1 && end <= self.clear.1 {
            return emit((start, end), self.bin);
        }
        let (spans, edges) = (self.spans.unwrap_or(&self.window), &self.cut.grid.edges);
        // An instant belongs to the span that begins at it, or to the one that ends the trace.
        let is_last_instant = start == end && end == self.cut.duration_ns;
        let overlapping = spans[spans.partition_point(|span| span.1 <= start - i64::from(is_last_instant))..].iter();
        for span in overlapping.take_while(|span| span.0 < end.max(start + 1)) {
            let (mut from, to) = (start.max(span.0), end.min(span.1));
            loop {
                self.clear = *span;
                if let Some(step) = self.step.map(usize::from) {
                    self.bin =
                        (edges.partition_point(|edge| *edge <= from).clamp(1, edges.len() - 1) - 1) / step * step;
                    self.clear =
                        (span.0.max(edges[self.bin]), span.1.min(edges[(self.bin + step).min(edges.len() - 1)]));
                }
                emit((from, to.min(self.clear.1)), self.bin);
                if self.clear.1 >= to || self.clear.1 <= from {
                    break;
                }
                from = self.clear.1;
            }
        }
    }
}
