//! TAU overwrites only the files that it writes, so a folder may hold the remains of earlier runs.

use std::collections::BTreeMap;

use poplake_model::{Anomaly, Diagnostics, Doubt};

use super::metrics::Loaded;

/// How far the clocks of two nodes are trusted to agree.
const SKEW_US: i64 = 1_000_000;

const LEFT_OVER: Anomaly = Anomaly::warning(
    "tau_leftover_files",
    Doubt::None,
    "profiles are left over from an earlier run in the same folder, and were left out",
);

/// What the profiles of one node number tell of its latest process.
#[derive(Clone, Default)]
struct Process {
    start_us: Option<i64>,
    end_us: Option<i64>,
    host: Option<String>,
}

/// Of a run in metric folders and one in the folder itself, the later; without timestamps, the first.
pub fn later_run(first: Loaded, second: Loaded, diagnostics: &mut Diagnostics) -> Loaded {
    let start_us = |run: &Loaded| run.profiles().filter_map(|(_, profile)| profile.start_us).max();
    let is_second_later = start_us(&first).zip(start_us(&second)).is_some_and(|(first, second)| first < second);
    let (later, earlier) = if is_second_later || first.metrics.is_empty() { (second, first) } else { (first, second) };
    diagnostics.add(&LEFT_OVER, earlier.profiles().count() as u64);
    later
}

/// Drops the ranks, threads and metrics that had ended before the latest run began.
pub fn drop_earlier(run: &mut Loaded, diagnostics: &mut Diagnostics) {
    let processes = processes(run);
    let Some(newest) = processes.values().max_by_key(|process| process.start_us) else { return };
    let count = run.profiles().count();
    for metric in &mut run.metrics {
        metric.profiles.retain(|id, profile| {
            let own = &processes[&id.node];
            let is_of_earlier_process = profile.end_us.zip(own.start_us).is_some_and(|(end, start)| end < start);
            // The profile that tells when a process began belongs to it, whatever else it says.
            let began_process = profile.start_us.is_some() && profile.start_us == own.start_us;
            !own.ended_before(newest) && (began_process || !is_of_earlier_process)
        });
    }
    run.metrics.retain(|metric| !metric.profiles.is_empty());
    diagnostics.add(&LEFT_OVER, (count - run.profiles().count()) as u64);
}

impl Process {
    fn ended_before(&self, other: &Self) -> bool {
        let hosts_differ = self.host.as_ref().zip(other.host.as_ref()).is_some_and(|(own, other)| own != other);
        let skew_us = if hosts_differ { SKEW_US } else { 0 };
        self.end_us.zip(other.start_us).is_some_and(|(end, start)| end.saturating_add(skew_us) < start)
            && self.start_us != other.start_us
    }
}

fn processes(run: &Loaded) -> BTreeMap<i32, Process> {
    let mut processes: BTreeMap<i32, Process> = BTreeMap::new();
    for metric in &run.metrics {
        let is_clock = metric.rank_as_clock().is_some();
        for (id, profile) in &metric.profiles {
            let process = processes.entry(id.node).or_default();
            let implied_end_us =
                profile.start_us.filter(|_| is_clock).map(|us| us.saturating_add(profile.whole() as i64));
            process.start_us = process.start_us.max(profile.start_us);
            process.end_us = process.end_us.max(profile.end_us.or(implied_end_us));
            process.host = process.host.take().or_else(|| profile.hostname.clone());
        }
    }
    processes
}
