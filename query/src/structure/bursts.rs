//! Every burst with its site and phase. They are worked out while the intervals are read, and never stored.

use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayBuilder, ArrayRef, Int32Builder, Int64Builder, RecordBatch, StringBuilder};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result as QueryResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchReceiverStream;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use poplake_lake::{Entry, Lake};
use poplake_results::structure::Structure;
use poplake_structure::trace::Thread;
use poplake_structure::{LabelledBurst, Span, StoredTrace, label_bursts, phase_named};
use rustc_hash::FxHashMap;
use tokio::runtime::Handle;

use super::own_thread::on_own_thread;
use super::reading::{load, threads_and_labels};
use crate::{Error, Result};

static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| {
    let required = |name, data_type| Field::new(name, data_type, false);
    let optional = |name, data_type| Field::new(name, data_type, true);
    Arc::new(Schema::new(vec![
        required("run_id", DataType::Utf8),
        required("app", DataType::Int32),
        required("task", DataType::Int32),
        required("thread", DataType::Int32),
        required("start_ns", DataType::Int64),
        required("end_ns", DataType::Int64),
        optional("region", DataType::Utf8),
        optional("instructions", DataType::Int64),
        optional("cycles", DataType::Int64),
        required("site", DataType::Utf8),
        optional("phase", DataType::Utf8),
    ]))
});

/// By (task, thread), the (start, end) of the bursts of the phase with this name. Empty if there is none.
pub async fn phase_spans(lake: &Lake, entry: &Entry, name: &str) -> Result<FxHashMap<(i32, i32), Vec<(i64, i64)>>> {
    let mut spans: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let structure = load(lake, entry).await?.unwrap_or_default();
    let Some(wanted) = phase_named(&structure.phases, name).map(|phase| phase.name.clone()) else { return Ok(spans) };
    let (lake, entry) = (lake.clone(), entry.clone());
    let collect = move || {
        follow(&lake, &entry, |legend, bursts| {
            for burst in bursts.iter().filter(|burst| legend.phase(burst) == Some(&wanted)) {
                let thread = legend.thread(burst);
                let own = spans.entry((thread.task as i32, thread.thread as i32)).or_default();
                own.push((burst.span.start_ns, burst.span.end_ns));
            }
            true
        })?;
        Ok(spans)
    };
    on_own_thread(collect).await
}

/// What the numbers in a run's bursts stand for.
struct Legend {
    threads: Vec<Thread>,
    structure: Structure,
}

impl Legend {
    fn thread(&self, burst: &LabelledBurst) -> &Thread {
        &self.threads[burst.thread as usize]
    }

    /// Only the first application has phases.
    fn phase(&self, burst: &LabelledBurst) -> Option<&str> {
        let phase = burst.phase.filter(|_| self.thread(burst).app == 1)?;
        Some(&self.structure.phases[phase as usize].name)
    }
}

/// Gives all bursts, some at a time, for as long as `visit` returns true. It blocks.
fn follow(lake: &Lake, entry: &Entry, mut visit: impl FnMut(&Legend, &[LabelledBurst]) -> bool) -> Result<()> {
    let small_tables = async { futures::try_join!(threads_and_labels(lake, entry), load(lake, entry)) };
    let ((rows, labels), structure) = Handle::current().block_on(small_tables)?;
    let mut threads: Vec<Thread> = rows.iter().map(Thread::new).collect();
    drop(rows);
    threads.sort_by_key(|thread| (thread.app, thread.task, thread.thread));
    let mut trace = Handle::current().block_on(StoredTrace::open(lake, entry, threads.clone(), &labels))?;
    let legend = Legend { threads, structure: structure.unwrap_or_default() };
    Ok(label_bursts(&mut trace, &legend.threads, &legend.structure, Span::ALL, &mut |bursts| visit(&legend, bursts))?)
}

pub struct BurstTable {
    pub lake: Lake,
    pub runs: Arc<[Entry]>,
}

impl std::fmt::Debug for BurstTable {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "the bursts of {} runs", self.runs.len())
    }
}

#[async_trait]
impl TableProvider for BurstTable {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&SCHEMA)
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
    ) -> QueryResult<Arc<dyn ExecutionPlan>> {
        let runs_each = self.runs.len().div_ceil(state.config().target_partitions()).max(1);
        let mut shares: Vec<&[Entry]> = self.runs.chunks(runs_each).collect();
        shares.resize(shares.len().max(1), &[]);
        let partition = |runs: &[Entry]| Arc::new(Self { lake: self.lake.clone(), runs: runs.into() }) as _;
        let partitions = shares.into_iter().map(partition).collect();
        Ok(Arc::new(StreamingTableExec::try_new(Arc::clone(&SCHEMA), partitions, projection, [], false, limit)?))
    }
}

impl PartitionStream for BurstTable {
    fn schema(&self) -> &SchemaRef {
        &SCHEMA
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let mut stream = RecordBatchReceiverStream::builder(Arc::clone(&SCHEMA), 1);
        let out = stream.tx();
        let (lake, runs) = (self.lake.clone(), Arc::clone(&self.runs));
        let send_all = move || {
            for entry in runs.iter().filter(|_| !out.is_closed()) {
                follow(&lake, entry, |legend, bursts| {
                    let mut columns = Columns::default();
                    bursts.iter().for_each(|burst| columns.push(&entry.manifest.run_id, legend, burst));
                    bursts.is_empty() || out.blocking_send(columns.take().map_err(Into::into)).is_ok()
                })?;
            }
            Ok(())
        };
        stream.spawn(async { Ok(on_own_thread(send_all).await?) });
        stream.build()
    }
}

/// In the order of [`SCHEMA`].
#[derive(Default)]
struct Columns {
    run_ids: StringBuilder,
    owners: [Int32Builder; 3],
    edges: [Int64Builder; 2],
    regions: StringBuilder,
    counters: [Int64Builder; 2],
    sites: StringBuilder,
    phases: StringBuilder,
}

impl Columns {
    fn push(&mut self, run_id: &str, legend: &Legend, burst: &LabelledBurst) {
        let thread = legend.thread(burst);
        self.run_ids.append_value(run_id);
        for (column, number) in self.owners.iter_mut().zip([thread.app, thread.task, thread.thread]) {
            column.append_value(number as i32);
        }
        self.edges[0].append_value(burst.span.start_ns);
        self.edges[1].append_value(burst.span.end_ns);
        self.regions.append_option(burst.region);
        self.counters[0].append_option(burst.instructions);
        self.counters[1].append_option(burst.cycles);
        self.sites.append_value(burst.site);
        self.phases.append_option(legend.phase(burst));
    }

    fn take(&mut self) -> Result<RecordBatch, Error> {
        let Self { run_ids, owners: [app, task, thread], edges: [start, end], regions, counters, sites, phases } = self;
        let [instructions, cycles] = counters;
        let builders: [&mut dyn ArrayBuilder; 11] =
            [run_ids, app, task, thread, start, end, regions, instructions, cycles, sites, phases];
        let columns: [ArrayRef; 11] = builders.map(ArrayBuilder::finish);
        Ok(RecordBatch::try_new(Arc::clone(&SCHEMA), columns.into())?)
    }
}
