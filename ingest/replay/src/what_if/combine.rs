//! Applies several remedies, to the same bursts or to ones that overlap.

use std::ops::Range;

use poplake_model::{Array, MemoryBudget};

use super::remedy::{Burst, Remedy};
use crate::pace::Change;

/// Each remedy sees the lengths that those before it leave.
pub fn combine(plan: &[(Remedy, &[Burst])], budget: &MemoryBudget) -> Array<Change> {
    let mut pieces = Pieces::cut_by(plan.iter().flat_map(|(_, bursts)| *bursts), budget);
    for (remedy, bursts) in plan {
        let as_they_are = budget.collect(bursts.iter().map(|burst| pieces.resized(burst)));
        for (burst, factor) in bursts.iter().zip(remedy.factors(&as_they_are, budget)) {
            let range = pieces.within(burst);
            pieces.factors[range].iter_mut().for_each(|piece| *piece *= factor);
        }
    }
    let changed = (0..pieces.factors.len()).filter(|piece| pieces.factors[*piece] != 1.0);
    budget.collect(changed.map(|piece| pieces.change(piece)))
}

/// The tasks' time, cut at both ends of every burst.
struct Pieces {
    /// Each a task and a time, in order. A piece lies between one cut and the next.
    cuts: Array<(u32, i64)>,
    factors: Array<f64>,
}

impl Pieces {
    fn cut_by<'a>(bursts: impl Iterator<Item = &'a Burst>, budget: &MemoryBudget) -> Self {
        let mut cuts =
            budget.collect(bursts.flat_map(|burst| [(burst.task, burst.start_ns), (burst.task, burst.end_ns)]));
        cuts.sort_unstable();
        cuts.dedup();
        Self { factors: budget.filled(1.0, cuts.len()), cuts }
    }

    fn within(&self, burst: &Burst) -> Range<usize> {
        let position = |time_ns: i64| self.cuts.partition_point(|cut| *cut < (burst.task, time_ns));
        position(burst.start_ns)..position(burst.end_ns.max(burst.start_ns))
    }

    fn resized(&self, burst: &Burst) -> Burst {
        let length_ns = self.within(burst).map(|piece| self.change(piece).new_ns).fold(0, i64::saturating_add);
        Burst { end_ns: burst.start_ns.saturating_add(length_ns), ..*burst }
    }

    fn change(&self, piece: usize) -> Change {
        let (task, start_ns) = self.cuts[piece];
        let (_, end_ns) = self.cuts[piece + 1];
        Change { task, start_ns, end_ns, new_ns: ((end_ns - start_ns) as f64 * self.factors[piece]).round() as i64 }
    }
}
