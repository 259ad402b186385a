//! Finds bursts that take much longer than their like on the same thread.

use rustc_hash::FxHashMap;

use super::catalog::Variety;
use crate::class::logarithm;
use crate::span::Span;
use crate::statistics::{quantile, update};

/// A burst is compared with about this many of its like around it, so that drift is no noise.
const NEIGHBOURS: usize = 24;
const FEWEST_NEIGHBOURS: usize = 4;
/// A burst is long if it takes this many times the upper quartile.
const LONG: f64 = 1.25;
/// Without counters, calls that repeat in a row are told apart by their position, up to this one.
const MOST_REPEATS: u8 = 15;
/// Sites that share a slot only cost some time.
const SLOTS: usize = 64;

#[derive(Clone, Copy)]
pub struct Timed {
    pub span: Span,
    /// Its instructions, or 1 without counters.
    pub amount: f64,
    /// Its time for each of that amount.
    pub pace: f64,
    pub variety: Variety,
    pub step: usize,
    pub parallel_region: i64,
}

impl Timed {
    fn stands_out(&self, pace: f64, least_ns: i64) -> bool {
        self.pace > LONG * pace && self.excess_ns(pace) >= least_ns
    }

    /// What it takes beyond its time at another pace.
    fn excess_ns(&self, pace: f64) -> i64 {
        self.span.length_ns() - (pace * self.amount) as i64
    }
}

/// The long ones among a thread's successive bursts, each with its excess, if that is at least `least_ns`.
pub fn long_bursts(bursts: &[Timed], least_ns: i64) -> Vec<(Timed, i64)> {
    let suspects = suspect_sites(bursts, least_ns);
    let mut alike: FxHashMap<(u32, u8), Vec<&Timed>> = FxHashMap::default();
    let rows = bursts.chunk_by(|a, b| a.variety.site == b.variety.site && a.step == b.step);
    for in_a_row in rows.filter(|in_a_row| suspects[slot(&in_a_row[0])]) {
        for (repeats, burst) in in_a_row.iter().enumerate() {
            let repeats = repeats.min(MOST_REPEATS.into()) as u8;
            update(&mut alike, (burst.variety.site, likeness(burst, repeats)), |others| others.push(burst));
        }
    }
    let mut long = Vec::new();
    for bursts in alike.values().filter(|bursts| bursts.len() >= FEWEST_NEIGHBOURS) {
        let groups = bursts.len().div_ceil(NEIGHBOURS);
        for group in bursts.chunks(bursts.len().div_ceil(groups)) {
            if may_have_excess(group, least_ns) {
                long.extend(excesses(group.iter().copied()).filter(|(_, excess_ns)| *excess_ns >= least_ns));
            }
        }
    }
    long
}

/// By [`slot`], whether a site may have a long burst. The bursts of the others need not be sorted into their like.
fn suspect_sites(bursts: &[Timed], least_ns: i64) -> [bool; SLOTS] {
    let mut quickest = [f64::INFINITY; SLOTS];
    for burst in bursts {
        if burst.pace < quickest[slot(burst)] {
            quickest[slot(burst)] = burst.pace;
        }
    }
    let mut suspects = [false; SLOTS];
    for burst in bursts.iter().filter(|burst| burst.span.length_ns() > least_ns) {
        suspects[slot(burst)] |= burst.stands_out(quickest[slot(burst)], least_ns);
    }
    suspects
}

fn slot(burst: &Timed) -> usize {
    burst.variety.site as usize % SLOTS
}

/// Spares most groups the search for their quantiles, which are no less than their quickest pace.
fn may_have_excess(group: &[&Timed], least_ns: i64) -> bool {
    let quickest = group.iter().map(|burst| burst.pace).fold(f64::INFINITY, f64::min);
    group.iter().any(|burst| burst.stands_out(quickest, least_ns))
}

/// With counters, the instructions to a factor of four.
fn likeness(burst: &Timed, repeats: u8) -> u8 {
    if burst.amount > 1.0 { MOST_REPEATS + 1 + logarithm::<0>(burst.amount as f32) / 2 } else { repeats }
}

fn excesses<'a>(group: impl Iterator<Item = &'a Timed> + Clone) -> impl Iterator<Item = (Timed, i64)> {
    // Positive floats are ordered as their bits are, which are quicker to compare.
    let mut paces: Vec<u64> = group.clone().map(|burst| burst.pace.to_bits()).collect();
    let limit = LONG * f64::from_bits(quantile(&mut paces, 0.75));
    let usual = f64::from_bits(quantile(&mut paces, 0.5));
    let long = group.filter(move |burst| burst.pace > limit);
    long.map(move |burst| (*burst, burst.excess_ns(usual)))
}
