//! What the team does before and after the main loop.

use rustc_hash::FxHashMap;

use crate::names::{Name, Renaming};
use crate::span::Span;
use crate::trace::{Doing, Interval};

/// Sums over the members of the run's team.
#[derive(Default)]
pub struct Outside {
    /// The stretches before and after the loop.
    spans: [Span; 2],
    pub untraced_ns: i64,
    pub tracer_ns: i64,
    /// The rest, before and after the loop.
    pub own_ns: [i64; 2],
    /// The same by call, and whether the time leads up to the call or lies in it.
    pub parts_ns: FxHashMap<(Name, bool), i64>,
}

impl Outside {
    pub fn new(before: Span, after: Span) -> Self {
        Self { spans: [before, after], ..Self::default() }
    }

    /// Takes a member's next interval. `leading_ns` is its time since its last call.
    pub fn add(&mut self, interval: &Interval, call: Name, leading_ns: &mut i64) {
        let sides_ns = self.spans.map(|span| interval.span.overlap_ns(span));
        let time_ns = sides_ns[0] + sides_ns[1];
        match interval.doing {
            Doing::Untraced => return self.untraced_ns += time_ns,
            Doing::Tracer => return self.tracer_ns += time_ns,
            _ => self.own_ns = [0, 1].map(|side| self.own_ns[side] + sides_ns[side]),
        }
        if call == Name::NONE {
            *leading_ns += time_ns;
        } else {
            self.reach(call, leading_ns);
            *self.parts_ns.entry((call, false)).or_default() += time_ns;
        }
    }

    pub fn absorb(&mut self, other: Self, renaming: &Renaming) {
        self.untraced_ns += other.untraced_ns;
        self.tracer_ns += other.tracer_ns;
        self.own_ns = [0, 1].map(|side| self.own_ns[side] + other.own_ns[side]);
        for ((call, leads_up), time_ns) in other.parts_ns {
            *self.parts_ns.entry((renaming.of(call), leads_up)).or_default() += time_ns;
        }
    }

    pub fn reach(&mut self, call: Name, leading_ns: &mut i64) {
        *self.parts_ns.entry((call, true)).or_default() += std::mem::take(leading_ns);
    }
}
