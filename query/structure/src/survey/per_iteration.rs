//! The useful time of each iteration.

use poplake_model::{Array, MemoryBudget};
use poplake_results::structure::Work;

use crate::bursts::work_in;
use crate::span::Span;
use crate::trace::Interval;

#[derive(Clone, Copy, Debug, Default)]
pub struct IterationSums {
    pub work: Work,
    pub max_ns: i64,
}

pub struct PerIteration<'a> {
    edges_ns: &'a [i64],
    pub sums: Array<IterationSums>,
}

/// A thread's work in the iteration that it has reached.
#[derive(Default)]
pub struct Progress {
    iteration: usize,
    work: Work,
}

impl<'a> PerIteration<'a> {
    pub fn new(edges_ns: &'a [i64], budget: &MemoryBudget) -> Self {
        Self { edges_ns, sums: budget.filled(IterationSums::default(), edges_ns.len().saturating_sub(1)) }
    }

    /// Takes a thread's next useful interval.
    #[inline(always)]
    pub fn add(&mut self, progress: &mut Progress, interval: &Interval) {
        while let Some(&[start_ns, end_ns]) = self.edges_ns.get(progress.iteration..progress.iteration + 2) {
            if let Some(part) = interval.span.within(Span::new(start_ns, end_ns)) {
                progress.work += work_in(part, interval.span, interval.instructions.get(), interval.cycles.get());
            }
            if interval.span.end_ns <= end_ns {
                return;
            }
            self.leave(progress);
            progress.iteration += 1;
            let later_ends_ns = &self.edges_ns[progress.iteration + 1..];
            let is_past = |end_ns: &i64| *end_ns <= interval.span.start_ns;
            if later_ends_ns.first().is_some_and(is_past) {
                progress.iteration += later_ends_ns.partition_point(is_past);
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        for (sums, more) in self.sums.iter_mut().zip(other.sums) {
            sums.work += more.work;
            sums.max_ns = sums.max_ns.max(more.max_ns);
        }
    }

    pub fn leave(&mut self, progress: &mut Progress) {
        let work = std::mem::take(&mut progress.work);
        if let Some(sums) = self.sums.get_mut(progress.iteration) {
            sums.work += work;
            sums.max_ns = sums.max_ns.max(work.time_ns);
        }
    }
}
