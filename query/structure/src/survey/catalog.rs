//! Sums the bursts of each thread by site and class, which is what phases are made from.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use poplake_results::structure::{Class, Work};
use rustc_hash::FxHashMap;

use crate::bursts::{Burst, Place};
use crate::class::class_of;
use crate::span::Span;

/// Bursts beyond these limits are in no phase, which keeps memory bounded where every burst has a site of its own.
const MOST_SITES: usize = 16_384;
const MOST_CELLS: usize = 400_000;
const RECENT_BITS: u32 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variety {
    /// An index into [`Catalog::places`].
    pub site: u32,
    pub class: Class,
}

/// The bursts of one variety on one thread.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell {
    pub bursts: i64,
    pub work: Work,
    /// What its long bursts take beyond their like.
    pub excess_ns: i64,
    pub latest: Span,
}

impl Cell {
    pub fn add(&mut self, other: &Self) {
        if other.work.time_ns - other.excess_ns > self.work.time_ns - self.excess_ns {
            self.latest = other.latest;
        }
        self.bursts += other.bursts;
        self.work += other.work;
        self.excess_ns += other.excess_ns;
    }
}

pub struct Catalog {
    sites: FxHashMap<Place, u32>,
    pub places: Vec<Place>,
    /// By variety and thread, an index into `cells`.
    indices: FxHashMap<(Variety, u32), u32>,
    /// Each with its variety and thread.
    cells: Vec<(Variety, u32, Cell)>,
    /// How many cells have been asked for, here and in the catalogs that share its room.
    wanted_cells: Arc<AtomicUsize>,
    /// The latest key of each slot with its index, which spares nearly every burst both maps.
    recent: Box<[(Key, u32); 1 << RECENT_BITS]>,
}

impl Default for Catalog {
    fn default() -> Self {
        let (sites, places, indices, cells, wanted_cells) = Default::default();
        Self { sites, places, indices, cells, wanted_cells, recent: Box::new([(NO_KEY, 0); 1 << RECENT_BITS]) }
    }
}

/// A place, a class and a thread in four words.
type Key = (u64, u64, u64, u64);

const NO_KEY: Key = (0, 0, 0, u64::MAX);

#[inline(always)]
fn key(place: &Place, class: Class, thread: u32) -> Key {
    let [first, second, third] = place.words();
    (first, second, third, u64::from(thread) << 16 | u64::from(class.size) << 8 | u64::from(class.speed))
}

#[inline(always)]
fn slot(key: &Key) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = key.0 ^ key.1 << 5 ^ key.2 << 10 ^ key.3 << 16;
    (mixed.wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - RECENT_BITS)) as usize
}

impl Catalog {
    /// An empty one, for other threads of the run.
    pub fn sharing_room(&self) -> Self {
        Self { wanted_cells: Arc::clone(&self.wanted_cells), ..Self::default() }
    }

    /// Once it has not, what it holds depends on the order of the bursts.
    pub fn has_room(&self) -> bool {
        self.places.len() < MOST_SITES && self.wanted_cells.load(Ordering::Relaxed) < MOST_CELLS
    }

    /// Returns the numbers that the other's sites have here, if there is room. No burst may follow.
    pub fn absorb(&mut self, other: Self, mut own: impl FnMut(&Place) -> Place) -> Option<Vec<u32>> {
        let sites: Vec<u32> = other.places.iter().map(|place| self.site(&own(place))).collect::<Option<_>>()?;
        for (variety, thread, cell) in other.cells {
            self.cells.push((Variety { site: sites[variety.site as usize], ..variety }, thread, cell));
        }
        self.has_room().then_some(sites)
    }

    /// `None` if there is no room for its site.
    #[inline(always)]
    pub fn add(&mut self, thread: u32, burst: &Burst, part: Span, work: Work) -> Option<Variety> {
        let class = class_of(burst);
        let key = key(&burst.place, class, thread);
        let (recent_key, mut index) = self.recent[slot(&key)];
        if recent_key != key {
            let variety = Variety { site: self.site(&burst.place)?, class };
            let Some(found) = self.find_or_open(variety, thread, part) else { return Some(variety) };
            index = found;
            self.recent[slot(&key)] = (key, index);
        }
        let (variety, _, cell) = &mut self.cells[index as usize];
        cell.bursts += 1;
        cell.work += work;
        if part == burst.span {
            cell.latest = part;
        }
        Some(*variety)
    }

    pub fn add_excess(&mut self, thread: u32, variety: Variety, excess_ns: i64) {
        if let Some(&index) = self.indices.get(&(variety, thread)) {
            self.cells[index as usize].2.excess_ns += excess_ns;
        }
    }

    /// Each with its variety and thread.
    pub fn cells(&self) -> impl Iterator<Item = (Variety, u32, &Cell)> {
        self.cells.iter().map(|(variety, thread, cell)| (*variety, *thread, cell))
    }

    /// `None` if there is no room for another cell.
    #[inline(never)]
    fn find_or_open(&mut self, variety: Variety, thread: u32, first: Span) -> Option<u32> {
        if let Some(index) = self.indices.get(&(variety, thread)) {
            return Some(*index);
        }
        if self.wanted_cells.fetch_add(1, Ordering::Relaxed) >= MOST_CELLS {
            return None;
        }
        let index = self.cells.len() as u32;
        self.indices.insert((variety, thread), index);
        self.cells.push((variety, thread, Cell { latest: first, ..Cell::default() }));
        Some(index)
    }

    #[inline(never)]
    fn site(&mut self, place: &Place) -> Option<u32> {
        if let Some(site) = self.sites.get(place) {
            return Some(*site);
        }
        let site = Some(self.places.len()).filter(|site| *site < MOST_SITES)? as u32;
        self.places.push(*place);
        self.sites.insert(*place, site);
        Some(site)
    }
}
