//! A run's sums of time and counters.

use std::path::Path;

use poplake_model::{Anomaly, Diagnostics, Doubt, Result, Run, Totals};

use super::files::Id;
use super::losses::Evidence;
use super::meaning;
use super::metrics::Metric;
use crate::usage::{self, Usage, largest, positive};

/// A count that wrapped below zero as an unsigned number. No thread counts that far.
const IMPOSSIBLE_COUNT: f64 = (1u64 << 62) as f64;

const BAD_COUNTERS: Anomaly = Anomaly::warning(
    "tau_bad_counters",
    Doubt::Counters,
    "threads have a negative or an empty counter, as after multiplexing; the counters cover only the others",
);

/// The first metric is the time, in microseconds.
pub fn totals(path: &Path, metrics: &[Metric], evidence: &Evidence, run: &mut Run) -> Result<Totals> {
    let mut usages = Vec::new();
    for (&id, profile) in &metrics[0].profiles {
        let [instructions, cycles] = counters(metrics, id, evidence, &mut run.diagnostics);
        usages.push(Usage {
            lifetime_ns: profile.whole() * 1e3,
            useful_ns: evidence.useful(id, profile) * 1e3,
            mpi_ns: evidence.mpi(id, profile) * 1e3,
            posix_io_ns: profile.sum(meaning::is_posix_io) * 1e3,
            instructions,
            cycles,
        });
    }
    let mpi_io_ns = || metrics[0].profiles.values().map(|profile| profile.sum(meaning::is_mpi_io) * 1e3);
    Ok(Totals {
        mpi_io_ns: positive(mpi_io_ns().sum()),
        mpi_io_max_ns: positive(largest(mpi_io_ns())),
        ..usage::add_up(path, &usages, run)?
    })
}

/// A thread's useful instructions and cycles. If one is unusable both are left out, or their ratio would be false.
fn counters(metrics: &[Metric], id: Id, evidence: &Evidence, diagnostics: &mut Diagnostics) -> [Option<f64>; 2] {
    let profiles = ["PAPI_TOT_INS", "PAPI_TOT_CYC"].map(|name| {
        let metric = metrics.iter().find(|metric| metric.is_named(name));
        // A counter that is empty on every thread was not available, and spoils nothing.
        metric.filter(|metric| metric.profiles.values().any(|profile| profile.whole() != 0.0))?.profiles.get(&id)
    });
    let mut timers = profiles.iter().flatten().flat_map(|profile| &profile.timers);
    let is_impossible =
        timers.any(|timer| !(0.0..IMPOSSIBLE_COUNT).contains(&timer.exclusive) || timer.inclusive < 0.0);
    let counts = profiles.map(|profile| profile.map(|profile| evidence.useful(id, profile)));
    let is_lopsided = counts.contains(&Some(0.0)) && counts.iter().flatten().any(|count| *count > 0.0);
    if is_impossible || is_lopsided {
        diagnostics.add(&BAD_COUNTERS, 1);
        return [None; 2];
    }
    counts.map(|count| count.and_then(positive))
}
