//! Joins one batch with the table.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::Result;

use crate::join::{Chosen, Join};
use crate::side::Both;
use crate::spans::{Span, Spans};
use crate::table::Table;

/// Gives the result in batches of limited size, however many rows of the table one row meets. Some may be empty.
pub struct Probe {
    join: Arc<Join>,
    table: Arc<Table>,
    batch: RecordBatch,
    spans: Spans,
    max_rows: usize,
    /// The rows whose search has not begun.
    unsearched: Range<usize>,
    /// The search that the last batch had no room to finish.
    paused: Option<Search>,
    /// By row, whether it is in a pair. `None` if the result has no singles of this side, or has them already.
    is_paired: Option<Vec<bool>>,
}

struct Search {
    row: u32,
    span: Span,
    candidates: Range<usize>,
}

/// The rows whose spans meet.
struct Found {
    own_rows: Vec<u32>,
    table_rows: Vec<u32>,
}

impl Probe {
    pub fn new(join: Arc<Join>, table: Arc<Table>, batch: RecordBatch, max_rows: usize) -> Result<Self> {
        let side = table.side.other();
        Ok(Self {
            spans: join.spans(side, &batch)?,
            unsearched: 0..batch.num_rows(),
            paused: None,
            is_paired: join.kind.singles_on(side).map(|_| vec![false; batch.num_rows()]),
            join,
            table,
            batch,
            max_rows,
        })
    }

    fn next_pairs(&mut self) -> Result<RecordBatch> {
        let Found { own_rows, table_rows } = self.find();
        let in_table = Chosen { batch: &self.table.batch, rows: table_rows.into() };
        let mut pairs = Both::new(self.table.side, in_table, Chosen { batch: &self.batch, rows: own_rows.into() });
        self.join.apply_residual(&mut pairs)?;
        if self.join.kind.singles_on(self.table.side).is_some() {
            self.table.mark_paired(&pairs[self.table.side].rows);
        }
        if let Some(is_paired) = &mut self.is_paired {
            pairs[self.table.side.other()].rows.values().iter().for_each(|row| is_paired[*row as usize] = true);
        }
        if self.join.kind.has_pairs {
            self.join.rows_of_pairs(&pairs)
        } else {
            Ok(RecordBatch::new_empty(Arc::clone(&self.join.schema)))
        }
    }

    fn find(&mut self) -> Found {
        let mut found =
            Found { own_rows: Vec::with_capacity(self.max_rows), table_rows: Vec::with_capacity(self.max_rows) };
        if let Some(search) = self.paused.take() {
            self.paused = self.search(search, &mut found);
        }
        // Neighbouring rows mostly have the same key, and nearly the same time.
        let mut last_group: Option<(&[u8], Option<u32>)> = None;
        let mut last_start = 0;
        while self.paused.is_none()
            && let Some(row) = self.unsearched.next()
        {
            let Some(span) = self.spans.span(row) else { continue };
            let key = self.spans.key(row);
            let known = last_group.filter(|(last_key, _)| key.is_empty() || *last_key == key);
            let (_, group) = *last_group.insert(known.unwrap_or_else(|| (key, self.table.group(key))));
            let Some(group) = group else { continue };
            let candidates = self.table.index.candidates(group, span, last_start);
            last_start = candidates.start;
            self.paused = self.search(Search { row: row as u32, span, candidates }, &mut found);
        }
        found
    }

    /// Returns the search if there was no room to finish it.
    #[inline]
    fn search(&self, mut search: Search, found: &mut Found) -> Option<Search> {
        while found.own_rows.len() < self.max_rows {
            found.table_rows.push(self.table.index.next_row(&mut search.candidates, search.span)?);
            found.own_rows.push(search.row);
        }
        Some(search)
    }

    fn singles(&mut self) -> Option<Result<RecordBatch>> {
        let singles = self.join.kind.singles?;
        let is_paired = self.is_paired.take()?;
        let rows = (0..).zip(is_paired).filter(|(_, is_paired)| *is_paired == singles.are_paired);
        let chosen = Chosen { batch: &self.batch, rows: rows.map(|(row, _)| row).collect::<Vec<u32>>().into() };
        Some(self.join.rows_of_singles(singles.side, &chosen))
    }
}

impl Iterator for Probe {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.paused.is_none() && self.unsearched.is_empty() { self.singles() } else { Some(self.next_pairs()) }
    }
}
