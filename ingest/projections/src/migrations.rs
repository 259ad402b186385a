//! Follows array elements from PE to PE. Logs have no record for a migration: an element just runs somewhere else.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use poplake_model::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::record::Object;
use crate::scratch::Scratch;

const SIGHTINGS_PER_READ: u64 = 128;

pub struct Migration {
    pub time_ns: i64,
    pub from: u32,
    pub to: u32,
}

#[derive(Default)]
pub struct Migrations {
    objects: FxHashMap<Object, Whereabouts>,
    /// Chare types with several arrays. Logs do not tell their elements of equal index apart.
    ambiguous: FxHashSet<u32>,
    /// Time and object number of each execution of an object that runs on several threads.
    sightings: Scratch<2>,
    /// Each thread's rows of `sightings`.
    segments: Vec<Range<u64>>,
}

struct Whereabouts {
    number: i64,
    first_thread: u32,
    constructed_on: Option<u32>,
    moves: bool,
}

impl Migrations {
    /// First pass: notes where the object runs.
    pub fn survey(&mut self, object: Object, thread: u32, constructs: bool) {
        let number = self.objects.len() as i64;
        let new = Whereabouts { number, first_thread: thread, constructed_on: None, moves: false };
        let known = self.objects.entry(object).or_insert(new);
        known.moves |= known.first_thread != thread;
        if constructs && known.constructed_on.replace(thread).is_some_and(|other| other != thread) {
            self.ambiguous.insert(object.chare);
        }
    }

    /// Second pass: notes when it runs. Calls come by thread, then by time.
    pub fn sight(&mut self, object: Object, time_ns: i64) -> Result<()> {
        match self.objects.get(&object) {
            Some(known) if known.moves && !self.ambiguous.contains(&object.chare) => {
                self.sightings.push([time_ns, known.number])
            }
            _ => Ok(()),
        }
    }

    pub fn end_thread(&mut self) {
        self.segments.push(self.segments.last().map_or(0, |last| last.end)..self.sightings.rows());
    }

    pub fn ambiguous_chares(&self) -> u64 {
        self.ambiguous.len() as u64
    }

    /// Merges the threads' sightings, and reports each migration in order of time.
    pub fn report(mut self, mut found: impl FnMut(Migration) -> Result<()>) -> Result<()> {
        let threads = self.segments.len() as u32;
        let mut buffers = vec![Vec::new().into_iter(); self.segments.len()];
        let mut next = |thread: u32| -> Result<Option<Reverse<(i64, u32, i64)>>> {
            let (buffer, rest) = (&mut buffers[thread as usize], &mut self.segments[thread as usize]);
            if buffer.len() == 0 && !rest.is_empty() {
                let end = rest.end.min(rest.start + SIGHTINGS_PER_READ);
                *buffer = self.sightings.read(std::mem::replace(&mut rest.start, end)..end)?.into_iter();
            }
            Ok(buffer.next().map(|[time_ns, object]| Reverse((time_ns, thread, object))))
        };
        let mut earliest = BinaryHeap::new();
        for thread in 0..threads {
            earliest.extend(next(thread)?);
        }
        let mut homes = FxHashMap::default();
        while let Some(Reverse((time_ns, to, object))) = earliest.pop() {
            if let Some(from) = homes.insert(object, to).filter(|&from| from != to) {
                found(Migration { time_ns, from, to })?;
            }
            earliest.extend(next(to)?);
        }
        Ok(())
    }
}
