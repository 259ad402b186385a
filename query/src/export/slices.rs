//! A run's regions, calls and useful intervals, for viewers that nest them by time.

use arrow::array::RecordBatch;
use poplake_lake::Entry;
use poplake_results::Focus;
use poplake_results::export::{NamedThread, Slice};

use super::{sorted, source};
use crate::engine::{Engine, Session, rows};
use crate::{Error, Result};

pub struct Slices {
    session: Session,
    pub threads: Vec<NamedThread>,
}

impl Slices {
    pub async fn new(engine: &Engine, entry: &Entry, focus: &Focus) -> Result<Self> {
        let session = source::focused(engine, entry, focus).await?.session;
        let threads = session.rows("SELECT * FROM _threads ORDER BY task, thread").await?;
        Ok(Self { session, threads })
    }

    /// Thread by thread. Of slices that begin together, the outer one comes first.
    pub async fn for_each<E: From<Error>>(&self, mut take: impl FnMut(Slice) -> Result<(), E>) -> Result<(), E> {
        let order = "thread, start_ns, end_ns DESC, sequence";
        let take_batch = |batch: &RecordBatch| {
            let [tasks, threads, starts, ends] = rows::all_integers(batch, ["task", "thread", "start_ns", "end_ns"])?;
            let names = rows::texts(batch, "name")?;
            let kinds = rows::texts(batch, "kind")?;
            (0..tasks.len()).try_for_each(|row| {
                take(Slice {
                    task: tasks.value(row) as u32,
                    thread: threads.value(row) as u32,
                    start_ns: starts.value(row),
                    end_ns: ends.value(row),
                    name: names.value(row),
                    kind: kinds.value(row),
                })
            })
        };
        sorted::for_each_batch(&self.session, "SELECT * FROM _perfetto_slices", order, take_batch).await
    }
}
