//! Fetches and decodes row groups a little ahead of their use, on other cores.

use std::collections::VecDeque;

use arrow::array::RecordBatch;
use poplake_lake::{Result, StoredGroup};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

const GROUPS_AHEAD: usize = 2;

/// Says which columns of a row group are worth decoding.
pub type Columns = fn(&StoredGroup) -> Vec<&'static str>;

/// It blocks, so it must not run on the async runtime's own threads.
pub struct Scan {
    columns: Columns,
    waiting: VecDeque<StoredGroup>,
    begun: VecDeque<JoinHandle<Result<Vec<RecordBatch>>>>,
}

impl Scan {
    pub fn new(groups: impl IntoIterator<Item = StoredGroup>, columns: Columns) -> Self {
        Self { columns, waiting: groups.into_iter().collect(), begun: VecDeque::new() }
    }
}

impl Iterator for Scan {
    type Item = Result<Vec<RecordBatch>>;

    /// The batches of the next row group.
    fn next(&mut self) -> Option<Self::Item> {
        while self.begun.len() <= GROUPS_AHEAD
            && let Some(group) = self.waiting.pop_front()
        {
            let columns = (self.columns)(&group);
            self.begun.push_back(tokio::spawn(async move { group.fetch(&columns).await?.collect() }));
        }
        let joined = Handle::current().block_on(self.begun.pop_front()?);
        Some(joined.unwrap_or_else(|cause| Err(cause.into())))
    }
}
