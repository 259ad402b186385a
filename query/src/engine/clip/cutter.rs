//! Cuts one batch of rows into its pieces.

use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, Int64Array, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::{cast, take};
use arrow::datatypes::{DataType, Field, Int32Type, Int64Type, SchemaRef};
use datafusion::common::Result;
use poplake_model::grid::share;

use super::{Cut, Cuts, Mode, PRORATED};

#[derive(Debug)]
pub struct Cutter {
    pub output: SchemaRef,
    pub cuts: Arc<Cuts>,
    pub mode: Mode,
    pub keys: [&'static str; 4],
}

#[derive(Default)]
struct Pieces {
    rows: Vec<u32>,
    starts: Vec<i64>,
    ends: Vec<i64>,
    bins: Vec<i32>,
    /// The pieces that are less than their row.
    partial: Vec<usize>,
}

impl Cutter {
    /// Each row's first piece, then all further ones. Most columns of the former are the input's, uncopied.
    pub fn cut(&self, batch: &RecordBatch) -> Result<[RecordBatch; 2]> {
        let rows = batch.num_rows();
        let small = |name| batch.column_by_name(name).map(|column| column.as_primitive::<Int32Type>().values());
        let (tasks, threads) = (batch[self.keys[0]].as_primitive::<Int32Type>().values(), small(self.keys[1]));
        let [starts, ends] = [2, 3].map(|key| batch[self.keys[key]].as_primitive::<Int64Type>().values());
        let runs = cast(&batch["run_id"], &DataType::Utf8View)?;
        let runs = runs.as_string_view();
        let owner = |row: usize| (runs.views()[row], tasks[row], threads.map_or(1, |threads| threads[row]));

        let mut first = Pieces {
            rows: Vec::with_capacity(rows),
            starts: Vec::with_capacity(rows),
            ends: Vec::with_capacity(rows),
            bins: Vec::with_capacity(rows),
            partial: Vec::new(),
        };
        let mut further = Pieces::default();
        let mut row = 0;
        while row < rows {
            let (run, task, thread) = owner(row);
            let until = (row + 1..rows).find(|next| owner(*next) != (run, task, thread)).unwrap_or(rows);
            if let Some(cut) = self.cuts.0.get(runs.value(row)) {
                let mut track = Track::new(cut, self.mode, (task, thread));
                for row in row..until {
                    let (whole, mut pieces) = ((starts[row], ends[row]), 0);
                    track.pieces(whole, |piece, bin| {
                        let target = if pieces == 0 { &mut first } else { &mut further };
                        pieces += 1;
                        if piece != whole {
                            target.partial.push(target.rows.len());
                        }
                        target.rows.push(row as u32);
                        target.starts.push(piece.0);
                        target.ends.push(piece.1);
                        target.bins.push(bin as i32);
                    });
                }
            }
            row = until;
        }
        let keeps_all = first.rows.len() == rows;
        Ok([self.assemble(batch, first, keeps_all)?, self.assemble(batch, further, false)?])
    }

    fn assemble(&self, batch: &RecordBatch, pieces: Pieces, keeps_all: bool) -> Result<RecordBatch> {
        let (rows, starts, ends) =
            (UInt32Array::from(pieces.rows), Int64Array::from(pieces.starts), Int64Array::from(pieces.ends));
        let bins = Int32Array::from(pieces.bins);
        let column = |field: &Arc<Field>| -> Result<ArrayRef> {
            let name = field.name().as_str();
            let picked = || if keeps_all { Ok(Arc::clone(&batch[name])) } else { take(&batch[name], &rows, None) };
            Ok(match name {
                "bin" => Arc::new(bins.clone()),
                _ if name == self.keys[2] => Arc::new(starts.clone()),
                _ if name == self.keys[3] => Arc::new(ends.clone()),
                _ if PRORATED.contains(&name) && !pieces.partial.is_empty() => {
                    let picked = picked()?;
                    let mut amounts = picked.as_primitive::<Int64Type>().values().to_vec();
                    for &piece in &pieces.partial {
                        let [start, end] = [2, 3].map(|key| {
                            batch[self.keys[key]].as_primitive::<Int64Type>().value(rows.value(piece) as usize)
                        });
                        amounts[piece] = share(amounts[piece], (start, end), (starts.value(piece), ends.value(piece)));
                    }
                    Arc::new(Int64Array::new(amounts.into(), picked.nulls().cloned()))
                }
                _ => picked()?,
            })
        };
        let columns = self.output.fields().iter().map(column).collect::<Result<_>>()?;
        Ok(RecordBatch::try_new_with_options(
            Arc::clone(&self.output),
            columns,
            &RecordBatchOptions::new().with_row_count(Some(rows.len())),
        )?)
    }
}

/// One thread's spans and bins.
struct Track<'a> {
    cut: &'a Cut,
    window: [(i64, i64); 1],
    spans: Option<&'a [(i64, i64)]>,
    /// Bins per piece; `None` leaves rows uncut.
    step: Option<NonZeroUsize>,
    /// The last piece's bin and the stretch around it that needs no search: rows come mostly in time order.
    bin: usize,
    clear: (i64, i64),
}

impl<'a> Track<'a> {
    fn new(cut: &'a Cut, mode: Mode, thread: (i32, i32)) -> Self {
        let spans = cut
            .spans
            .as_ref()
            .filter(|_| mode != Mode::Earlier)
            .map(|spans| spans.get(&thread).map_or(&[][..], Vec::as_slice));
        let step = if mode == Mode::Binned { cut.grid.step((thread.0 as u32, thread.1 as u32)) } else { 0 };
        Self { cut, window: [mode.window(cut)], spans, step: NonZeroUsize::new(step), bin: 0, clear: (0, -1) }
    }

    #[inline]
    fn pieces(&mut self, (start, end): (i64, i64), mut emit: impl FnMut((i64, i64), usize)) {
        if self.clear.0 <= start && start < self.clear.1 && end <= self.clear.1 {
            return emit((start, end), self.bin);
        }
        let (spans, edges) = (self.spans.unwrap_or(&self.window), &self.cut.grid.edges);
        // An instant belongs to the span that begins at it, or to the one that ends the trace.
        let is_last_instant = start == end && end == self.cut.duration_ns;
        let overlapping = spans[spans.partition_point(|span| span.1 <= start - i64::from(is_last_instant))..].iter();
        for span in overlapping.take_while(|span| span.0 < end.max(start + 1)) {
            let (mut from, to) = (start.max(span.0), end.min(span.1));
            loop {
                self.clear = *span;
                if let Some(step) = self.step.map(usize::from) {
                    self.bin =
                        (edges.partition_point(|edge| *edge <= from).clamp(1, edges.len() - 1) - 1) / step * step;
                    self.clear =
                        (span.0.max(edges[self.bin]), span.1.min(edges[(self.bin + step).min(edges.len() - 1)]));
                }
                emit((from, to.min(self.clear.1)), self.bin);
                if self.clear.1 >= to || self.clear.1 <= from {
                    break;
                }
                from = self.clear.1;
            }
        }
    }
}
