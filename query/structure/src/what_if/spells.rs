//! The stretches in which each rank is busy, and how a remedy is shared among them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::callers::{Callers, Lines};
use crate::causes::Remedy;
use crate::names::Name;
use crate::span::Span;
use crate::survey::Plan;
use crate::trace::{Doing, Interval, Rows, Trace};

/// Further visits to one place in a step are an inner loop.
const MOST_VISITS: u8 = 8;

/// Where in the code and in its step a spell lies.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Place {
    kind: u32,
    begins_after: Name,
    ends_at: Name,
    lines: Lines,
    visit: u8,
}

/// A stretch in which a member computes, or is in its threading runtime.
struct Spell {
    span: Span,
    /// An index into its member's places.
    place: u32,
}

/// One member's spells.
#[derive(Default)]
pub struct Schedule {
    spells: Vec<Spell>,
    places: poplake_model::Interner<Place>,
    /// By place.
    totals_ns: Vec<f64>,
}

pub struct Spells {
    by_member: BTreeMap<u32, Schedule>,
    /// By place, the time of the mean member.
    means_ns: FxHashMap<Place, f64>,
}

impl Spells {
    pub fn read<T: Trace>(trace: &mut T, plan: &Plan) -> Result<Self, T::Error> {
        let mut followers: BTreeMap<u32, Follower> =
            plan.members.iter().map(|member| (*member, Follower::new(plan))).collect();
        let mut callers = Callers::default();
        trace.scan_intervals(plan.subject.window.unwrap_or(Span::ALL), &mut |rows| match rows {
            Rows::Callers(rows) => callers.add(rows.iter().filter(|row| followers.contains_key(&row.thread))),
            Rows::Main(intervals) => {
                for own in intervals.chunk_by(|a, b| a.thread == b.thread) {
                    let Some(follower) = followers.get_mut(&own[0].thread) else { continue };
                    own.iter().for_each(|interval| follower.push(interval, &mut callers));
                }
            }
        })?;
        let by_member: BTreeMap<u32, Schedule> =
            followers.into_iter().map(|(member, follower)| (member, follower.finish())).collect();
        let mut means_ns = FxHashMap::default();
        for (place, total_ns) in by_member.values().flat_map(Schedule::totals) {
            *means_ns.entry(*place).or_default() += total_ns / by_member.len() as f64;
        }
        Ok(Self { by_member, means_ns })
    }

    /// Each spell that the remedy changes, with its member and its new length.
    pub fn mended(&self, remedy: &Remedy) -> Vec<(u32, Span, i64)> {
        let mut shifts_ns: BTreeMap<(u32, Option<u32>), f64> = BTreeMap::new();
        for shift in &remedy.shifts {
            *shifts_ns.entry((shift.member, shift.kind)).or_default() += shift.added_ns;
        }
        let mut cuts_ns: FxHashMap<(u32, usize), i64> = FxHashMap::default();
        for cut in &remedy.cuts {
            let spell = self.by_member.get(&cut.member).and_then(|schedule| schedule.spell_at(cut.at_ns));
            spell.into_iter().for_each(|spell| *cuts_ns.entry((cut.member, spell)).or_default() += cut.saved_ns);
        }
        let mut mended = Vec::new();
        for (&member, schedule) in &self.by_member {
            let mut factors = vec![1.0; schedule.totals_ns.len()];
            for (&(_, kind), &added_ns) in shifts_ns.range((member, None)..=(member, Some(u32::MAX))) {
                self.share_out(schedule, kind, added_ns, &mut factors);
            }
            for (index, Spell { span, place }) in schedule.spells.iter().enumerate() {
                let shifted_ns = (span.length_ns() as f64 * factors[*place as usize]).round() as i64;
                let new_ns = (shifted_ns - cuts_ns.get(&(member, index)).unwrap_or(&0)).max(0);
                mended.extend((new_ns != span.length_ns()).then_some((member, *span, new_ns)));
            }
        }
        mended
    }

    /// A shift first brings the member's places towards the mean, as balancing their phases would. What is left of it
    /// goes to all places alike.
    fn share_out(&self, schedule: &Schedule, kind: Option<u32>, added_ns: f64, factors: &mut [f64]) {
        let is_of_kind = |place: &Place| kind.is_none_or(|kind| place.kind == kind);
        let totals = || schedule.totals().enumerate().filter(|(_, (place, _))| is_of_kind(place));
        let room_ns = |place: &Place, own_ns: f64| ((self.means_ns[place] - own_ns) * added_ns.signum()).max(0.0);
        let all_room_ns: f64 = totals().map(|(_, (place, own_ns))| room_ns(place, own_ns)).sum();
        let all_ns: f64 = totals().map(|(_, (_, own_ns))| own_ns).sum();
        let evening_ns = added_ns.abs().min(all_room_ns).copysign(added_ns);
        for (index, (place, own_ns)) in totals() {
            let part_of_room = room_ns(place, own_ns) / all_room_ns.max(f64::MIN_POSITIVE);
            factors[index] += evening_ns * part_of_room / own_ns + (added_ns - evening_ns) / all_ns;
        }
    }
}

impl Schedule {
    fn totals(&self) -> impl Iterator<Item = (&Place, f64)> {
        self.places.values().iter().zip(self.totals_ns.iter().copied())
    }

    /// The last to begin by then.
    fn spell_at(&self, time_ns: i64) -> Option<usize> {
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
struct Follower<'a> {
    plan: &'a Plan<'a>,
    schedule: Schedule,
    step: usize,
    /// How often each place has come in this step.
    visits: FxHashMap<Place, u8>,
    last_call: Name,
    open: Option<Span>,
}

impl<'a> Follower<'a> {
    fn new(plan: &'a Plan<'a>) -> Self {
        let (schedule, visits) = Default::default();
        Self { plan, schedule, step: plan.first_step(), visits, last_call: Name::NONE, open: None }
    }

    fn push(&mut self, interval: &Interval, callers: &mut Callers) {
        if matches!(interval.doing, Doing::Useful | Doing::Threading | Doing::Runtime) {
            self.open.get_or_insert(interval.span).end_ns = interval.span.end_ns;
        } else {
            self.close(interval.call.name, callers.take(interval.thread, interval.span.start_ns));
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

    fn finish(mut self) -> Schedule {
        self.close(Name::NONE, Lines::default());
        self.schedule
    }
}
