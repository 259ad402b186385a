//! Sums the bursts of each thread by site and class, which is what phases are made from.

use poplake_model::Interner;
use poplake_results::structure::{Class, Work};
use rustc_hash::FxHashMap;

use crate::bursts::{Burst, Place};
use crate::class::class_of;
use crate::span::Span;

/// Bursts beyond these limits are in no phase, which keeps memory bounded where every burst has a site of its own.
const MOST_SITES: usize = 16_384;
const MOST_CELLS: usize = 400_000;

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

#[derive(Default)]
pub struct Catalog {
    sites: FxHashMap<Place, u32>,
    pub places: Vec<Place>,
    keys: Interner<Key>,
    /// By key, each with its variety and thread.
    cells: Vec<(Variety, u32, Cell)>,
}

/// A place, a class and a thread in four words, since every burst is looked up.
type Key = (u64, u64, u64, u64);

#[inline(always)]
fn key(place: &Place, class: Class, thread: u32) -> Key {
    let [first, second, third] = place.words();
    (first, second, third, u64::from(thread) << 16 | u64::from(class.size) << 8 | u64::from(class.speed))
}

impl Catalog {
    /// `None` if there is no room for its site.
    #[inline(always)]
    pub fn add(&mut self, thread: u32, burst: &Burst, part: Span, work: Work) -> Option<Variety> {
        let class = class_of(burst);
        let key = key(&burst.place, class, thread);
        let Some(index) = self.find(&key) else {
            return self.add_first(&burst.place, class, thread, Cell { bursts: 1, work, excess_ns: 0, latest: part });
        };
        let (variety, _, cell) = &mut self.cells[index as usize];
        cell.bursts += 1;
        cell.work += work;
        if part == burst.span {
            cell.latest = part;
        }
        Some(*variety)
    }

    pub fn add_excess(&mut self, thread: u32, variety: Variety, excess_ns: i64) {
        let key = key(&self.places[variety.site as usize], variety.class, thread);
        if let Some(index) = self.keys.find(&key) {
            self.cells[index as usize].2.excess_ns += excess_ns;
        }
    }

    /// Each with its variety and thread.
    pub fn cells(&self) -> impl Iterator<Item = (Variety, u32, &Cell)> {
        self.cells.iter().map(|(variety, thread, cell)| (*variety, *thread, cell))
    }

    #[inline(always)]
    fn find(&mut self, key: &Key) -> Option<u32> {
        let mixed = key.0 ^ key.1 << 5 ^ key.2 << 10;
        let hint = mixed as u32 ^ (mixed >> 16) as u32 ^ (key.3 as u32).rotate_left(24);
        self.keys.find_hinted(hint, |known| known == key).or_else(|| {
            let index = self.keys.find(key)?;
            self.keys.remember(hint, index);
            Some(index)
        })
    }

    #[cold]
    fn add_first(&mut self, place: &Place, class: Class, thread: u32, cell: Cell) -> Option<Variety> {
        let variety = Variety { site: self.site(place)?, class };
        if self.cells.len() < MOST_CELLS {
            self.keys.intern(&key(place, class, thread));
            self.cells.push((variety, thread, cell));
        }
        Some(variety)
    }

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
