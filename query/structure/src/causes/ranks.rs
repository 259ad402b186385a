//! Shares the time that ranks wait among its causes.
//!
//! The replay says how much would remain on the ideal network, and the rest is the network's. Causes then claim from
//! what remains: lasting imbalance and intrusions, and then imbalance that moves. What is left is dependences.

use std::collections::BTreeMap;

use poplake_results::structure::{Cause, Evidence};

use super::balance;
use super::case::Case;
use super::claim::{Claim, settle, total_ns};
use super::remedy::Remedy;
use super::solos::Solo;
use super::threads::Inner;
use crate::statistics::{largest, median};
use crate::survey::team::{Kind, Load};
use crate::trace::Doing;

/// The waiting of the mean member.
pub struct Waiting {
    /// What no cause has claimed yet.
    pub open_ns: f64,
    pub network: Claim,
}

impl Waiting {
    pub fn new(case: &Case) -> Self {
        let idle_ns = case.mean_ns(Doing::Idle);
        if !case.plan.members_lead {
            let open_ns = idle_ns + case.mean_ns(Doing::Threading) + case.mean_ns(Doing::Runtime);
            return Self { open_ns, network: Claim::default() };
        }
        // Time that is idle on every rank is not spent waiting for another.
        let uneven_idle_ns = idle_ns - case.members_ns(Doing::Idle).fold(idle_ns, f64::min);
        let mpi_ns = case.mean_ns(Doing::Mpi);
        if let Some(standstill) = &case.survey.standstill {
            let network_ns = (standstill.time_ns(case.plan.members.len()) as f64).min(mpi_ns);
            let (call, share) = case.main_call(&case.calls_ns(Doing::Mpi));
            let network = Claim::new(Cause::Network, network_ns, Evidence::Waits { share, is_replayed: false });
            return Self { open_ns: mpi_ns - network_ns + uneven_idle_ns, network: Claim { call, ..network } };
        }
        let ideal_ns = case.per_member(case.survey.ideal_waits_ns.values().sum()).min(mpi_ns);
        let mut transfers_ns = case.calls_ns(Doing::Mpi);
        for (call, time_ns) in &mut transfers_ns {
            *time_ns -= case.survey.ideal_waits_ns.get(call).unwrap_or(&0);
        }
        let (call, share) = case.main_call(&transfers_ns);
        let network = Claim::new(Cause::Network, mpi_ns - ideal_ns, Evidence::Waits { share, is_replayed: true });
        Self { open_ns: ideal_ns + uneven_idle_ns, network: Claim { call, ..network } }
    }

    /// The network, and what no cause has claimed.
    pub fn into_claims(mut self, case: &Case) -> Vec<Claim> {
        let subject = case.plan.subject;
        let mut claims = vec![self.network];
        if !case.plan.members_lead {
            let (call, _) = case.main_call(&case.calls_ns(Doing::Threading));
            let own_ns = case.mean_ns(Doing::Threading);
            let mut locks =
                [Claim { call, ..Claim::new(Cause::ThreadingOverhead, own_ns, Evidence::Spent { own_ns }) }];
            settle(&mut locks, &mut self.open_ns);
            claims.extend(locks);
        }
        let in_calls_ns = case.calls_ns(Doing::Mpi);
        let (call, share) =
            case.main_call(if subject.is_replayed { &case.survey.ideal_waits_ns } else { &in_calls_ns });
        let evidence = Evidence::Waits { share, is_replayed: subject.is_replayed || !subject.uses_mpi };
        let dependences = Claim { call, ..Claim::new(Cause::Dependences, self.open_ns, evidence) };
        claims.extend((case.plan.members.len() > 1).then_some(dependences));
        claims
    }
}

#[derive(Default)]
pub struct Imbalance {
    pub lasting: Vec<Claim>,
    pub moving: Vec<Claim>,
    /// Moving imbalance that is too small to be anyone's fault.
    pub jitter_ns: f64,
    pub slowed_ns: f64,
}

pub fn imbalance(case: &Case, solos: &[Solo], inner: &Inner) -> Imbalance {
    let members = case.plan.members.len();
    let paces = task_paces(case);
    let pace = |member: u32, load: &Load| paces.get(&member).copied().or(load.work.ns_per_instruction());
    let mut imbalance = Imbalance::default();
    for (number, kind) in case.survey.kinds.iter().filter(|_| members > 1) {
        if let Some(serial) = balance::serial(kind, members).filter(|_| is_lasting_or_in_step(case, kind)) {
            let mean_ns = balance::total_ns(kind) / members as f64;
            let excesses_ns = kind.loads.iter().map(|(_, load)| load.busy_ns as f64 - mean_ns);
            imbalance.lasting.push(Claim { remedy: Some(removing(*number, &kind.loads, excesses_ns)), ..serial });
            continue;
        }
        let mut hidden_ns = 0.0;
        if case.plan.steps.are_meetings {
            let moving = balance::moving(kind, members);
            hidden_ns = moving.hidden_ns;
            if moving.is_jitter {
                imbalance.jitter_ns += moving.claim.gain_ns;
            } else {
                // Dependences are what all remedies leave, so they have none.
                let remedy = Remedy { steadied: vec![*number], ..Remedy::default() };
                let remedy = (moving.claim.cause != Cause::Dependences).then_some(remedy);
                imbalance.moving.push(Claim { remedy, ..moving.claim });
            }
        }
        let mut loads = without_workers_noise(case, *number, kind);
        let is_here = |solo: &&Solo| case.plan.steps.kind(case.plan.steps.at(solo.sample.middle_ns())) == *number;
        let set_aside = |solo| set_aside(solo, *number, &mut loads, members);
        imbalance.lasting.extend(solos.iter().filter(is_here).filter_map(set_aside));
        let lasting = balance::lasting(&loads, members, &pace).less(hidden_ns);
        imbalance.slowed_ns += lasting.slowed_ns();
        let remedy = Some(removing(*number, &loads, lasting.delays_ns));
        imbalance.lasting.push(Claim { remedy, ..lasting.speed });

        let mut work = lasting.work;
        let whole_ns = work.gain_ns;
        imbalance.lasting.extend(explain_from_inside(&mut work, inner, members));
        let unexplained = if whole_ns > 0.0 { work.gain_ns / whole_ns } else { 0.0 };
        let excesses_ns = lasting.excesses_ns.iter().map(|excess_ns| excess_ns * unexplained);
        // Ranks that exchange between their phases wait in each, so even totals would not do.
        let remedy = Remedy { aligned: vec![*number], ..removing(*number, &loads, excesses_ns) };
        imbalance.lasting.push(Claim { remedy: Some(remedy), ..work });
    }
    imbalance
}

