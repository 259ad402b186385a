//! How much of a run is replayed. All of a long one would double the time of its ingest.

use poplake_replay::Change;
use poplake_results::structure::{Structure, Sums};

use crate::span::Span;
use crate::trace::Subject;

/// Of a loop with twice as many bursts or more, a stretch with about this many is replayed.
const SAMPLED_BURSTS: i64 = 200_000;
const LEAST_SAMPLED_ITERATIONS: i64 = 5;
/// What has no such stretch is replayed whole up to this many bursts.
pub const MOST_BURSTS: i64 = 1_000_000;
/// The calls at a graph's edges are cut, so it reaches this fraction of the changed time further on either side.
const MARGIN: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// The time that is changed.
    pub window: Span,
    /// What the graph must hold, with times that count from its start; `None` for the whole run.
    pub stretch: Option<Span>,
}

impl Sample {
    /// `None` if a replay would cost too much, or tell nothing.
    pub(super) fn of(subject: &Subject, structure: &Structure) -> Option<Self> {
        // A replay follows the ranks' first threads. It knows no devices, and one rank has nobody to wait for.
        let has_ranks = subject.uses_mpi && subject.first_threads().len() > 1;
        if !subject.is_replayed || !has_ranks || !subject.streams().is_empty() {
            return None;
        }
        let Sums { start_ns, length_ns, bursts, .. } = structure.sums;
        let examined = Span::new(start_ns, start_ns + length_ns);
        let half_ns = (examined.length_ns() as f64 * SAMPLED_BURSTS as f64 / bursts.max(1) as f64 / 2.0) as i64;
        let least_ns = structure.main_loop.as_ref().map(|main_loop| LEAST_SAMPLED_ITERATIONS * main_loop.typical_ns);
        if bursts >= 2 * SAMPLED_BURSTS && least_ns.is_some_and(|least_ns| 2 * half_ns >= least_ns) {
            let window = Span::new(examined.middle_ns() - half_ns, examined.middle_ns() + half_ns);
            return Some(Self { window, stretch: Some(with_margins(window, subject)) });
        }
        // What was examined may be a small part of a long run.
        let bursts_of_run = bursts as f64 * subject.extent.length_ns() as f64 / length_ns as f64;
        let is_small_part = bursts_of_run > MOST_BURSTS as f64;
        let stretch = is_small_part.then(|| with_margins(examined, subject));
        (bursts <= MOST_BURSTS).then_some(Self { window: examined, stretch })
    }

    pub(super) fn change(&self, task: u32, span: Span, new_ns: i64) -> Change {
        let origin_ns = self.stretch.map_or(0, |stretch| stretch.start_ns);
        Change { task, start_ns: span.start_ns - origin_ns, end_ns: span.end_ns - origin_ns, new_ns }
    }
}

fn with_margins(window: Span, subject: &Subject) -> Span {
    let margin_ns = (window.length_ns() as f64 * MARGIN) as i64;
    let wider = Span::new(window.start_ns - margin_ns, window.end_ns + margin_ns);
    wider.within(subject.extent).unwrap_or(window)
}
