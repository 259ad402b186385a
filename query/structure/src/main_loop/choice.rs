//! Which of a sequence's loops is the main one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use poplake_model::CallKind;
use poplake_results::structure::NoLoop;

use super::edges::Edges;
use super::periods::Periods;
use super::sequence::{Sequence, Symbol};
use crate::names::Purpose;
use crate::span::Span;
use crate::statistics::{share, share_near_median};

const MOST_MARKERS_TRIED: usize = 24;
/// Loops that last this fraction of the longest one are its other levels.
const NESTED: f64 = 0.8;
/// Loops whose numbers of iterations differ by less are one level.
const SAME_LEVEL: f64 = 1.7;
/// An inner level that has less of the outer one's symbols, and of its calls, is only a part of the step.
const MOST_OF_OUTER: f64 = 0.7;
/// So many different calls do not come round together by chance.
const RICH_BODY: usize = 8;
/// Fewer may be two or three things that happen to look alike.
pub const FEW_ITERATIONS: usize = 4;

pub struct Found {
    pub marker: Symbol,
    pub edges: Edges,
}

/// A symbol that might come once in each iteration.
#[derive(Clone, Copy, Default)]
struct Marker {
    symbol: usize,
    /// Repeats in a row count once.
    by_runs: bool,
    count: usize,
    span: Span,
    /// How many symbols come as often.
    support: usize,
}

struct Candidate<'a> {
    periods: Periods<'a>,
    edges: Edges,
    support: usize,
}

pub fn main_loop(sequence: &Sequence, extent: Span) -> Result<Found, NoLoop> {
    if sequence.marks.is_empty() {
        return Err(NoLoop::NoCalls);
    }
    let candidate = |marker: Marker| {
        let periods = Periods::of_loop(sequence, positions(sequence, marker))?;
        Some(Candidate { edges: Edges::of(&periods, extent)?, periods, support: marker.support })
    };
    let mut loops: Vec<Candidate> = markers(sequence).into_iter().filter_map(candidate).collect();
    let longest_ns = loops.iter().map(Candidate::length_ns).max().ok_or(NoLoop::NothingRepeats)?;
    loops.retain(|level| level.length_ns() as f64 >= NESTED * longest_ns as f64);
    loops.sort_by_key(|level| level.edges.iterations());
    let main = loops.into_iter().reduce(|outer, inner| if inner.is_better_than(&outer) { inner } else { outer });
    let main = main.filter(|main| main.is_major(extent)).ok_or(NoLoop::OnlyMinorLoops)?;
    Ok(Found { marker: sequence.symbol_at(main.periods.positions[0]), edges: main.edges })
}

