//! Fetches row groups a little ahead of their use. Each batch is decoded when it is due, and so is still in cache.

use std::collections::VecDeque;

use poplake_lake::{Batches, Result, StoredGroup};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

const GROUPS_AHEAD: usize = 2;

/// Says which columns of a row group are worth decoding.
pub type Columns = fn(&StoredGroup) -> Vec<&'static str>;

/// It blocks, so it must not run on the async runtime's own threads.
pub struct Scan {
    runtime: Handle,
    columns: Columns,
    waiting: VecDeque<StoredGroup>,
    begun: VecDeque<JoinHandle<Result<Batches>>>,
}

impl Scan {
    pub fn new(runtime: &Handle, groups: impl IntoIterator<Item = StoredGroup>, columns: Columns) -> Self {
        Self { runtime: runtime.clone(), columns, waiting: groups.into_iter().collect(), begun: VecDeque::new() }
    }
}

impl Iterator for Scan {
    type Item = Result<Batches>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.begun.len() <= GROUPS_AHEAD
            && let Some(group) = self.waiting.pop_front()
        {
            let columns = (self.columns)(&group);
            self.begun.push_back(self.runtime.spawn(async move { group.fetch(&columns).await }));
        }
        let joined = self.runtime.block_on(self.begun.pop_front()?);
        Some(joined.unwrap_or_else(|cause| Err(cause.into())))
    }
}
