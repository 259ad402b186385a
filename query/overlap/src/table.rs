//! The rows of one side in memory, ready to be searched.

use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::{RecordBatch, UInt32Array};
use datafusion::common::Result;
use datafusion::execution::memory_pool::MemoryReservation;
use rustc_hash::FxHashMap;

use crate::index::{Entry, Index};
use crate::join::Join;
use crate::side::Side;

/// What a row's key takes if no other row shares it.
const KEY_BYTES: usize = 64;

pub struct Table {
    pub side: Side,
    pub batch: RecordBatch,
    pub index: Index,
    /// By key, its group in the index.
    groups: FxHashMap<Box<[u8]>, u32>,
    /// By row, whether it is in a pair. Empty unless the result has singles of this side.
    is_paired: Vec<AtomicBool>,
    _memory: MemoryReservation,
}

impl Table {
    /// Rows are numbered in 32 bits.
    pub const MAX_ROWS: usize = 1 << 31;

    /// The memory for each row, beyond its values.
    pub fn row_bytes(join: &Join) -> usize {
        Index::ENTRY_BYTES + if join.keys.is_some() { KEY_BYTES } else { 0 }
    }

    pub fn new(join: &Join, side: Side, batch: RecordBatch, memory: MemoryReservation) -> Result<Self> {
        let spans = join.spans(side, &batch)?;
        let mut groups = FxHashMap::<Box<[u8]>, u32>::default();
        let mut entries = Vec::with_capacity(batch.num_rows());
        for row in 0..batch.num_rows() {
            let Some(span) = spans.span(row) else { continue };
            let key = spans.key(row);
            let unused = groups.len() as u32;
            let group = groups.get(key).copied().unwrap_or_else(|| *groups.entry(key.into()).or_insert(unused));
            entries.push(Entry { group, row: row as u32, span });
        }
        let tracked_rows = if join.kind.singles_on(side).is_some() { batch.num_rows() } else { 0 };
        let is_paired = (0..tracked_rows).map(|_| AtomicBool::new(false)).collect();
        Ok(Self { side, batch, index: Index::new(entries), groups, is_paired, _memory: memory })
    }

    pub fn group(&self, key: &[u8]) -> Option<u32> {
        self.groups.get(key).copied()
    }

    pub fn mark_paired(&self, rows: &UInt32Array) {
        for row in rows.values() {
            self.is_paired[*row as usize].store(true, Ordering::Relaxed);
        }
    }

    pub fn is_paired(&self, row: usize) -> bool {
        self.is_paired[row].load(Ordering::Relaxed)
    }
}
