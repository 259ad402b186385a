//! Sums the bursts of each thread by site and class, which is what phases are made from.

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
    /// By place, class and thread, each with its site.
    cells: FxHashMap<(Place, Class, u32), (u32, Cell)>,
}

impl Catalog {
    /// `None` if there is no room for its site.
    #[inline]
    pub fn add(&mut self, thread: u32, burst: &Burst, part: Span, work: Work) -> Option<Variety> {
        let class = class_of(burst);
        let Some((site, cell)) = self.cells.get_mut(&(burst.place, class, thread)) else {
            let site = self.site(&burst.place)?;
            if self.cells.len() < MOST_CELLS {
                let cell = Cell { bursts: 1, work, excess_ns: 0, latest: part };
                self.cells.insert((burst.place, class, thread), (site, cell));
            }
            return Some(Variety { site, class });
        };
        cell.bursts += 1;
        cell.work += work;
        if part == burst.span {
            cell.latest = part;
        }
        Some(Variety { site: *site, class })
    }

    pub fn add_excess(&mut self, thread: u32, variety: Variety, excess_ns: i64) {
        let place = self.places[variety.site as usize];
        self.cells.entry((place, variety.class, thread)).and_modify(|(_, cell)| cell.excess_ns += excess_ns);
    }

    /// Each with its variety and thread.
    pub fn cells(&self) -> impl Iterator<Item = (Variety, u32, &Cell)> {
        self.cells.iter().map(|(&(_, class, thread), &(site, ref cell))| (Variety { site, class }, thread, cell))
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
