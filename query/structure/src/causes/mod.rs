//! Blames lost time on causes. Each rule makes claims, and claims on the same waiting are cut down to fit into it.

mod balance;
mod case;
mod claim;
mod devices;
mod intrusions;
mod outside;
mod ranks;
mod remedy;
mod solos;
mod threads;

use std::collections::BTreeMap;

use poplake_results::structure::{DeviceGap, Finding, ParallelRegion};

use crate::phases::Phases;
use crate::survey::devices::Devices;
use crate::survey::{Plan, Survey, survey};
use crate::trace::{Doing, Trace};
pub use case::Case;
pub use claim::Remedied;
use claim::{Claim, settle, total_ns};
use intrusions::Intruder;
pub use intrusions::noise_cuts;
use ranks::Waiting;
pub use remedy::{Cut, Remedy, Removal};
use solos::Solo;

pub struct Verdict {
    pub findings: Vec<Finding>,
    pub remedies: Vec<Remedied>,
    pub parallel_regions: Vec<ParallelRegion>,
    pub device_gaps: Vec<DeviceGap>,
    /// By phase.
    pub noise_ns: BTreeMap<usize, i64>,
    /// The useful time that noise and slow threads add, summed over threads.
    pub slowed_ns: i64,
}

/// Surveys the plan's window, finds its phases, and blames what it loses.
pub fn examine<'a, T: Trace>(
    trace: &mut T,
    plan: &Plan<'a>,
    devices: Devices,
) -> Result<(Survey<'a>, Phases, Verdict), T::Error> {
    let survey = survey(trace, plan, devices)?;
    let phases = Phases::new(plan, &survey, trace.names());
    let solos = solos::find(trace, plan, &survey, &phases)?;
    let verdict = judge(&Case { plan, survey: &survey, phases: &phases, names: trace.names() }, &solos);
    Ok((survey, phases, verdict))
}

fn judge(case: &Case, solos: &[Solo]) -> Verdict {
    let inner = threads::inner(case);
    let mut imbalance = ranks::imbalance(case, solos, &inner);
    let mut waiting = Waiting::new(case);
    let split = |intruder: Intruder| (intruder.own, intruder.waits);
    let (mut claims, mut caused): (Vec<Claim>, Vec<Claim>) = intrusions::intruders(case).into_iter().map(split).unzip();

    // Besides making other ranks wait, a slow member loses time itself, and an intrusion holds up its rank's threads.
    let mut rivals =
        [(&mut imbalance.lasting, imbalance.slowed_ns * case.per_member(1)), (&mut caused, inner.intruded_ns)];
    // Where two causes hide each other, the smaller would remain in full once the larger was gone.
    rivals.sort_by(|a, b| total_ns(&*a.0).total_cmp(&total_ns(&*b.0)));
    for (claims, besides_ns) in rivals {
        let mut available_ns = waiting.open_ns + besides_ns;
        settle(claims, &mut available_ns);
        waiting.open_ns = waiting.open_ns.min(available_ns);
    }
    settle(&mut imbalance.moving, &mut waiting.open_ns);
    waiting.open_ns = (waiting.open_ns - imbalance.jitter_ns).max(0.0);

    let mut between_ranks = [imbalance.lasting, caused, imbalance.moving, waiting.into_claims(case)].concat();
    if case.has_devices() {
        // What hosts wait for costs nothing while their devices have work.
        settle(&mut between_ranks, &mut devices::idle_ns(case, &[Doing::Mpi]));
        settle(&mut claims, &mut devices::idle_ns(case, &[Doing::Io, Doing::Tracer]));
        claims.extend(devices::claims(case));
    }
    claims.extend(between_ranks);
    for (first, own) in &inner.claims {
        claims.extend(own.iter().map(|claim| Claim {
            gain_ns: claim.gain_ns * case.per_member(1),
            remedy: Some(Remedy::shifting(None, [(*first, -claim.gain_ns)])),
            ..claim.clone()
        }));
    }
    claims.extend(outside::claims(case));

    let noise = intrusions::noise_slots(case);
    Verdict {
        remedies: claim::remedies(&claims),
        findings: claim::findings(case, claims),
        parallel_regions: threads::parallel_regions(case),
        device_gaps: devices::gaps(case),
        noise_ns: intrusions::noise_by_phase(case, &noise),
        slowed_ns: noise.iter().map(|slot| slot.total_ns).sum::<i64>() + (inner.slowed_ns + imbalance.slowed_ns) as i64,
    }
}
