//! Puts records in time order through a scratch file, keeping the file's order within an instant.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::record::{Record, RecordBytes};

const RECORD_BYTES: usize = size_of::<RecordBytes>();
const BLOCK_RECORDS: usize = 2048;

pub struct Sorter {
    held: Vec<Record>,
    capacity: usize,
    scratch: Option<File>,
    /// The sorted runs in the scratch file, in bytes.
    runs: Vec<Range<u64>>,
}

impl Sorter {
    pub fn new(memory_bytes: usize) -> Self {
        Self { held: Vec::new(), capacity: memory_bytes / RECORD_BYTES, scratch: None, runs: Vec::new() }
    }

    pub fn add(&mut self, records: impl Iterator<Item = Record>) -> io::Result<()> {
        self.held.extend(records);
        if self.held.len() > self.capacity { self.spill() } else { Ok(()) }
    }

    /// Hands all records to `take`, in order and in blocks.
    pub fn drain<E: From<io::Error>>(mut self, mut take: impl FnMut(&[Record]) -> Result<(), E>) -> Result<(), E> {
        if self.scratch.is_some() {
            self.spill()?;
        }
        let Some(scratch) = self.scratch else {
            self.held.sort_by_key(|record| record.time);
            return self.held.chunks(BLOCK_RECORDS).try_for_each(take);
        };
        drop(self.held);
        let mut runs: Vec<_> = self.runs.into_iter().map(|rest| Run { rest, block: Vec::new(), next: 0 }).collect();
        let mut heads: BinaryHeap<_> = (0..runs.len()).map(|index| Reverse((i64::MIN, index))).collect();
        while let Some(Reverse((_, index))) = heads.pop() {
            let run = &mut runs[index];
            let rival = heads.peek().map_or((i64::MAX, 0), |head| head.0);
            let ready = run.block[run.next..].iter().take_while(|record| (record.time, index) < rival).count();
            take(&run.block[run.next..run.next + ready])?;
            run.next += ready;
            heads.extend(run.head(&scratch)?.map(|time| Reverse((time, index))));
        }
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        let scratch = match &mut self.scratch {
            Some(scratch) => scratch,
            none => none.insert(tempfile::tempfile()?),
        };
        self.held.sort_by_key(|record| record.time);
        for block in self.held.chunks(BLOCK_RECORDS) {
            let bytes: Vec<_> = block.iter().map(|record| record.to_bytes()).collect();
            scratch.write_all(bytes.as_flattened().as_flattened())?;
        }
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + (self.held.len() * RECORD_BYTES) as u64);
        self.held.clear();
        Ok(())
    }
}

struct Run {
    rest: Range<u64>,
    block: Vec<Record>,
    next: usize,
}

impl Run {
    /// The time of the next record, which is then in `block`.
    fn head(&mut self, scratch: &File) -> io::Result<Option<i64>> {
        if self.next == self.block.len() {
            let count = BLOCK_RECORDS.min((self.rest.end - self.rest.start) as usize / RECORD_BYTES);
            let mut bytes = vec![RecordBytes::default(); count];
            scratch.read_exact_at(bytes.as_flattened_mut().as_flattened_mut(), self.rest.start)?;
            self.rest.start += (count * RECORD_BYTES) as u64;
            self.block = bytes.into_iter().map(Record::from_bytes).collect();
            self.next = 0;
        }
        Ok(self.block.get(self.next).map(|record| record.time))
    }
}
