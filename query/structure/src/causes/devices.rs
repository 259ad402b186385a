//! Why devices run no kernels.

use poplake_results::structure::{Cause, DeviceGap, Evidence, Quantity};
use rustc_hash::FxHashMap;

use super::case::Case;
use super::claim::{Claim, settle};
use crate::names::Name;
use crate::statistics::mean;
use crate::survey::devices::Device;
use crate::trace::Doing;

/// The mean device's idle time while its host does one of these things.
pub fn idle_ns(case: &Case, during: &[Doing]) -> f64 {
    by_call(case, during).values().sum::<i64>() as f64 / case.survey.devices.each.len().max(1) as f64
}

pub fn claims(case: &Case) -> Vec<Claim> {
    let hosts_own = [Doing::Useful, Doing::Threading, Doing::Runtime, Doing::Idle];
    let mut waiting_ns = idle_ns(case, &hosts_own);
    let mut claims = Vec::from_iter(uneven_devices(case));
    settle(&mut claims, &mut waiting_ns);
    let (call, _) = case.main_call(&by_call(case, &hosts_own));
    claims.push(Claim { call, ..Claim::new(Cause::HostBound, waiting_ns, gaps_evidence(case)) });

    let own_ns = mean(case.survey.devices.each.iter().map(|device| device.copy_ns as f64));
    let (call, _) = case.main_call(&case.survey.devices.copies_ns);
    claims.push(Claim { call, ..Claim::new(Cause::DeviceTransfers, own_ns, Evidence::Spent { own_ns }) });
    claims
}

/// The table of idle gaps.
pub fn gaps(case: &Case) -> Vec<DeviceGap> {
    let mut by_name: FxHashMap<Name, i64> = FxHashMap::default();
    case.survey.devices.idle_ns.iter().for_each(|((_, call), idle_ns)| *by_name.entry(*call).or_default() += idle_ns);
    let devices = case.survey.devices.each.len() as i64;
    let gap =
        |(call, idle_ns): (Name, i64)| DeviceGap { host_call: case.names.owned(call), idle_ns: idle_ns / devices };
    let mut gaps: Vec<DeviceGap> = by_name.into_iter().map(gap).collect();
    gaps.sort_by(|a, b| (b.idle_ns, &a.host_call).cmp(&(a.idle_ns, &b.host_call)));
    gaps
}

fn by_call(case: &Case, during: &[Doing]) -> FxHashMap<Name, i64> {
    let mut by_call = FxHashMap::default();
    for ((_, call), idle_ns) in case.survey.devices.idle_ns.iter().filter(|((doing, _), _)| during.contains(doing)) {
        *by_call.entry(*call).or_default() += idle_ns;
    }
    by_call
}

/// The devices of one host wait for the busiest of them.
fn uneven_devices(case: &Case) -> Option<Claim> {
    let devices = &case.survey.devices.each;
    let busy_ns = |device: &Device| (device.kernel_ns + device.copy_ns) as f64;
    let behind_ns = |own: &[Device]| {
        own.len() as f64 * own.iter().map(busy_ns).fold(0.0, f64::max) - own.iter().map(busy_ns).sum::<f64>()
    };
    let gain_ns = devices.chunk_by(|a, b| a.host == b.host).map(behind_ns).sum::<f64>() / devices.len() as f64;
    let evidence = Evidence::Excess { fraction: gain_ns / mean(devices.iter().map(busy_ns)), of: Quantity::Time };
    (gain_ns > 0.0).then(|| Claim::new(Cause::UnevenWork, gain_ns, evidence))
}

fn gaps_evidence(case: &Case) -> Evidence {
    let sum = |of: fn(&Device) -> i64| case.survey.devices.each.iter().map(of).sum::<i64>() as f64;
    let all_ns = case.survey.devices.each.len() as f64 * case.plan.window.length_ns() as f64;
    let (kernel_ns, kernels) = (sum(|device| device.kernel_ns), sum(|device| device.kernels as i64).max(1.0));
    let gap_ns = sum(|device| device.pause_ns) / sum(|device| device.pauses as i64).max(1.0);
    Evidence::Gaps { busy: kernel_ns / all_ns, kernel_ns: kernel_ns / kernels, gap_ns }
}