impl Candidate<'_> {
    fn length_ns(&self) -> i64 {
        self.edges.span().length_ns()
    }

    /// The outer level is the main loop, unless it is only the rhythm in which the inner one's steps do extra work.
    fn is_better_than(&self, outer: &Self) -> bool {
        let steps = self.edges.iterations() as f64 / outer.edges.iterations() as f64;
        if steps < SAME_LEVEL {
            return (self.support, self.length_ns()) > (outer.support, outer.length_ns());
        }
        // Ranks that only compute, zone after zone, have not finished a step.
        if outer.periods.has_in_body(|symbol| symbol.kind.is_mpi())
            && !self.periods.has_in_body(|symbol| symbol.kind.is_mpi())
        {
            return false;
        }
        let is_steady = share_near_median(&self.periods.lengths_ns(), 2.0) >= 0.6 && self.periods.steady_share() >= 0.3;
        let covers_outer = self.periods.body_size as f64 >= MOST_OF_OUTER * outer.periods.body_size as f64
            || self.body_share_without_files() >= MOST_OF_OUTER;
        steps >= self.least_steps(outer) && is_steady && covers_outer
    }

    /// How often this level must come in the outer one to be a step by itself, and not one direction of an exchange.
    fn least_steps(&self, outer: &Self) -> f64 {
        let ranks_meet = self.periods.has_in_body(|symbol| symbol.callee.purpose == Purpose::Collective);
        match (self.periods.body_size, ranks_meet) {
            (RICH_BODY.., _) => SAME_LEVEL,
            (2.., true) => 2.5,
            (_, true) => 3.5,
            _ if outer.edges.iterations() < FEW_ITERATIONS => 2.5,
            _ => 7.5,
        }
    }

    /// A step that writes its results makes many calls, which say nothing of the loop.
    fn body_share_without_files(&self) -> f64 {
        let (sequence, positions) = (self.periods.sequence, &self.periods.positions);
        let marks = &sequence.marks[positions[0]..positions[self.periods.count()]];
        let others = marks.iter().filter(|mark| !is_file_call(sequence.symbols()[mark.symbol]));
        share(others.map(|mark| self.periods.is_in_body(mark)))
    }

    /// A short loop is the main one only if it makes most of the run's calls, and is more than a few calls in a row.
    fn is_major(&self, extent: Span) -> bool {
        let (sequence, positions) = (self.periods.sequence, &self.periods.positions);
        let time_share = self.length_ns() as f64 / extent.length_ns() as f64;
        let call_share = (positions[self.periods.count()] - positions[0]) as f64 / sequence.marks.len() as f64;
        let iterations = self.edges.iterations();
        let is_lone_call = self.periods.body_size == 1;
        let is_convincing = match sequence.symbol_at(positions[0]).kind {
            _ if !is_lone_call => iterations >= FEW_ITERATIONS,
            kind => !kind.is_mpi() && iterations >= FEW_ITERATIONS * FEW_ITERATIONS,
        };
        time_share >= 0.25 || time_share >= 0.01 && call_share >= 0.4 && is_convincing
    }
}

fn is_file_call(symbol: Symbol) -> bool {
    matches!(symbol.kind, CallKind::PosixIo | CallKind::MpiIo)
}

/// For each number of occurrences the symbol that spreads widest, and of those the widest.
fn markers(sequence: &Sequence) -> Vec<Marker> {
    let mut uses = vec![[Marker::default(); 2]; sequence.symbols().len()];
    let mut previous = None;
    for mark in &sequence.marks {
        let begins_run = previous.replace(mark.symbol) != Some(mark.symbol);
        for by_runs in [false, true].into_iter().filter(|by_runs| begins_run || !by_runs) {
            let marker = &mut uses[mark.symbol][usize::from(by_runs)];
            let start_ns = if marker.count == 0 { mark.span.start_ns } else { marker.span.start_ns };
            let span = Span::new(start_ns, mark.span.start_ns);
            *marker = Marker { symbol: mark.symbol, by_runs, count: marker.count + 1, span, support: 0 };
        }
    }
    let distinct = |[each, runs]: [Marker; 2]| [Some(runs), (each.count > runs.count).then_some(each)];
    let repeated = uses.into_iter().flat_map(distinct).flatten().filter(|marker| marker.count >= 2);
    let mut by_count: BTreeMap<usize, Vec<Marker>> = BTreeMap::new();
    for marker in repeated.filter(|marker| !is_file_call(sequence.symbols()[marker.symbol])) {
        by_count.entry(marker.count).or_default().push(marker);
    }
    let mut markers: Vec<Marker> = by_count.into_values().filter_map(|alike| representative(&alike)).collect();
    markers.sort_by_key(|marker| Reverse(marker.span.length_ns()));
    markers.truncate(MOST_MARKERS_TRIED);
    markers
}

/// The earliest of those that spread about as wide as any.
fn representative(alike: &[Marker]) -> Option<Marker> {
    let widest_ns = alike.iter().map(|marker| marker.span.length_ns()).max()?;
    let wide = || alike.iter().filter(|marker| marker.span.length_ns() >= widest_ns / 3);
    let earliest = wide().min_by_key(|marker| (!marker.by_runs, marker.span.start_ns))?;
    Some(Marker { support: wide().count(), ..*earliest })
}

fn positions(sequence: &Sequence, marker: Marker) -> Vec<usize> {
    let is_marker = |position: usize| sequence.marks[position].symbol == marker.symbol;
    let is_repeat = |position: usize| marker.by_runs && position > 0 && is_marker(position - 1);
    (0..sequence.marks.len()).filter(|position| is_marker(*position) && !is_repeat(*position)).collect()
}
