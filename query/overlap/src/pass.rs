//! One reading of a side against one table. Any number of partitions share its batches, as each becomes free.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use arrow::array::RecordBatch;
use datafusion::common::Result;
use futures::stream::{self, BoxStream, Fuse};
use futures::{StreamExt, TryStreamExt};
use tokio::sync::Mutex;

use crate::join::{Chosen, Join, Singles};
use crate::probe::Probe;
use crate::table::Table;

pub type Batches = BoxStream<'static, Result<RecordBatch>>;

pub struct Pass {
    join: Arc<Join>,
    table: Arc<Table>,
    other_side: Mutex<Fuse<Batches>>,
    max_rows: usize,
    /// The partitions that have begun and not finished. A partition need not ever begin.
    working: AtomicUsize,
    has_given_singles: AtomicBool,
}

impl Pass {
    pub fn new(join: Arc<Join>, table: Table, other_side: Batches, max_rows: usize) -> Arc<Self> {
        Arc::new(Self {
            join,
            table: Arc::new(table),
            other_side: Mutex::new(other_side.fuse()),
            max_rows,
            working: AtomicUsize::new(0),
            has_given_singles: AtomicBool::new(false),
        })
    }

    /// One partition's part of the result.
    pub fn share(self: Arc<Self>) -> Batches {
        self.working.fetch_add(1, Ordering::SeqCst);
        let probes = stream::try_unfold(Arc::clone(&self), |pass| async move {
            pass.next_probe().await.map(|probe| Some((stream::iter(probe?), pass)))
        });
        let singles = stream::once(async move { self.finish() });
        probes.try_flatten().chain(singles.flatten()).boxed()
    }

    async fn next_probe(&self) -> Result<Option<Probe>> {
        let batch = self.other_side.lock().await.try_next().await?;
        batch.map(|batch| Probe::new(Arc::clone(&self.join), Arc::clone(&self.table), batch, self.max_rows)).transpose()
    }

    /// Which of the table's rows are paired is known only to the last partition that finishes.
    fn finish(self: Arc<Self>) -> Batches {
        let is_last = self.working.fetch_sub(1, Ordering::SeqCst) == 1;
        match self.join.kind.singles_on(self.table.side) {
            Some(singles) if is_last && !self.has_given_singles.swap(true, Ordering::SeqCst) => {
                let firsts = (0..self.table.batch.num_rows()).step_by(self.max_rows);
                stream::iter(firsts).map(move |first| self.singles_from(first, singles)).boxed()
            }
            _ => stream::empty().boxed(),
        }
    }

    fn singles_from(&self, first: usize, singles: Singles) -> Result<RecordBatch> {
        let rows = (first..self.table.batch.num_rows()).take(self.max_rows);
        let wanted = rows.filter(|row| self.table.is_paired(*row) == singles.are_paired);
        let chosen = Chosen { batch: &self.table.batch, rows: wanted.map(|row| row as u32).collect() };
        self.join.rows_of_singles(singles.side, &chosen)
    }
}
