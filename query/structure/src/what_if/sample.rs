//! How much of a run is replayed. All of a long one would double the time of its ingest.

use poplake_replay::Change;
use poplake_results::structure::{MainLoop, Structure, Sums};

use crate::span::Span;
use crate::trace::Subject;

/// Of a loop with twice as many bursts or more, a stretch with about this many is replayed.
const SAMPLED_BURSTS: i64 = 200_000;
/// A stretch of fewer begins and ends at their edges.
const MANY_ITERATIONS: i64 = 5;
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
    /// `None` if a replay would tell nothing.
    pub(super) fn of(subject: &Subject, structure: &Structure) -> Option<Self> {
        // A replay follows the ranks' first threads. It knows no devices, and one rank has nobody to wait for.
        let has_ranks = subject.uses_mpi && subject.first_threads().len() > 1;
        if !subject.is_replayed || !has_ranks || !subject.streams().is_empty() {
            return None;
        }
        let Sums { start_ns, length_ns, bursts, .. } = structure.sums;
        let examined = Span::new(start_ns, start_ns + length_ns);
        let main_loop = structure.main_loop.as_ref();
        if let Some(window) = part_of(examined, bursts, main_loop) {
            return Some(Self { window, stretch: Some(with_margins(window, subject, main_loop)) });
        }
        // What was examined may be a small part of a long run.
        let bursts_of_run = bursts as f64 * subject.extent.length_ns() as f64 / length_ns as f64;
        let is_small_part = bursts_of_run > MOST_BURSTS as f64;
        Some(Self { window: examined, stretch: is_small_part.then(|| with_margins(examined, subject, main_loop)) })
    }

    pub(super) fn change(&self, task: u32, span: Span, new_ns: i64) -> Change {
        let origin_ns = self.stretch.map_or(0, |stretch| stretch.start_ns);
        Change { task, start_ns: span.start_ns - origin_ns, end_ns: span.end_ns - origin_ns, new_ns }
    }
}

/// The part of the `examined` time that stands for all of it; `None` if all of it is replayed.
fn part_of(examined: Span, bursts: i64, main_loop: Option<&MainLoop>) -> Option<Span> {
    let middle_with = |some_bursts: i64| {
        let half_ns = (examined.length_ns() as f64 * some_bursts as f64 / bursts.max(1) as f64 / 2.0) as i64;
        Span::new(examined.middle_ns() - half_ns, examined.middle_ns() + half_ns)
    };
    let holds = |stretch: Span, iterations: i64| {
        main_loop.is_some_and(|main_loop| stretch.length_ns() >= iterations * main_loop.typical_ns)
    };
    let (usual, longest) = (middle_with(SAMPLED_BURSTS), middle_with(MOST_BURSTS));
    match main_loop {
        _ if bursts < 2 * SAMPLED_BURSTS => None,
        _ if holds(usual, MANY_ITERATIONS) => Some(usual),
        Some(main_loop) if holds(longest, 1) => middle_iterations(main_loop, usual.length_ns())?.within(examined),
        _ => (bursts > MOST_BURSTS).then_some(longest),
    }
}

/// The fewest that last this long.
fn middle_iterations(main_loop: &MainLoop, least_ns: i64) -> Option<Span> {
    let start_ns = main_loop.shown.get(main_loop.shown.len().saturating_sub(1) / 2)?.start_ns;
    let length_ns = (least_ns.max(1) as u64).checked_next_multiple_of(main_loop.typical_ns as u64)?;
    Some(Span::new(start_ns, start_ns + length_ns as i64))
}

fn with_margins(window: Span, subject: &Subject, main_loop: Option<&MainLoop>) -> Span {
    let margin_ns = (window.length_ns() as f64 * MARGIN) as i64;
    // A change shows only once the ranks have met again.
    let iteration_ns = main_loop.map_or(0, |main_loop| main_loop.typical_ns.min(window.length_ns()));
    let wider = Span::new(window.start_ns - margin_ns, window.end_ns + margin_ns.max(iteration_ns));
    wider.within(subject.extent).unwrap_or(window)
}

#[cfg(test)]
mod tests {
    use poplake_results::structure::Iteration;

    use super::*;

    const RUN: Span = Span::new(0, 100_000);

    fn part(bursts: i64, iterations: Option<i64>) -> Option<Span> {
        let main_loop = iterations.map(|iterations| {
            let typical_ns = RUN.end_ns / iterations;
            let shown = (0..iterations).map(|index| Iteration { start_ns: index * typical_ns, ..Iteration::default() });
            MainLoop { typical_ns, shown: shown.collect(), ..MainLoop::default() }
        });
        part_of(RUN, bursts, main_loop.as_ref())
    }

    #[test]
    fn a_run_of_any_size_has_a_part_that_is_cheap_to_replay() {
        assert_eq!(part(300_000, Some(100)), None);
        assert_eq!(part(1_000_000, None), None);
        assert_eq!(part(1_000_000, Some(10)), Some(Span::new(40_000, 60_000)));
        assert_eq!(part(2_000_000, Some(100)), Some(Span::new(45_000, 55_000)));
        assert_eq!(part(3_000_000, Some(20)), Some(Span::new(45_000, 55_000)));
        assert_eq!(part(8_000_000, Some(20)), Some(Span::new(45_000, 50_000)));
        assert_eq!(part(40_000_000, Some(20)), Some(Span::new(48_750, 51_250)));
        assert_eq!(part(4_000_000, None), Some(Span::new(37_500, 62_500)));
    }
}
