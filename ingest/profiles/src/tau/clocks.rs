//! Chooses the metric that tells the time, and checks it.

use poplake_model::{Anomaly, Diagnostics, Doubt};

use super::metrics::Metric;

/// Wall clocks, all in microseconds, the most trusted first.
const WALL_CLOCKS: [&str; 7] =
    ["TIME", "GET_TIME_OF_DAY", "CLOCK_GET_TIME", "LINUX_TIMERS", "TAU_MPI_WTIME", "BGQ_TIMERS", "P_WALL_CLOCK_TIME"];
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
    let position = |clock: &&str| metrics.iter().position(|metric| metric.name.eq_ignore_ascii_case(clock));
    let clocks: Vec<usize> = WALL_CLOCKS.iter().filter_map(position).collect();
    let &best = clocks.first()?;

    let profiles = || metrics.iter().flat_map(|metric| metric.profiles.values());
    let start_us = profiles().filter_map(|profile| profile.start_us).min();
    let end_us = profiles().filter_map(|profile| profile.end_us).max();
    let stamped_us = start_us.zip(end_us).map(|(start, end)| end as f64 - start as f64).filter(|&span| span > 0.0);
    let longest = |clock: usize| metrics[clock].profiles.values().map(|profile| profile.whole()).fold(0.0, f64::max);
    let witnessed_us = clocks.iter().map(|&clock| longest(clock)).chain(stamped_us).fold(f64::INFINITY, f64::min);

    for &clock in &clocks {
        let timers = metrics[clock].profiles.values_mut().flat_map(|profile| &mut profile.timers);
        for timer in timers.filter(|timer| timer.inclusive.max(timer.exclusive) >= WRAP_US) {
            if witnessed_us < WRAP_US / 2.0 {
                timer.exclusive %= WRAP_US;
                timer.inclusive %= WRAP_US;
                diagnostics.add(if clock == best { &WRAPPED } else { &WRAPPED_ELSEWHERE }, 1);
            } else if stamped_us.is_none() && timer.exclusive >= WRAP_US && timer.exclusive % WRAP_US < 1e6 {
                diagnostics.add(&SUSPECT, 1);
            }
        }
    }
    for profile in metrics[best].profiles.values().filter(|profile| !profile.cut_off) {
        let (sum, whole) = (profile.sum(|_| true), profile.whole());
        diagnostics.add(&INCONSISTENT, u64::from((sum - whole).abs() > TOLERANCE * whole));
        diagnostics.add(&NEGATIVE, profile.timers.iter().filter(|timer| timer.exclusive < 0.0).count() as u64);
    }
    Some(best)
}
