//! Paints rows of the lake onto a canvas.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::{Int32Type, Int64Type};

use crate::canvas::{Axis, Canvas, Piece};
use crate::lanes::{Lanes, Row, row_of};

const UNNAMED: u32 = u32::MAX;

#[derive(Clone)]
pub struct Brush {
    pub axis: Axis,
    pub rows: Arc<[Row]>,
    pub lanes: Arc<Lanes>,
    /// Columns of dictionaries. The first that is not NULL names a row, and a row without a name is left out.
    pub name_columns: &'static [&'static str],
}

impl Brush {
    pub fn blank_canvas(&self) -> Canvas {
        Canvas::new(self.axis, self.lanes.0.len(), self.lanes.is_folded())
    }

    /// The batch has `task`, `start_ns` and `end_ns`. Where it lacks `app` or `thread`, they are 1.
    pub fn paint(&self, canvas: &mut Canvas, batch: &RecordBatch) {
        let [starts, ends] = ["start_ns", "end_ns"].map(|name| &batch[name].as_primitive::<Int64Type>().values()[..]);
        let names = self.names(canvas, batch);
        for ([app, task, thread], rows) in by_thread(batch) {
            let row = row_of(&self.rows, task, thread).filter(|_| app == 1);
            let Some(lane) = row.and_then(|row| self.lanes.lane_of(row)) else { continue };
            let pieces = rows.map(|row| Piece { start_ns: starts[row], end_ns: ends[row], name: names[row] });
            canvas.paint(lane, pieces.filter(|piece| piece.name != UNNAMED));
        }
    }

    /// By row, the number of its name on the canvas.
    fn names(&self, canvas: &mut Canvas, batch: &RecordBatch) -> Vec<u32> {
        let mut names = vec![UNNAMED; batch.num_rows()];
        for column in self.name_columns.iter().rev().filter_map(|name| batch.column_by_name(name)) {
            let dictionary = column.as_dictionary::<Int32Type>();
            let (keys, texts) = (dictionary.keys(), dictionary.values().as_string::<i32>());
            let mut by_key = vec![UNNAMED; texts.len()];
            for (row, key) in keys.values().iter().enumerate().filter(|(row, _)| keys.is_valid(*row)) {
                let name = &mut by_key[*key as usize];
                if *name == UNNAMED {
                    *name = canvas.names.intern_text(texts.value(*key as usize));
                }
                names[row] = *name;
            }
        }
        names
    }
}

/// The stretches of rows that belong to one thread, each with its app, task and thread.
fn by_thread(batch: &RecordBatch) -> impl Iterator<Item = ([u32; 3], Range<usize>)> {
    let column = |name| batch.column_by_name(name).map(|column| &column.as_primitive::<Int32Type>().values()[..]);
    let columns = ["app", "task", "thread"].map(column);
    let stretch_from = move |first: usize| {
        let end_of_same = |end: usize, numbers: &&[i32]| {
            first + numbers[first..end].iter().take_while(|number| **number == numbers[first]).count()
        };
        (first < batch.num_rows()).then(|| {
            let owner = columns.map(|numbers| numbers.map_or(1, |numbers| numbers[first] as u32));
            (owner, first..columns.iter().rev().flatten().fold(batch.num_rows(), end_of_same))
        })
    };
    std::iter::successors(stretch_from(0), move |(_, rows)| stretch_from(rows.end))
}
