//! What the tracer, files and noise cost: their own time, and the waiting that they cause.

use std::collections::{BTreeMap, BTreeSet};

use poplake_results::structure::{Cause, Evidence, Quantity};

use super::case::Case;
use super::claim::Claim;
use super::remedy::{Cut, Remedy, Removal};
use crate::statistics::largest;
use crate::survey::intrusions::{Filled, Intrusions};
use crate::trace::Doing;

/// Long bursts are not on changing threads if one thread has this fraction of their time.
const ONE_THREAD: f64 = 0.8;

pub struct Intruder {
    /// Its gain is what the mean rank spends itself.
    pub own: Claim,
    /// The most that others can have waited for it.
    pub waits: Claim,
}

pub fn intruders(case: &Case) -> Vec<Intruder> {
    let in_call = |cause, doing, intrusions: &Intrusions| {
        let slots: Vec<&Filled> = intrusions.slots().collect();
        let own_ns = case.mean_ns(doing);
        let (call, _) = case.main_call(&case.calls_ns(doing));
        let claim = Claim::new(cause, 0.0, Evidence::Spent { own_ns });
        let removal = Removal { doing, total_ns: slots.iter().map(|slot| slot.total_ns).sum() };
        let remedy = Remedy { removals: vec![removal], ..Remedy::default() };
        intruder(case, Claim { call, threads: outstanding(case, doing), ..claim }, &slots, remedy)
    };
    let tracer = in_call(Cause::Tracer, Doing::Tracer, &case.survey.tracer);
    let io = in_call(Cause::Io, Doing::Io, &case.survey.io);
    [tracer, io].into_iter().chain(noise(case)).collect()
}

pub fn noise_slots<'a>(case: &Case<'a>) -> Vec<&'a Filled> {
    let is_noise = noise_test(case);
    case.survey.noise.slots().filter(|slot| is_noise(slot)).collect()
}

/// Tells whether a slot of long bursts holds noise.
fn noise_test(case: &Case) -> impl Fn(&Filled) -> bool {
    let hosts = case.plan.subject.threads.iter().filter(|thread| thread.is_host() && thread.ever_runs).count();
    move |slot| {
        let phase = case.phases.of(slot.longest.variety).map(|phase| &case.phases.list[phase as usize]);
        // What only some threads run, such as serial code, is common among those.
        !slot.is_common(phase.map_or(hosts, |phase| (phase.threads as usize).max(hosts.min(2))))
    }
}

/// By phase, its noise summed over threads.
pub fn noise_by_phase(case: &Case, slots: &[&Filled]) -> BTreeMap<usize, i64> {
    let mut by_phase = BTreeMap::new();
    for (phase, slot) in slots.iter().filter_map(|slot| Some((case.phases.of(slot.longest.variety)?, slot))) {
        *by_phase.entry(phase as usize).or_default() += slot.total_ns;
    }
    by_phase
}

fn intruder(case: &Case, claim: Claim, slots: &[&Filled], remedy: Remedy) -> Intruder {
    let own_ns = case.per_member(slots.iter().map(|slot| slot.direct_ns).sum());
    let longest_ns = slots.iter().map(|slot| slot.longest.time_ns).sum::<i64>() as f64;
    Intruder {
        own: Claim { gain_ns: own_ns, remedy: Some(remedy), ..claim.clone() },
        waits: Claim { gain_ns: (longest_ns - own_ns).max(0.0), remedy: Some(Remedy::default()), ..claim },
    }
}

fn noise(case: &Case) -> Option<Intruder> {
    // A host's bursts hold up nothing while its device has work.
    let slots = Some(noise_slots(case)).filter(|_| !case.has_devices())?;
    let excess_ns = slots.iter().map(|slot| slot.total_ns).sum::<i64>() as f64;
    let mut by_thread: BTreeMap<u32, i64> = BTreeMap::new();
    slots.iter().for_each(|slot| *by_thread.entry(slot.longest.thread).or_default() += slot.total_ns);
    let (&worst, &worst_ns) = largest(&by_thread, |(_, time_ns)| **time_ns as f64)?;
    let is_on_one_thread = worst_ns as f64 >= ONE_THREAD * excess_ns;
    let work = case.survey.totals[worst as usize].work;
    let claim = if is_on_one_thread && work.instructions == 0 && slots.len() >= 3 {
        let fraction = worst_ns as f64 / (work.time_ns - worst_ns).max(1) as f64;
        Claim::new(Cause::UnevenWork, 0.0, Evidence::Excess { fraction, of: Quantity::Time })
    } else {
        let bursts = slots.iter().map(|slot| i64::from(slot.count)).sum();
        Claim::new(Cause::Noise, 0.0, Evidence::LongBursts { bursts, threads: by_thread.len() as u32, excess_ns })
    };
    let phase = largest(noise_by_phase(case, &slots), |(_, time_ns)| *time_ns as f64).map(|(phase, _)| phase);
    let threads = Vec::from_iter(is_on_one_thread.then_some(worst));
    let remedy = Remedy { removes_noise: true, ..Remedy::default() };
    Some(intruder(case, Claim { phase, threads, ..claim }, &slots, remedy))
}

/// A rank is held up by the longest noise in each of its parallel regions, and by all noise outside them.
pub fn noise_cuts(case: &Case) -> Vec<Cut> {
    let is_noise = noise_test(case);
    let is_noisy = |slot| case.survey.noise.get(slot).is_some_and(&is_noise);
    let mut cuts = Vec::new();
    let mut in_regions: BTreeMap<(u32, i64), Cut> = BTreeMap::new();
    for (noise, at_ns) in case.survey.long_bursts.iter().filter(|(noise, _)| is_noisy(noise.slot)) {
        let members = &case.plan.members;
        let Some(&member) = members[..members.partition_point(|own| *own <= noise.thread)].last() else { continue };
        let cut = Cut { member, at_ns: *at_ns, saved_ns: noise.time_ns };
        if noise.slot.parallel_region != 0 {
            let longest = in_regions.entry((member, noise.slot.parallel_region)).or_insert(cut);
            longest.saved_ns = longest.saved_ns.max(cut.saved_ns);
        } else if noise.thread == member {
            cuts.push(cut);
        }
    }
    cuts.extend(in_regions.into_values());
    cuts
}

/// The members with at least half as much as any, unless they are most.
fn outstanding(case: &Case, doing: Doing) -> Vec<u32> {
    let most_ns = case.members_ns(doing).fold(0.0, f64::max);
    let members = case.plan.members.iter().zip(case.members_ns(doing));
    let large: BTreeSet<u32> =
        members.filter(|(_, time_ns)| *time_ns >= most_ns / 2.0).map(|(member, _)| *member).collect();
    large.iter().copied().filter(|_| 2 * large.len() <= case.plan.members.len()).collect()
}
