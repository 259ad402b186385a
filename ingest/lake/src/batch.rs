//! Reads the batches of a [`crate::StoredGroup`], which lack the columns that are NULL throughout.

use std::ops::Range;

use arrow::array::{ArrayAccessor, AsArray, Int64Array, RecordBatch};
use arrow::datatypes::{ArrowPrimitiveType, Int32Type};

/// A column that is never NULL.
pub fn values<'a, T: ArrowPrimitiveType>(batch: &'a RecordBatch, name: &str) -> &'a [T::Native] {
    batch[name].as_primitive::<T>().values()
}

pub fn optional_numbers<'a>(batch: &'a RecordBatch, name: &str) -> Option<&'a Int64Array> {
    batch.column_by_name(name).map(AsArray::as_primitive)
}

/// A cell that may be NULL.
#[inline]
pub fn cell<A: ArrayAccessor>(column: A, row: usize) -> Option<A::Item> {
    column.is_valid(row).then(|| column.value(row))
}

/// The stretches of rows that belong to one thread, each with its app, task and thread. A missing column is 1.
pub fn by_thread(batch: &RecordBatch) -> Vec<([u32; 3], Range<usize>)> {
    let column = |name| batch.column_by_name(name).map(|column| &column.as_primitive::<Int32Type>().values()[..]);
    let columns = ["app", "task", "thread"].map(column);
    let mut stretches = Vec::new();
    let mut first = 0;
    while first < batch.num_rows() {
        let owner = columns.map(|numbers| numbers.map_or(1, |numbers| numbers[first] as u32));
        let end =
            columns.iter().rev().flatten().fold(batch.num_rows(), |end, numbers| end_of_run(&numbers[..end], first));
        stretches.push((owner, first..end));
        first = end;
    }
    stretches
}

fn end_of_run(numbers: &[i32], first: usize) -> usize {
    first + numbers[first..].iter().take_while(|number| **number == numbers[first]).count()
}
