//! How a remedy is shared among the stretches in which the ranks are busy.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::schedule::{Follower, Place, Schedule};
use crate::callers::Callers;
use crate::causes::{Cut, Remedy};
use crate::span::Span;
use crate::statistics::mean;
use crate::survey::Plan;
use crate::trace::{Doing, Rows, Trace};

/// A member, a stretch of its time, and that stretch's new length.
pub type Mended = (u32, Span, i64);

/// By member and kind of step, the time that is added.
type Shifts = BTreeMap<(u32, Option<u32>), f64>;

/// By member and index of its spell.
type TimesBySpell = FxHashMap<(u32, usize), i64>;

pub struct Spells {
    by_member: BTreeMap<u32, Schedule>,
    /// By place, the time of the mean member.
    means_ns: FxHashMap<Place, f64>,
    /// By place, how many members have it.
    visitors: FxHashMap<Place, u32>,
    noise_ns: TimesBySpell,
}

impl Spells {
    /// `noise` is all that is known, whether or not it will be mended.
    pub fn read<T: Trace>(trace: &mut T, plan: &Plan, noise: &[Cut]) -> Result<Self, T::Error> {
        let mut followers: BTreeMap<u32, Follower> =
            plan.members.iter().map(|member| (*member, Follower::new(plan))).collect();
        let mut callers = Callers::default();
        trace.scan_intervals(plan.scanned(), &mut |rows| match rows {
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
        let mut visitors = FxHashMap::default();
        for (place, total_ns) in by_member.values().flat_map(Schedule::totals) {
            *means_ns.entry(*place).or_default() += total_ns / by_member.len() as f64;
            *visitors.entry(*place).or_default() += 1;
        }
        Ok(Self { noise_ns: by_spell(&by_member, noise), by_member, means_ns, visitors })
    }

    /// All that the remedy changes.
    pub fn mended(&self, remedy: &Remedy) -> impl Iterator<Item = Mended> {
        let mut shifts_ns = Shifts::new();
        for shift in &remedy.shifts {
            *shifts_ns.entry((shift.member, shift.kind)).or_default() += shift.added_ns;
        }
        let spells = self.by_member.keys().flat_map(move |member| self.mend(*member, remedy, &shifts_ns));
        remedy.removals.iter().flat_map(|removal| self.removed(removal.doing)).chain(spells)
    }

    /// The spells of one member that change. The shifts are the remedy's, summed.
    fn mend(&self, member: u32, remedy: &Remedy, shifts_ns: &Shifts) -> Vec<Mended> {
        let schedule = &self.by_member[&member];
        let mut factors = vec![1.0; schedule.totals().len()];
        for (&(_, kind), &added_ns) in shifts_ns.range((member, None)..=(member, Some(u32::MAX))) {
            self.share_out(schedule, kind, added_ns, &mut factors);
        }
        remedy.aligned.iter().for_each(|kind| self.align(schedule, *kind, &mut factors));
        let lengths_ns = self.steadied_ns(member, schedule, &remedy.steadied);
        let mut mended = Vec::new();
        for (index, (spell, length_ns)) in schedule.spells.iter().zip(lengths_ns).enumerate() {
            let shifted_ns = (length_ns * factors[spell.place as usize]).round() as i64;
            let cut_ns = if remedy.removes_noise { self.noise_in(member, index) } else { 0 };
            let new_ns = (shifted_ns - cut_ns).max(0);
            mended.extend((new_ns != spell.span.length_ns()).then_some((member, spell.span, new_ns)));
        }
        mended
    }

    /// The members' time in files or in the tracer, cut down to nothing.
    pub fn removed(&self, doing: Doing) -> impl Iterator<Item = Mended> {
        self.by_member.iter().flat_map(move |(member, schedule)| {
            schedule.intrusions.iter().filter(move |(own, _)| *own == doing).map(|(_, span)| (*member, *span, 0))
        })
    }

    fn noise_in(&self, member: u32, spell: usize) -> i64 {
        self.noise_ns.get(&(member, spell)).copied().unwrap_or(0)
    }

    /// The lengths of a member's spells. In these kinds of step, each has the mean of its place, and its own noise.
    fn steadied_ns(&self, member: u32, schedule: &Schedule, kinds: &[u32]) -> Vec<f64> {
        let mut lengths_ns = Vec::from_iter(schedule.spells.iter().map(|spell| spell.span.length_ns() as f64));
        let noise_ns = |index: usize| self.noise_in(member, index) as f64;
        let mut by_place: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
        for (index, spell) in schedule.spells.iter().enumerate() {
            if kinds.contains(&schedule.place(spell).kind) {
                by_place.entry(spell.place).or_default().push(index);
            }
        }
        for alike in by_place.values() {
            let mean_ns = mean(alike.iter().map(|index| lengths_ns[*index] - noise_ns(*index)));
            alike.iter().for_each(|index| lengths_ns[*index] = mean_ns + noise_ns(*index));
        }
        lengths_ns
    }

    /// Divides a member's time in one kind of step among its places, as it is divided for their mean visitor.
    fn align(&self, schedule: &Schedule, kind: u32, factors: &mut [f64]) {
        let totals = || schedule.totals().enumerate().filter(|(_, (place, _))| place.kind == kind);
        let weight = |place: &Place| self.means_ns[place] / f64::from(self.visitors[place]);
        let all_ns: f64 = totals().map(|(index, (_, own_ns))| own_ns * factors[index]).sum();
        let all_weight: f64 = totals().map(|(_, (place, _))| weight(place)).sum();
        for (index, (place, own_ns)) in totals() {
            factors[index] = all_ns * weight(place) / all_weight / own_ns;
        }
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

fn by_spell(by_member: &BTreeMap<u32, Schedule>, cuts: &[Cut]) -> TimesBySpell {
    let mut times_ns = TimesBySpell::default();
    for cut in cuts {
        if let Some(spell) = by_member.get(&cut.member).and_then(|schedule| schedule.spell_at(cut.at_ns)) {
            *times_ns.entry((cut.member, spell)).or_default() += cut.saved_ns;
        }
    }
    times_ns
}
