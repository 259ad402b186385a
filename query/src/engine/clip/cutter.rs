//! Cuts one batch of rows into its pieces.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, Int32Array, Int64Array, RecordBatch, RecordBatchOptions, StringViewArray, UInt32Array,
};
use arrow::compute::{cast, take};
use arrow::datatypes::{DataType, Int32Type, Int64Type, Schema, SchemaRef};
use datafusion::common::Result;
use poplake_model::grid::share;

use super::cuts::{Cuts, Mode};
use super::track::Track;

/// Amounts that a piece of a row gets its share of.
const PRORATED: [&str; 5] = ["instructions", "cycles", "bytes", "received_bytes", "amount"];
pub const BIN: &str = "bin";
const REGION: &str = "region";
const MINOR_REGIONS: &str = "Minor regions";

/// The columns that place a row. A table without the thread column describes first threads.
#[derive(Clone, Copy, Debug)]
pub struct Keys {
    pub task: &'static str,
    pub thread: &'static str,
    pub start: &'static str,
    pub end: &'static str,
}

impl Keys {
    /// A message counts when and where it is sent.
    pub fn of(schema: &Schema) -> Self {
        let has = |column| schema.index_of(column).is_ok();
        if has("send_ns") {
            Self { task: "sender_task", thread: "sender_thread", start: "send_ns", end: "send_ns" }
        } else if has("start_ns") {
            Self { task: "task", thread: "thread", start: "start_ns", end: "end_ns" }
        } else {
            Self { task: "task", thread: "thread", start: "time_ns", end: "time_ns" }
        }
    }

    /// Whether cutting reads this column.
    pub fn reads(&self, column: &str) -> bool {
        ["run_id", self.task, self.thread, self.start, self.end].contains(&column)
    }

    /// Whether a piece can differ from its row in this column.
    pub fn changes(&self, column: &str) -> bool {
        [BIN, self.start, self.end].contains(&column) || PRORATED.contains(&column)
    }
}

#[derive(Debug)]
pub struct Cutter {
    pub output: SchemaRef,
    pub cuts: Arc<Cuts>,
    pub mode: Mode,
    pub keys: Keys,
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

impl Pieces {
    fn with_capacity(rows: usize) -> Self {
        Self {
            rows: Vec::with_capacity(rows),
            starts: Vec::with_capacity(rows),
            ends: Vec::with_capacity(rows),
            bins: Vec::with_capacity(rows),
            partial: Vec::new(),
        }
    }

    #[inline]
    fn push(&mut self, row: usize, whole: (i64, i64), piece: (i64, i64), bin: usize) {
        if piece != whole {
            self.partial.push(self.rows.len());
        }
        self.rows.push(row as u32);
        self.starts.push(piece.0);
        self.ends.push(piece.1);
        self.bins.push(bin as i32);
    }
}

impl Cutter {
    /// Each row's first piece, then all further ones. Most columns of the former are the input's, uncopied.
    pub fn cut(&self, batch: &RecordBatch) -> Result<[RecordBatch; 2]> {
        let run_ids = cast(&batch["run_id"], &DataType::Utf8View)?;
        let run_ids = run_ids.as_string_view();
        let tasks = batch[self.keys.task].as_primitive::<Int32Type>().values();
        let threads = batch.column_by_name(self.keys.thread).map(|column| column.as_primitive::<Int32Type>().values());
        let starts = integers(batch, self.keys.start);
        let ends = integers(batch, self.keys.end);
        let owner = |row: usize| (run_ids.views()[row], tasks[row], threads.map_or(1, |threads| threads[row]));

        let mut first = Pieces::with_capacity(batch.num_rows());
        let mut further = Pieces::default();
        let mut next = 0;
        while next < batch.num_rows() {
            let (run, task, thread) = owner(next);
            let count = (next..batch.num_rows()).take_while(|row| owner(*row) == (run, task, thread)).count();
            let rows = next..next + count;
            next = rows.end;
            let Some(cut) = self.cuts.0.get(run_ids.value(rows.start)) else { continue };
            let mut track = Track::new(cut, self.mode, (task, thread));
            for row in rows {
                let whole = (starts[row], ends[row]);
                let mut is_first = true;
                track.pieces(whole, |piece, bin| {
                    let pieces = if is_first { &mut first } else { &mut further };
                    pieces.push(row, whole, piece, bin);
                    is_first = false;
                });
            }
        }
        let keeps_all = first.rows.len() == batch.num_rows();
        Ok([self.assemble(batch, first, keeps_all)?, self.assemble(batch, further, false)?])
    }

    /// `keeps_all` says that there is one piece for each row, in their order.
    fn assemble(&self, batch: &RecordBatch, pieces: Pieces, keeps_all: bool) -> Result<RecordBatch> {
        let rows = UInt32Array::from(pieces.rows);
        let starts = Int64Array::from(pieces.starts);
        let ends = Int64Array::from(pieces.ends);
        let bins = Int32Array::from(pieces.bins);
        let row_starts = integers(batch, self.keys.start);
        let row_ends = integers(batch, self.keys.end);
        let copied =
            |name: &str| if keeps_all { Ok(Arc::clone(&batch[name])) } else { take(&batch[name], &rows, None) };

        let mut columns: Vec<ArrayRef> = Vec::new();
        for name in self.output.fields().iter().map(|field| field.name().as_str()) {
            columns.push(match name {
                BIN => Arc::new(bins.clone()),
                _ if name == self.keys.start => Arc::new(starts.clone()),
                _ if name == self.keys.end => Arc::new(ends.clone()),
                _ if PRORATED.contains(&name) && !pieces.partial.is_empty() => {
                    let whole_amounts = copied(name)?;
                    let mut amounts = whole_amounts.as_primitive::<Int64Type>().values().to_vec();
                    for &piece in &pieces.partial {
                        let row = rows.value(piece) as usize;
                        let whole = (row_starts[row], row_ends[row]);
                        amounts[piece] = share(amounts[piece], whole, (starts.value(piece), ends.value(piece)));
                    }
                    Arc::new(Int64Array::new(amounts.into(), whole_amounts.nulls().cloned()))
                }
                REGION if self.mode == Mode::Binned && self.cuts.has_minor_regions() => {
                    self.with_minor_regions_lumped(&copied(name)?, &copied("run_id")?)?
                }
                _ => copied(name)?,
            });
        }
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        Ok(RecordBatch::try_new_with_options(Arc::clone(&self.output), columns, &options)?)
    }

    fn with_minor_regions_lumped(&self, regions: &ArrayRef, run_ids: &ArrayRef) -> Result<ArrayRef> {
        let [names, run_ids] = [cast(regions, &DataType::Utf8View)?, cast(run_ids, &DataType::Utf8View)?];
        let is_kept = |name: &str, run_id: Option<&str>| self.cuts.0[run_id.unwrap_or_default()].keeps_region(name);
        let rows = names.as_string_view().iter().zip(run_ids.as_string_view());
        let shown: StringViewArray = rows
            .map(|(name, run_id)| name.map(|name| if is_kept(name, run_id) { name } else { MINOR_REGIONS }))
            .collect();
        Ok(cast(&shown, regions.data_type())?)
    }
}

fn integers<'a>(batch: &'a RecordBatch, column: &str) -> &'a [i64] {
    batch[column].as_primitive::<Int64Type>().values()
}
