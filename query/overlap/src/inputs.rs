//! Decides which side becomes the table, and keeps it within the memory limit.
//!
//! No estimate says how many rows a filter leaves, so both sides are read in turn until one ends. If memory runs out
//! first, one side goes to a scratch file, and is read once for each table that the other is cut into.

use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use datafusion::common::Result;
use datafusion::common::utils::memory::get_record_batch_memory_size;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::SpillManager;
use datafusion::physical_plan::metrics::SpillMetrics;
use futures::{StreamExt, TryStreamExt, stream};

use crate::join::Join;
use crate::pass::{Batches, Pass};
use crate::side::{Both, Side};
use crate::table::Table;

const CONSUMER: &str = "OverlapJoinExec";

pub enum Work {
    Shared(Arc<Pass>),
    /// Several passes, which one partition takes: each table has to be freed before the next is read.
    Serial(Mutex<Option<Batches>>),
}

impl Work {
    pub async fn prepare(
        join: Arc<Join>,
        streams: Both<SendableRecordBatchStream>,
        context: Arc<TaskContext>,
        metrics: SpillMetrics,
    ) -> Result<Self> {
        let memory = MemoryConsumer::new(CONSUMER).with_can_spill(true).register(context.memory_pool());
        let max_rows = context.session_config().batch_size();
        let mut inputs = Both {
            left: Input::new(&join, Side::Left, streams.left, memory.new_empty()),
            right: Input::new(&join, Side::Right, streams.right, memory),
        };
        if let Some(smaller) = race(&mut inputs).await? {
            let (mut smaller, larger) = inputs.split(smaller);
            return Ok(Self::Shared(Pass::new(join, smaller.take_table()?, larger.into_batches(), max_rows)));
        }

        // A row is known to be single only within one pass, so such rows go into the tables.
        let (cut, spilled) = inputs.split(join.kind.singles.map_or(Side::Left, |singles| singles.side));
        let read_spilled = spill(spilled, &context, metrics).await?;
        let tables =
            stream::try_unfold(cut, |mut cut| async move { cut.next_table().await.map(|table| Some((table?, cut))) });
        let passes = tables.map(move |table| -> Result<Batches> {
            Ok(Pass::new(Arc::clone(&join), table?, read_spilled()?, max_rows).share())
        });
        Ok(Self::Serial(Mutex::new(Some(passes.try_flatten().boxed()))))
    }

    /// One partition's part of the result.
    pub fn share(&self) -> Batches {
        match self {
            Self::Shared(pass) => Arc::clone(pass).share(),
            Self::Serial(passes) => {
                passes.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_else(|| stream::empty().boxed())
            }
        }
    }
}

/// The side that ends first, or `None` if memory runs out before.
async fn race(inputs: &mut Both<Input>) -> Result<Option<Side>> {
    loop {
        let behind = if inputs.left.memory.size() <= inputs.right.memory.size() { Side::Left } else { Side::Right };
        match inputs[behind].read_batch().await? {
            Progress::Grown => {}
            Progress::Ended => return Ok(Some(behind)),
            Progress::Full => return Ok(None),
        }
    }
}

/// Writes a whole side to a scratch file, and returns a way to read it.
async fn spill(
    input: Input,
    context: &TaskContext,
    metrics: SpillMetrics,
) -> Result<impl Fn() -> Result<Batches> + Send + use<>> {
    let manager = SpillManager::new(context.runtime_env(), metrics, input.unread.schema());
    let mut writer = manager.create_in_progress_file(CONSUMER)?;
    let mut batches = input.into_batches();
    while let Some(batch) = batches.try_next().await? {
        writer.append_batch(&batch)?;
    }
    let file = writer.finish()?;
    Ok(move || match &file {
        Some(file) => Ok(manager.read_spill_as_stream(Arc::clone(file), None)?.boxed()),
        None => Ok(stream::empty().boxed()),
    })
}

/// A side, of which the first batches are in memory.
struct Input {
    join: Arc<Join>,
    side: Side,
    held: Vec<RecordBatch>,
    held_rows: usize,
    /// The part of `memory` that a table needs only while it is made.
    passing_bytes: usize,
    /// What the held batches would take as a table.
    memory: MemoryReservation,
    unread: SendableRecordBatchStream,
    has_ended: bool,
}

#[derive(PartialEq)]
enum Progress {
    Grown,
    Ended,
    /// The last batch is held all the same, so that no limit is too small to get on.
    Full,
}

impl Input {
    fn new(join: &Arc<Join>, side: Side, unread: SendableRecordBatchStream, memory: MemoryReservation) -> Self {
        Self {
            join: Arc::clone(join),
            side,
            held: Vec::new(),
            held_rows: 0,
            passing_bytes: 0,
            memory,
            unread,
            has_ended: false,
        }
    }

    async fn read_batch(&mut self) -> Result<Progress> {
        let Some(batch) = self.unread.try_next().await? else {
            self.has_ended = true;
            return Ok(Progress::Ended);
        };
        // The values are there twice while the batches are joined into one.
        let value_bytes = get_record_batch_memory_size(&batch);
        let bytes = 2 * value_bytes + batch.num_rows() * Table::row_bytes(&self.join);
        self.held_rows += batch.num_rows();
        self.held.push(batch);
        if self.held_rows >= Table::MAX_ROWS || self.memory.try_grow(bytes).is_err() {
            return Ok(Progress::Full);
        }
        self.passing_bytes += value_bytes;
        Ok(Progress::Grown)
    }

    /// As many of the next rows as fit.
    async fn next_table(&mut self) -> Result<Option<Table>> {
        while !self.has_ended && self.read_batch().await? == Progress::Grown {}
        if self.held.is_empty() { Ok(None) } else { self.take_table().map(Some) }
    }

    fn take_table(&mut self) -> Result<Table> {
        let batch = concat_batches(&self.unread.schema(), &std::mem::take(&mut self.held))?;
        self.held_rows = 0;
        self.memory.shrink(std::mem::take(&mut self.passing_bytes));
        Table::new(&self.join, self.side, batch, self.memory.take())
    }

    fn into_batches(self) -> Batches {
        let memory = self.memory;
        let share_of_each = memory.size() / self.held.len().max(1);
        let held = stream::iter(self.held).inspect(move |_| memory.shrink(share_of_each));
        held.map(Ok).chain(self.unread).boxed()
    }
}
