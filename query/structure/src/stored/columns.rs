//! The columns of a batch. One that the batch lacks is NULL throughout.

use std::ops::Range;

use arrow::array::{Array, AsArray, Int32Array, Int64Array, RecordBatch};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{ArrowPrimitiveType, Int32Type};

use crate::span::Span;
use crate::trace::Thread;

const FEW_TEXTS: usize = 256;

/// A column that is never NULL.
pub fn values<'a, T: ArrowPrimitiveType>(batch: &'a RecordBatch, name: &str) -> &'a [T::Native] {
    batch[name].as_primitive::<T>().values()
}

pub fn flags<'a>(batch: &'a RecordBatch, name: &str) -> &'a BooleanBuffer {
    batch[name].as_boolean().values()
}

pub struct Spans<'a> {
    starts_ns: &'a [i64],
    ends_ns: &'a [i64],
}

impl<'a> Spans<'a> {
    pub fn new(batch: &'a RecordBatch) -> Self {
        let times = |name| values::<arrow::datatypes::Int64Type>(batch, name);
        Self { starts_ns: times("start_ns"), ends_ns: times("end_ns") }
    }

    #[inline]
    pub fn at(&self, row: usize) -> Span {
        Span::new(self.starts_ns[row], self.ends_ns[row])
    }
}

pub struct Numbers<'a> {
    values: &'a [i64],
    nulls: Option<&'a NullBuffer>,
}

impl<'a> Numbers<'a> {
    pub fn new(batch: &'a RecordBatch, name: &str) -> Self {
        let column: Option<&Int64Array> = batch.column_by_name(name).map(AsArray::as_primitive);
        Self { values: column.map_or(&[], |column| column.values()), nulls: column.and_then(Array::nulls) }
    }

    #[inline]
    pub fn at(&self, row: usize) -> Option<i64> {
        self.values.get(row).copied().filter(|_| self.nulls.is_none_or(|nulls| nulls.is_valid(row)))
    }
}

/// A text column, with what each of its distinct texts means. NULL means the default.
pub struct Texts<'a, Meaning> {
    keys: Option<&'a Int32Array>,
    meanings: Vec<Option<Meaning>>,
}

impl<'a, Meaning: Copy + Default> Texts<'a, Meaning> {
    pub fn new(batch: &'a RecordBatch, name: &str, mut meaning: impl FnMut(&str) -> Meaning) -> Self {
        let Some(column) = batch.column_by_name(name) else { return Self { keys: None, meanings: Vec::new() } };
        let dictionary = column.as_dictionary::<Int32Type>();
        let texts = dictionary.values().as_string::<i32>();
        // The dictionary is the whole row group's, and may be far longer than the batch.
        let mut meanings = vec![None; texts.len()];
        let mut look_up = |key: usize| _ = meanings[key].get_or_insert_with(|| meaning(texts.value(key)));
        if texts.len() <= FEW_TEXTS {
            (0..texts.len()).for_each(look_up);
        } else {
            dictionary.keys().iter().flatten().for_each(|key| look_up(key as usize));
        }
        Self { keys: Some(dictionary.keys()), meanings }
    }

    #[inline]
    pub fn at(&self, row: usize) -> Meaning {
        match self.keys {
            Some(keys) if keys.is_valid(row) => self.meanings[keys.values()[row] as usize].unwrap_or_default(),
            _ => Meaning::default(),
        }
    }
}

/// The stretches of rows that belong to one of `threads`, each with that thread's index. Those are in order.
pub fn by_thread(batch: &RecordBatch, threads: &[Thread]) -> Vec<(u32, Range<usize>)> {
    let [apps, tasks, numbers] = ["app", "task", "thread"].map(|name| values::<Int32Type>(batch, name));
    let owner = |row: usize| (apps[row] as u32, tasks[row] as u32, numbers[row] as u32);
    let mut stretches = Vec::new();
    let mut first = 0;
    while first < batch.num_rows() {
        let own = owner(first);
        let end = (first..batch.num_rows()).find(|row| owner(*row) != own).unwrap_or(batch.num_rows());
        if let Ok(index) = threads.binary_search_by_key(&own, |thread| (thread.app, thread.task, thread.thread)) {
            stretches.push((index as u32, first..end));
        }
        first = end;
    }
    stretches
}
