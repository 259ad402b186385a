//! Decodes row groups on other cores, a little ahead of the one that uses them.

use std::collections::VecDeque;

use arrow::array::RecordBatch;
use poplake_lake::{Result, StoredGroup};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

const GROUPS_AHEAD: usize = 2;

/// It blocks, so it must not run on the async runtime's own threads.
pub struct Scan {
    columns: &'static [&'static str],
    waiting: VecDeque<StoredGroup>,
    begun: VecDeque<JoinHandle<Result<Vec<RecordBatch>>>>,
}

impl Scan {
    pub fn new(groups: impl IntoIterator<Item = StoredGroup>, columns: &'static [&'static str]) -> Self {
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
            self.begun.push_back(tokio::spawn(group.read(self.columns)));
        }
        let joined = Handle::current().block_on(self.begun.pop_front()?);
        Some(joined.unwrap_or_else(|cause| Err(cause.into())))
    }
}
