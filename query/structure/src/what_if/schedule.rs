//! The stretches in which one rank is busy.

use rustc_hash::FxHashMap;

use crate::callers::{Callers, Lines};
use crate::names::Name;
use crate::span::Span;
use crate::survey::Plan;
use crate::trace::{Doing, Interval};

/// Further visits to one place in a step are an inner loop.
const MOST_VISITS: u8 = 8;

/// Where in the code and in its step a spell lies.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub kind: u32,
    begins_after: Name,
    ends_at: Name,
    lines: Lines,
    visit: u8,
}

/// A stretch in which a member computes, or is in its threading runtime.
pub struct Spell {
    pub span: Span,
    /// An index into its member's places.
    pub place: u32,
}

/// One member's spells.
#[derive(Default)]
pub struct Schedule {
    pub spells: Vec<Spell>,
    /// Its time in files and in the tracer.
    pub intrusions: Vec<(Doing, Span)>,
    places: poplake_model::Interner<Place>,
    /// By place.
    totals_ns: Vec<f64>,
}

impl Schedule {
    pub fn place(&self, spell: &Spell) -> &Place {
        &self.places[spell.place]
    }

    pub fn totals(&self) -> impl ExactSizeIterator<Item = (&Place, f64)> {
        self.places.values().iter().zip(self.totals_ns.iter().copied())
    }

    /// The last to begin by then.
    pub fn spell_at(&self, time_ns: i64) -> Option<usize> {
        self.spells.partition_point(|spell| spell.span.start_ns <= time_ns).checked_sub(1)
    }

    fn add(&mut self, span: Span, place: Place) {
        let place = self.places.intern(&place);
        self.totals_ns.resize(self.places.values().len(), 0.0);
        self.totals_ns[place as usize] += span.length_ns() as f64;
        self.spells.push(Spell { span, place });
    }
}

/// Follows one member through the scan.
pub struct Follower<'a> {
    plan: &'a Plan<'a>,
    schedule: Schedule,
    step: usize,
    /// How often each place has come in this step.
    visits: FxHashMap<Place, u8>,
    last_call: Name,
    open: Option<Span>,
}

impl<'a> Follower<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        let (schedule, visits) = Default::default();
        Self { plan, schedule, step: plan.first_step(), visits, last_call: Name::NONE, open: None }
    }

    pub fn push(&mut self, interval: &Interval, callers: &mut Callers) {
        if matches!(interval.doing, Doing::Useful | Doing::Threading | Doing::Runtime) {
            self.open.get_or_insert(interval.span).end_ns = interval.span.end_ns;
        } else {
            self.close(interval.call.name, callers.take(interval.thread, interval.span.start_ns));
        }
        if matches!(interval.doing, Doing::Io | Doing::Tracer) {
            self.schedule.intrusions.extend(interval.span.within(self.plan.window).map(|part| (interval.doing, part)));
        }
        let step = self.plan.steps.after(self.step, interval);
        if std::mem::replace(&mut self.step, step) != step {
            self.visits.clear();
        }
    }

    fn close(&mut self, ends_at: Name, lines: Lines) {
        let begins_after = std::mem::replace(&mut self.last_call, ends_at);
        let Some(span) = self.open.take().and_then(|span| span.within(self.plan.window)) else { return };
        let place = Place { kind: self.plan.steps.kind(self.step), begins_after, ends_at, lines, visit: 0 };
        let visits = self.visits.entry(place).or_default();
        *visits = MOST_VISITS.min(*visits + 1);
        self.schedule.add(span, Place { visit: *visits, ..place });
    }

    pub fn finish(mut self) -> Schedule {
        self.close(Name::NONE, Lines::default());
        self.schedule.spells.shrink_to_fit();
        self.schedule
    }
}
