//! Chooses the metric that tells the time, and checks it.

use poplake_model::{Anomaly, Diagnostics, Doubt};

use super::metrics::Metric;
use super::profile::Profile;
use crate::usage::largest;

const WRAP_US: f64 = 4_294_967_296.0;
const TOLERANCE: f64 = 0.01;

const WRAPPED: Anomaly =
    Anomaly::warning("tau_wrapped_time", Doubt::All, "times are 2^32 µs too large for the run, and were corrected");
const WRAPPED_ELSEWHERE: Anomaly = Anomaly::warning(
    "tau_wrapped_time_unused",
    Doubt::None,
    "times of a second clock are 2^32 µs too large for the run, and were corrected",
);
const SUSPECT: Anomaly = Anomaly::warning(
    "tau_suspect_time",
    Doubt::All,
    "times lie just above a multiple of 2^32 µs, as after a clock fault; the profile has nothing to check them by",
);
const NEGATIVE: Anomaly = Anomaly::warning("tau_negative_time", Doubt::All, "functions have a negative time");
const INCONSISTENT: Anomaly = Anomaly::warning(
    "tau_times_disagree",
    Doubt::All,
    "threads have exclusive times that do not add up to their lifetime",
);

/// The position of the best wall clock, after correcting every clock's wrapped times.
pub fn choose(metrics: &mut [Metric], diagnostics: &mut Diagnostics) -> Option<usize> {
    let mut clocks: Vec<usize> = (0..metrics.len()).filter(|&index| metrics[index].rank_as_clock().is_some()).collect();
    clocks.sort_by_key(|&index| metrics[index].rank_as_clock());
    let &best = clocks.first()?;

    let stamped_us = span_of_timestamps(metrics);
    let lengths_us = clocks.iter().map(|&clock| largest(metrics[clock].profiles.values().map(Profile::whole)));
    let is_known_short = lengths_us.chain(stamped_us).any(|us| us < WRAP_US / 2.0);
    for &clock in &clocks {
        if is_known_short {
            let count = unwrap_times(&mut metrics[clock]);
            diagnostics.add(if clock == best { &WRAPPED } else { &WRAPPED_ELSEWHERE }, count);
        } else if stamped_us.is_none() {
            diagnostics.add(&SUSPECT, count_suspect_times(&metrics[clock]));
        }
    }
    for profile in metrics[best].profiles.values().filter(|profile| !profile.cut_off) {
        let disagreement = (profile.sum(|_| true) - profile.whole()).abs();
        diagnostics.add(&INCONSISTENT, u64::from(disagreement > TOLERANCE * profile.whole()));
        diagnostics.add(&NEGATIVE, profile.timers.iter().filter(|timer| timer.exclusive < 0.0).count() as u64);
    }
    Some(best)
}

fn span_of_timestamps(metrics: &[Metric]) -> Option<f64> {
    let profiles = || metrics.iter().flat_map(|metric| metric.profiles.values());
    let start_us = profiles().filter_map(|profile| profile.start_us).min()?;
    let end_us = profiles().filter_map(|profile| profile.end_us).max()?;
    (end_us > start_us).then(|| (end_us - start_us) as f64)
}

/// Returns how many timers it corrected.
fn unwrap_times(clock: &mut Metric) -> u64 {
    let timers = clock.profiles.values_mut().flat_map(|profile| &mut profile.timers);
    let mut count = 0;
    for timer in timers.filter(|timer| timer.inclusive.max(timer.exclusive) >= WRAP_US) {
        timer.exclusive %= WRAP_US;
        timer.inclusive %= WRAP_US;
        count += 1;
    }
    count
}

fn count_suspect_times(clock: &Metric) -> u64 {
    let timers = clock.profiles.values().flat_map(|profile| &profile.timers);
    timers.filter(|timer| timer.exclusive >= WRAP_US && timer.exclusive % WRAP_US < 1e6).count() as u64
}
