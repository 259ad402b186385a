//! The columns of a batch. One that the batch lacks is NULL throughout, or has its usual value.

use std::borrow::Cow;
use std::ops::Range;

use arrow::array::{Array, AsArray, Int32Array, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Int32Type, Int64Type};
use poplake_lake::StoredGroup;
use poplake_lake::batch::{optional_numbers, values};
use rustc_hash::FxHashMap;

use crate::span::Span;
use crate::trace::Thread;

const FEW_TEXTS: usize = 256;
/// What these columns hold in most traces.
const USUAL_VALUES: [(&str, i64); 4] = [("app", 1), ("thread", 1), ("in_posix_io", 0), ("flushing", 0)];

/// Leaves out those that have their usual value throughout the group.
pub fn telling(group: &StoredGroup, names: &[&'static str]) -> Vec<&'static str> {
    let is_usual =
        |name: &str| USUAL_VALUES.iter().any(|&(own, usual)| own == name && group.range(name) == (usual..=usual));
    names.iter().copied().filter(|name| !is_usual(name)).collect()
}

/// Whether a flag is set in each row, or `None` if it is in none.
pub fn flags<'a>(batch: &'a RecordBatch, name: &str) -> Option<&'a BooleanBuffer> {
    Some(batch.column_by_name(name)?.as_boolean().values())
}

pub struct Spans<'a> {
    starts_ns: &'a [i64],
    ends_ns: &'a [i64],
}

impl<'a> Spans<'a> {
    pub fn new(batch: &'a RecordBatch) -> Self {
        let times = |name| values::<Int64Type>(batch, name);
        Self { starts_ns: times("start_ns"), ends_ns: times("end_ns") }
    }

    #[inline]
    pub fn at(&self, row: usize) -> Span {
        Span::new(self.starts_ns[row], self.ends_ns[row])
    }

    /// Each thread's stretch from its first row in a span to its last, if it has any.
    pub fn trimmed(&self, stretches: Vec<(u32, Range<usize>)>, span: Span) -> Vec<(u32, Range<usize>)> {
        let trim = |(thread, rows): (u32, Range<usize>)| {
            let mut inside = rows.filter(|row| self.at(*row).within(span).is_some());
            let first = inside.next()?;
            Some((thread, first..inside.next_back().unwrap_or(first) + 1))
        };
        stretches.into_iter().filter_map(trim).collect()
    }
}

/// A column of integers, with `filler` for NULL.
pub fn numbers_or<'a>(batch: &'a RecordBatch, name: &str, filler: i64) -> Cow<'a, [i64]> {
    let column = optional_numbers(batch, name);
    if let Some(column) = column.filter(|column| column.null_count() == 0) {
        return Cow::Borrowed(column.values());
    }
    let mut numbers = vec![filler; batch.num_rows()];
    if let Some((column, nulls)) = column.and_then(|column| Some((column, column.nulls()?))) {
        nulls.valid_indices().for_each(|row| numbers[row] = column.values()[row]);
    }
    Cow::Owned(numbers)
}

/// What each row of a text column means. NULL means the default.
pub fn meanings<Meaning: Copy + Default>(
    batch: &RecordBatch,
    name: &str,
    mut meaning: impl FnMut(&str) -> Meaning,
) -> Vec<Meaning> {
    let mut by_row = vec![Meaning::default(); batch.num_rows()];
    let Some(column) = batch.column_by_name(name) else { return by_row };
    let dictionary = column.as_dictionary::<Int32Type>();
    let texts = dictionary.values().as_string::<i32>();
    let keys = dictionary.keys();
    // The dictionary is the whole row group's, and may be far longer than the batch.
    if texts.len() <= FEW_TEXTS {
        let by_key: Vec<Meaning> = (0..texts.len()).map(|key| meaning(texts.value(key))).collect();
        for_each_valid(keys, |row, key| by_row[row] = by_key[key]);
    } else {
        let mut by_key = FxHashMap::default();
        for_each_valid(keys, |row, key| by_row[row] = *by_key.entry(key).or_insert_with(|| meaning(texts.value(key))));
    }
    by_row
}

/// Visits each row that is not NULL, with its key.
#[inline]
fn for_each_valid(keys: &Int32Array, mut visit: impl FnMut(usize, usize)) {
    let visit_row = |row: usize| visit(row, keys.values()[row] as usize);
    match keys.nulls() {
        Some(nulls) => nulls.valid_indices().for_each(visit_row),
        None => (0..keys.len()).for_each(visit_row),
    }
}

/// The stretches of rows that belong to one of `threads`, each with that thread's index. Those are in order.
pub fn by_thread(batch: &RecordBatch, threads: &[Thread]) -> Vec<(u32, Range<usize>)> {
    let indexed = |(owner, rows)| {
        let index = threads.binary_search_by_key(&owner, |thread| [thread.app, thread.task, thread.thread]).ok()?;
        Some((index as u32, rows))
    };
    poplake_lake::batch::by_thread(batch).into_iter().filter_map(indexed).collect()
}
