//! Groups the varieties of bursts into clusters, each of which becomes a phase.
//!
//! A site splits where the same threads regularly behave in clearly different ways. Threads that merely differ from
//! each other stay together, since that is the phase's imbalance. Then sites merge where they are one piece of code
//! that different ranks, or the first iteration, reach by different calls.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use poplake_results::structure::{Class, Site, Work};

use crate::class::distance;
use crate::statistics::are_within;
use crate::survey::catalog::{Catalog, Cell, Variety};

/// Only the longest clusters are tried against each other.
const MOST_MERGED: usize = 200;
/// A variety with less of its site's time and bursts than this joins the nearest mode.
const STRAY: f64 = 0.02;

#[derive(Clone, Debug, Default)]
pub struct Cluster {
    /// That with most time first.
    pub varieties: Vec<Variety>,
    pub by_thread: BTreeMap<u32, Cell>,
    pub total: Cell,
}

/// The longest first. `sites` follows the catalog's places.
pub fn clusters(catalog: &Catalog, sites: &[Site], iterations: usize) -> Vec<Cluster> {
    let mut varieties: BTreeMap<Variety, Vec<(u32, &Cell)>> = BTreeMap::new();
    catalog.cells().for_each(|(variety, thread, cell)| varieties.entry(variety).or_default().push((thread, cell)));
    let mut by_site: BTreeMap<&Site, Vec<Cluster>> = BTreeMap::new();
    for (variety, cells) in varieties {
        by_site.entry(&sites[variety.site as usize]).or_default().push(Cluster::new(variety, cells));
    }
    let mut modes: Vec<Cluster> = by_site.into_values().flat_map(modes_of_site).collect();
    modes.sort_by_key(|mode| Reverse(mode.total.work.time_ns));
    let minor = modes.split_off(modes.len().min(MOST_MERGED));
    let mut merged = merge(modes, |a, b| a.is_same_code(b, sites, iterations));
    merged.extend(minor);
    merged.sort_by_key(|cluster| Reverse(cluster.total.work.time_ns));
    merged
}

fn modes_of_site(mut varieties: Vec<Cluster>) -> Vec<Cluster> {
    varieties.sort_by_key(|variety| Reverse(variety.own_ns()));
    let time_ns: i64 = varieties.iter().map(Cluster::own_ns).sum();
    let bursts: i64 = varieties.iter().map(|variety| variety.total.bursts).sum();
    let is_counted = varieties[0].class().speed > 0;
    let is_solid = |variety: &Cluster| {
        let is_large = variety.own_ns() as f64 >= STRAY * time_ns as f64;
        let is_comparable = (variety.class().speed > 0) == is_counted;
        let is_noise = 4 * variety.total.excess_ns > variety.total.work.time_ns;
        let is_short = variety.class() == Class::default() && variety.total.bursts as f64 >= STRAY * bursts as f64;
        is_large && is_comparable && !is_noise || is_short
    };
    let (solid, strays): (Vec<_>, Vec<_>) = varieties.into_iter().partition(is_solid);
    let mut modes = merge(merge(solid, |a, b| a.distance(b) <= 1), Cluster::is_on_other_threads);
    for stray in strays {
        let unlikeness = |mode: &&mut Cluster| (mode.mean_ns().ln() - stray.mean_ns().ln()).abs().to_bits();
        match modes.iter_mut().min_by_key(unlikeness) {
            Some(mode) => mode.absorb(stray),
            None => modes.push(stray),
        }
    }
    modes
}

/// Each cluster joins the first earlier one that it belongs with, until none does.
fn merge(clusters: Vec<Cluster>, belong: impl Fn(&Cluster, &Cluster) -> bool) -> Vec<Cluster> {
    let before = clusters.len();
    let mut merged: Vec<Cluster> = Vec::new();
    for cluster in clusters {
        match merged.iter_mut().find(|earlier| belong(earlier, &cluster)) {
            Some(earlier) => earlier.absorb(cluster),
            None => merged.push(cluster),
        }
    }
    if merged.len() < before { merge(merged, belong) } else { merged }
}

impl Cluster {
    /// Each cell is given with its thread.
    fn new(variety: Variety, mut cells: Vec<(u32, &Cell)>) -> Self {
        cells.sort_unstable_by_key(|(thread, _)| *thread);
        let by_thread = BTreeMap::from_iter(cells.into_iter().map(|(thread, cell)| (thread, *cell)));
        let mut total = Cell::default();
        by_thread.values().for_each(|cell| total.add(cell));
        Self { varieties: vec![variety], by_thread, total }
    }

    pub fn site<'a>(&self, sites: &'a [Site]) -> &'a Site {
        &sites[self.varieties[0].site as usize]
    }

    fn class(&self) -> Class {
        self.varieties[0].class
    }

    /// Its time without noise.
    fn own_ns(&self) -> i64 {
        self.total.work.time_ns - self.total.excess_ns
    }

    fn mean_ns(&self) -> f64 {
        self.own_ns().max(1) as f64 / self.total.bursts as f64
    }

    fn absorb(&mut self, other: Self) {
        self.varieties.extend(other.varieties);
        self.total.add(&other.total);
        other.by_thread.iter().for_each(|(thread, cell)| self.by_thread.entry(*thread).or_default().add(cell));
    }

    fn distance(&self, other: &Self) -> u8 {
        let pairs = self.varieties.iter().flat_map(|a| other.varieties.iter().map(|b| distance(a.class, b.class)));
        pairs.min().unwrap_or(u8::MAX)
    }

    /// Most bursts of the smaller lie on threads that have few bursts of the larger.
    fn is_on_other_threads(&self, other: &Self) -> bool {
        let (small, large) = if self.by_thread.len() < other.by_thread.len() { (self, other) } else { (other, self) };
        let usual = large.total.bursts / large.by_thread.len() as i64;
        let is_shared = |thread: &u32| large.by_thread.get(thread).is_some_and(|cell| 4 * cell.bursts > usual);
        let shared = small.by_thread.iter().filter(|(thread, _)| is_shared(thread)).map(|(_, cell)| cell.bursts);
        2 * shared.sum::<i64>() < small.total.bursts
    }

    fn is_same_code(&self, other: &Self, sites: &[Site], iterations: usize) -> bool {
        let (a, b) = (self.site(sites), other.site(sites));
        if (&a.function, &a.region, a.on_device) != (&b.function, &b.region, b.on_device) || a.function.is_some() {
            return false;
        }
        let has_lines = !a.lines.is_empty() && !b.lines.is_empty();
        let ends_alike = a.ends_at == b.ends_at && a.lines == b.lines;
        let is_rare = iterations >= 4 && other.total.bursts <= other.by_thread.len() as i64;
        let is_near =
            if has_lines { a.lines.last() == b.lines.last() } else { ends_alike || a.begins_after == b.begins_after };
        ends_alike && (has_lines || is_rare) && self.behaves_like(other, 1.4)
            || is_near && self.behaves_like(other, 2.0) && self.is_on_other_threads(other)
    }

    fn behaves_like(&self, other: &Self, factor: f64) -> bool {
        let ipc = |work: Work| work.ipc().unwrap_or(1.0);
        are_within(self.mean_ns(), other.mean_ns(), factor)
            && are_within(ipc(self.total.work), ipc(other.total.work), factor)
    }
}