/// `times_ns` are in the order of the loads, which are those of one kind of step.
fn removing(kind: u32, loads: &[(u32, Load)], times_ns: impl IntoIterator<Item = f64>) -> Remedy {
    Remedy::shifting(Some(kind), loads.iter().zip(times_ns).map(|((member, _), time_ns)| (*member, -time_ns)))
}

/// A rank's first thread seems busy while it waits for another of its threads that noise holds up.
fn without_workers_noise(case: &Case, number: u32, kind: &Kind) -> Vec<(u32, Load)> {
    let mut loads = kind.loads.clone();
    for noise in case.survey.noise.slots().map(|slot| slot.longest) {
        if !case.plan.members_lead || case.plan.steps.kind(noise.slot.step) != number {
            continue;
        }
        let up_to_its_rank = loads.partition_point(|(member, _)| *member <= noise.thread);
        if let Some((_, load)) = loads[..up_to_its_rank].last_mut().filter(|(member, _)| *member != noise.thread) {
            load.busy_ns = (load.busy_ns - noise.time_ns).max(load.work.time_ns);
        }
    }
    loads
}

/// Windows of time may each hold one rank's turn, which proves nothing unless it is always the same rank.
fn is_lasting_or_in_step(case: &Case, kind: &Kind) -> bool {
    case.plan.steps.are_meetings || kind.loads.iter().any(|(_, load)| load.busy_ns > kind.busiest_ns / 10 * 9)
}

/// By first thread, the usual pace of a task with several threads. One slow thread is the task's own matter.
fn task_paces(case: &Case) -> BTreeMap<u32, f64> {
    let threads = &case.plan.subject.threads;
    let pace = |first: &u32| {
        let task = threads[*first as usize].task;
        let own = (*first as usize..threads.len()).take_while(|thread| threads[*thread].task == task);
        let paces: Vec<f64> = own.filter_map(|thread| case.survey.totals[thread].work.ns_per_instruction()).collect();
        (paces.len() > 1).then(|| (*first, median(paces)))
    };
    case.plan.members.iter().filter(|_| case.plan.members_lead).filter_map(pace).collect()
}

/// Takes a solo out of its member's load.
fn set_aside(solo: &Solo, kind: u32, loads: &mut [(u32, Load)], members: usize) -> Option<Claim> {
    let (_, load) = loads.iter_mut().find(|(member, _)| *member == solo.thread)?;
    let serial_ns = solo.time_ns.min(load.busy_ns);
    load.busy_ns -= serial_ns;
    let evidence = Evidence::Serial { serial_ns: serial_ns as f64, threads: members as u32 };
    let claim = Claim::new(Cause::SerialCode, serial_ns as f64 * (1.0 - 1.0 / members as f64), evidence);
    // The others would do their parts while they now wait.
    let remedy = Some(Remedy::shifting(Some(kind), [(solo.thread, -claim.gain_ns)]));
    Some(Claim { phase: Some(solo.phase), threads: vec![solo.thread], remedy, ..claim })
}

/// A rank may be late because of what its own threads lose. Its lateness then goes to that cause.
fn explain_from_inside(work: &mut Claim, inner: &Inner, members: usize) -> Vec<Claim> {
    let mut claims = Vec::new();
    let late = work.threads.first().and_then(|first| inner.claims.get(first));
    for cause in [Cause::UnevenSpeed, Cause::UnevenWork, Cause::ThreadingOverhead, Cause::SerialCode] {
        let own = || late.into_iter().flatten().filter(|claim| claim.cause == cause);
        let everyones_ns = total_ns(inner.claims.values().flatten().filter(|claim| claim.cause == cause));
        let gain_ns = (total_ns(own()) - everyones_ns / members as f64).clamp(0.0, work.gain_ns.max(0.0));
        work.gain_ns -= gain_ns;
        let main = largest(own(), |claim| claim.gain_ns);
        claims.extend(main.map(|main| Claim { gain_ns, remedy: Some(Remedy::default()), ..main.clone() }));
    }
    claims
}
