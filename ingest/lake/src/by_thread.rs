//! Finds where the rows of one thread end and those of the next begin.

use std::ops::Range;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int32Type;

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
