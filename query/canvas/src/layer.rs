//! What can be drawn, and how rows of the lake become its pieces.

use std::ops::RangeInclusive;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::{Int32Type, Int64Type};
use poplake_lake::StoredGroup;
use poplake_lake::batch::{cell, optional_numbers, values};
use poplake_model::{Activity, Texts};

use crate::canvas::Piece;
use crate::levels::Scale;

/// Of a row that is not drawn.
pub const UNNAMED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    /// Of `intervals`, as are the next two.
    State,
    Call,
    Region,
    /// The useful bursts in `intervals`, by their length.
    Duration,
    /// The useful `intervals`.
    Ipc,
    /// Of bursts that have been labelled.
    Phase,
    /// The waits in `replay_steps`, on the replay's clock. All between them is computation.
    Ideal,
    /// The table `calls`.
    Calls,
}

impl Layer {
    /// Those that it reads, besides the thread's. The two for its times come first.
    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Self::State => &["start_ns", "end_ns", "state"],
            Self::Call => &["start_ns", "end_ns", "call", "state"],
            Self::Region => &["start_ns", "end_ns", "region"],
            Self::Duration => &["start_ns", "end_ns", "state_id", "burst_ns"],
            Self::Ipc => &["start_ns", "end_ns", "state_id", "instructions", "cycles"],
            Self::Phase => &["start_ns", "end_ns", "phase"],
            Self::Ideal => &["ideal_start_ns", "ideal_ns", "call", "ideal_cause"],
            Self::Calls => &["start_ns", "end_ns", "name"],
        }
    }

    /// `None` if its pieces have names.
    pub fn scale(self) -> Option<Scale> {
        match self {
            Self::Duration => Some(Scale::Length),
            Self::Ipc => Some(Scale::Ipc),
            _ => None,
        }
    }

    /// The times within which the pieces of a row group lie.
    pub fn reach(self, group: &StoredGroup) -> RangeInclusive<i64> {
        let least = |column| *group.range(column).start();
        let most = |column| *group.range(column).end();
        match self {
            Self::Ideal => least("ideal_start_ns")..=most("ideal_start_ns").saturating_add(most("ideal_ns")),
            // A burst is drawn from its last interval.
            Self::Duration if !group.lacks("burst_ns") => {
                least("start_ns").saturating_sub(most("burst_ns"))..=most("end_ns")
            }
            _ => least("start_ns")..=most("end_ns"),
        }
    }

    /// One for each row.
    pub(crate) fn pieces(self, batch: &RecordBatch, names: &mut Texts) -> Vec<Piece> {
        let name_columns = &self.columns()[2..];
        if self == Self::Ideal {
            return ideal_waits(batch, name_columns, names);
        }
        let mut pieces = stretches(batch);
        match self {
            Self::Duration => level_by_length(&mut pieces, batch),
            Self::Ipc => level_by_ipc(&mut pieces, batch),
            _ => name(&mut pieces, batch, name_columns, names),
        }
        pieces
    }
}

fn stretches(batch: &RecordBatch) -> Vec<Piece> {
    let edges = values::<Int64Type>(batch, "start_ns").iter().zip(values::<Int64Type>(batch, "end_ns"));
    edges.map(|(start_ns, end_ns)| Piece::named(*start_ns..*end_ns, UNNAMED)).collect()
}

fn ideal_waits(batch: &RecordBatch, name_columns: &[&str], names: &mut Texts) -> Vec<Piece> {
    let [starts_ns, waits_ns] = ["ideal_start_ns", "ideal_ns"].map(|column| values::<Int64Type>(batch, column));
    let wait = |(start_ns, wait_ns): (&i64, &i64)| Piece::named(*start_ns..start_ns + wait_ns, UNNAMED);
    let mut waits = Vec::from_iter(starts_ns.iter().zip(waits_ns).map(wait));
    name(&mut waits, batch, name_columns, names);
    waits.iter_mut().filter(|wait| wait.end_ns <= wait.start_ns).for_each(|wait| wait.name = UNNAMED);
    waits
}

/// Each after the first of the `columns` that is not NULL in its row.
fn name(pieces: &mut [Piece], batch: &RecordBatch, columns: &[&str], names: &mut Texts) {
    for column in columns.iter().rev().filter_map(|name| batch.column_by_name(name)) {
        let dictionary = column.as_dictionary::<Int32Type>();
        let (keys, texts) = (dictionary.keys(), dictionary.values().as_string::<i32>());
        let mut by_key = vec![UNNAMED; texts.len()];
        for (row, key) in keys.values().iter().enumerate().filter(|(row, _)| keys.is_valid(*row)) {
            let name = &mut by_key[*key as usize];
            if *name == UNNAMED {
                *name = names.intern(texts.value(*key as usize));
            }
            pieces[row].name = *name;
        }
    }
}

fn level_by_length(pieces: &mut [Piece], batch: &RecordBatch) {
    let bursts_ns = optional_numbers(batch, "burst_ns");
    for (row, piece) in useful(pieces, batch) {
        let length_ns = bursts_ns.and_then(|column| cell(column, row)).unwrap_or(piece.end_ns - piece.start_ns);
        if length_ns > 0 {
            *piece = Piece::with_level(piece.end_ns - length_ns..piece.end_ns, length_ns as f32);
        }
    }
}

fn level_by_ipc(pieces: &mut [Piece], batch: &RecordBatch) {
    let counters = ["instructions", "cycles"].map(|name| optional_numbers(batch, name));
    for (row, piece) in useful(pieces, batch) {
        if let [Some(instructions), Some(cycles @ 1..)] = counters.map(|counter| cell(counter?, row)) {
            *piece = Piece::with_level(piece.start_ns..piece.end_ns, instructions as f32 / cycles as f32);
        }
    }
}

/// Each with its row.
fn useful<'a>(pieces: &'a mut [Piece], batch: &RecordBatch) -> impl Iterator<Item = (usize, &'a mut Piece)> {
    let states = values::<Int64Type>(batch, "state_id");
    pieces.iter_mut().enumerate().filter(|(row, _)| states[*row] == Activity::Useful as i64)
}
