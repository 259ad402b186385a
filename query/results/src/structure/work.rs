//! Amounts of computation.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// Useful time and its counters. The counters cover the bursts in which both were read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub time_ns: i64,
    /// The part of the time that the counters cover.
    pub counted_ns: i64,
    pub instructions: i64,
    pub cycles: i64,
}

impl Work {
    pub fn ipc(&self) -> Option<f64> {
        (self.cycles > 0).then(|| self.instructions as f64 / self.cycles as f64)
    }

    pub fn frequency_ghz(&self) -> Option<f64> {
        (self.cycles > 0).then(|| self.cycles as f64 / self.counted_ns as f64)
    }

    pub fn ns_per_instruction(&self) -> Option<f64> {
        (self.instructions > 0).then(|| self.counted_ns as f64 / self.instructions as f64)
    }

    /// The instructions of the whole time, supposing that its uncounted part is like the rest.
    pub fn all_instructions(&self) -> Option<f64> {
        self.ns_per_instruction().map(|pace| self.time_ns as f64 / pace)
    }
}

impl AddAssign for Work {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        // Readers limit a run's time so that its sums fit. Counters have no limit, but are never negative,
        // so this is `saturating_add` in fewer instructions.
        self.time_ns += other.time_ns;
        self.counted_ns += other.counted_ns;
        self.instructions = self.instructions.checked_add(other.instructions).unwrap_or(i64::MAX);
        self.cycles = self.cycles.checked_add(other.cycles).unwrap_or(i64::MAX);
    }
}

impl std::iter::Sum for Work {
    fn sum<I: Iterator<Item = Self>>(works: I) -> Self {
        let mut total = Self::default();
        works.for_each(|work| total += work);
        total
    }
}

/// How computation compares with that of the reference run. 1 is the ideal, and less is worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scalability {
    pub computation: f64,
    pub instructions: Option<f64>,
    pub ipc: Option<f64>,
    pub frequency: Option<f64>,
}
