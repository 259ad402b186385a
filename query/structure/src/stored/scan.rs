//! Fetches and decodes row groups a little ahead of their use, on other cores.

use std::collections::VecDeque;

use arrow::array::RecordBatch;
use poplake_lake::{Batches, Result, StoredGroup};
use tokio::runtime::Handle;
use tokio::task::{JoinHandle, spawn_blocking};

/// A fetch passes between several threads, each of which may have to wait for a core.
const FETCHED_AHEAD: usize = 6;
const DECODED_AHEAD: usize = 2;

/// Says which columns of a row group are worth decoding.
pub type Columns = fn(&StoredGroup) -> Vec<&'static str>;

/// It blocks, so it must not run on the async runtime's own threads.
pub struct Scan {
    columns: Columns,
    waiting: VecDeque<StoredGroup>,
    fetching: VecDeque<JoinHandle<Result<Batches>>>,
    decoding: VecDeque<JoinHandle<Result<Vec<RecordBatch>>>>,
}

impl Scan {
    pub fn new(groups: impl IntoIterator<Item = StoredGroup>, columns: Columns) -> Self {
        Self { columns, waiting: groups.into_iter().collect(), fetching: VecDeque::new(), decoding: VecDeque::new() }
    }

    fn next_fetched(&mut self) -> Option<Result<Batches>> {
        while self.fetching.len() <= FETCHED_AHEAD
            && let Some(group) = self.waiting.pop_front()
        {
            let columns = (self.columns)(&group);
            self.fetching.push_back(tokio::spawn(async move { group.fetch(&columns).await }));
        }
        self.fetching.pop_front().map(join)
    }
}

impl Iterator for Scan {
    type Item = Result<Vec<RecordBatch>>;

    /// The batches of the next row group.
    fn next(&mut self) -> Option<Self::Item> {
        while self.decoding.len() <= DECODED_AHEAD
            && let Some(fetched) = self.next_fetched()
        {
            // As a task of the runtime, it would queue behind those of the SQL.
            self.decoding.push_back(spawn_blocking(move || fetched?.collect()));
        }
        self.decoding.pop_front().map(join)
    }
}

fn join<T>(task: JoinHandle<Result<T>>) -> Result<T> {
    Handle::current().block_on(task)?
}
