//! Warns of the waiting that a profile cannot see, and of the time that it only assumes.

use std::collections::BTreeSet;

use poplake_model::{Anomaly, Diagnostics, Doubt, Run};

use super::losses::Evidence;
use super::meaning::{self, Runtime};
use super::metrics::Metric;
use super::profile::Profile;
use super::timer::Timer;
use crate::usage::report_time;

const THROTTLED_LOSSES: Anomaly = Anomaly::warning("tau_throttled", Doubt::All, "");
const THROTTLED_CONSTRUCTS: Anomaly = Anomaly::warning("tau_throttled_openmp", Doubt::All, "");
const NO_MPI: Anomaly = Anomaly::warning(
    "tau_mpi_not_measured",
    Doubt::All,
    "ranks have no MPI timer: MPI was not measured (TAU misses the calls of mpi_f08), so its time looks useful",
);
const NO_THREAD_WAITS: Anomaly = Anomaly::warning("tau_waits_not_measured", Doubt::All, "");
const STREAMS: Anomaly = Anomaly::warning(
    "tau_gpu_threads",
    Doubt::All,
    "threads stand for GPU streams, and count as host threads that are useful while a kernel or a copy runs",
);
const ESTIMATED: Anomaly = Anomaly::note(
    "tau_waits_from_samples",
    Doubt::None,
    "is waiting that no timer sees, and was taken from the samples",
);
const UNSAMPLED: Anomaly = Anomaly::warning(
    "tau_unsampled_time",
    Doubt::All,
    "has neither a timer of waiting nor a sample, and counts as useful",
);
const OUTSIDE_TIMERS: Anomaly =
    Anomaly::note("tau_untimed_workers", Doubt::None, "is outside every timer on a worker, and counts as idle");

/// `clock` is the metric that tells the time, in microseconds.
pub fn report(clock: &Metric, evidence: &Evidence, run: &mut Run) {
    report_throttling(clock, &mut run.diagnostics);
    if run.facts.ranks > 1 && !evidence.sampled.contains(&Runtime::Mpi) {
        run.diagnostics.add(&NO_MPI, ranks_without_communication(clock));
    }
    let has_further_threads = run.facts.host_threads as usize > run.facts.ranks as usize + evidence.streams.len();
    if has_further_threads && !evidence.shows(Runtime::OpenMp) && !evidence.shows(Runtime::Pthreads) {
        let message = "no timer or sample sees the threads wait for each other, so all their waiting looks useful";
        run.diagnostics.describe(&NO_THREAD_WAITS, 1, message.to_owned());
    }
    run.diagnostics.add(&STREAMS, evidence.streams.len() as u64);

    let mut assumed_idle_us = 0.0;
    let mut estimated_us = 0.0;
    let mut unsampled_us = 0.0;
    for (&id, profile) in &clock.profiles {
        let idle_us = evidence.idle_outside_timers(id, profile);
        assumed_idle_us += idle_us;
        if !evidence.sampled.is_empty() {
            let useful_us = evidence.useful(id, profile);
            estimated_us += profile.whole() - profile.sum(meaning::is_loss) - idle_us - useful_us;
            unsampled_us += unsampled(profile).min(useful_us);
        }
    }
    for (anomaly, us) in [(OUTSIDE_TIMERS, assumed_idle_us), (ESTIMATED, estimated_us), (UNSAMPLED, unsampled_us)] {
        report_time(run, &anomaly, us * 1e3);
    }
}

fn report_throttling(clock: &Metric, diagnostics: &mut Diagnostics) {
    let throttled = clock.profiles.values().flat_map(|profile| &profile.timers).filter(|timer| timer.is_throttled());
    let (losses, others): (Vec<&Timer>, Vec<&Timer>) = throttled.partition(|timer| meaning::is_loss(timer));
    let constructs = others.into_iter().filter(|timer| meaning::is_openmp(timer)).collect();
    let kinds = [
        (THROTTLED_LOSSES, losses, "looks useful, and the efficiencies are upper bounds"),
        (THROTTLED_CONSTRUCTS, constructs, "may look idle on workers"),
    ];
    for (anomaly, timers, consequence) in kinds {
        let names: BTreeSet<&str> = timers.iter().map(|timer| short_name(timer)).collect();
        let count = names.len() as u64;
        let names = Vec::from_iter(names).join(", ");
        let message =
            format!("TAU stopped timing {names}, so the later time there {consequence}; run with TAU_THROTTLE=0");
        diagnostics.describe(&anomaly, count, message);
    }
}

fn short_name(timer: &Timer) -> &str {
    timer.name.split('[').next().unwrap_or_default().trim().trim_end_matches("()")
}

fn ranks_without_communication(clock: &Metric) -> u64 {
    let communicates = |profile: &Profile| {
        profile.timers.iter().any(|timer| meaning::is_mpi(timer) || meaning::is_other_communication(timer))
    };
    let all: BTreeSet<i32> = clock.profiles.keys().map(|id| id.node).collect();
    let measured: BTreeSet<i32> =
        clock.profiles.iter().filter(|(_, profile)| communicates(profile)).map(|(id, _)| id.node).collect();
    (all.len() - measured.len()) as u64
}

fn unsampled(profile: &Profile) -> f64 {
    (profile.whole() - profile.samples.iter().map(|sample| sample.amount).sum::<f64>()).max(0.0)
}
