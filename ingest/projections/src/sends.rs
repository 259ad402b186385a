//! Finds the send that an entry method answers.

use std::ops::Range;

use poplake_model::Result;
use rustc_hash::FxHashMap;

use crate::scratch::Scratch;

/// One bit of a `u128` for each.
const SENDS_PER_BLOCK: u64 = 128;
const CACHED_BLOCKS: usize = 8192;

/// Event number, time, time spent sending, and bytes.
type Row = [i64; 4];

pub enum Lookup {
    Found {
        time_us: i64,
        sending_us: i64,
        bytes: i64,
    },
    /// A resumed method, or a further object that one message reaches.
    Repeated,
    Missing,
}

/// Every PE's sends by event number, in a scratch file with a sparse index.
#[derive(Default)]
pub struct Sends {
    scratch: Scratch<4>,
    senders: Vec<Sender>,
    open: Sender,
    last_event: Option<i64>,
    unsorted: bool,
    /// Blocks by their first row.
    cache: FxHashMap<u64, Vec<Row>>,
    delivered: FxHashMap<u64, u128>,
}

#[derive(Default)]
struct Sender {
    rows: Range<u64>,
    /// The first event number of each block.
    index: Vec<i64>,
}

impl Sends {
    /// Adds a send of the thread being surveyed.
    pub fn add(&mut self, row: Row) -> Result<()> {
        let event = row[0];
        self.unsorted |= self.last_event.replace(event).is_some_and(|last| last > event);
        if (self.open.rows.end - self.open.rows.start).is_multiple_of(SENDS_PER_BLOCK) {
            self.open.index.push(event);
        }
        self.open.rows.end += 1;
        self.scratch.push(row)
    }

    pub fn end_sender(&mut self) -> Result<()> {
        if self.unsorted {
            let unsorted = self.start_sender();
            let mut rows = self.scratch.read(unsorted.rows)?;
            rows.sort_unstable();
            rows.into_iter().try_for_each(|row| self.add(row))?;
        }
        let sender = self.start_sender();
        self.senders.push(sender);
        Ok(())
    }

    /// Forgets which sends the previous thread received.
    pub fn begin_receiver(&mut self) {
        self.delivered.clear();
    }

    pub fn deliver(&mut self, sender: usize, event: i64) -> Result<Lookup> {
        let Sender { rows, index } = &self.senders[sender];
        let Some(block) = index.partition_point(|&first| first <= event).checked_sub(1) else {
            return Ok(Lookup::Missing);
        };
        let start = rows.start + block as u64 * SENDS_PER_BLOCK;
        if !self.cache.contains_key(&start) {
            if self.cache.len() >= CACHED_BLOCKS {
                self.cache.clear();
            }
            self.cache.insert(start, self.scratch.read(start..rows.end.min(start + SENDS_PER_BLOCK))?);
        }
        let block = &self.cache[&start];
        let Ok(position) = block.binary_search_by_key(&event, |row| row[0]) else { return Ok(Lookup::Missing) };
        let delivered = self.delivered.entry(start).or_default();
        if *delivered & 1 << position != 0 {
            return Ok(Lookup::Repeated);
        }
        *delivered |= 1 << position;
        let [_, time_us, sending_us, bytes] = block[position];
        Ok(Lookup::Found { time_us, sending_us, bytes })
    }

    /// Returns the sender that was open.
    fn start_sender(&mut self) -> Sender {
        let end = self.scratch.rows();
        (self.last_event, self.unsorted) = (None, false);
        std::mem::replace(&mut self.open, Sender { rows: end..end, index: Vec::new() })
    }
}
