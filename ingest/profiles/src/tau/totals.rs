//! A run's sums of time and counters, from its timers.

use std::path::Path;

use poplake_model::{Result, Run, Totals};

use super::file::Profile;
use super::metrics::{Id, Metric};
use super::timers;
use crate::usage::{self, Usage};

/// The first metric is the time.
pub fn totals(path: &Path, metrics: &[Metric], run: &mut Run) -> Result<Totals> {
    let openmp = run.facts.uses("OpenMP");
    let useful = |&(_, _, thread): &Id, profile: &Profile| {
        (profile.whole() - profile.sum(|timer| !timers::is_useful(timer, openmp && thread > 0))).max(0.0)
    };
    let usage = |(id, profile): (&Id, &Profile)| Usage {
        lifetime_ns: profile.whole() * 1e3,
        useful_ns: useful(id, profile) * 1e3,
        mpi_ns: profile.sum(timers::is_mpi) * 1e3,
    };
    let usages: Vec<Usage> = metrics[0].profiles.iter().map(usage).collect();
    let mut totals = usage::totals(path, &usages, run)?;

    let counts = |counter: &str| {
        let metric = metrics.iter().find(|metric| metric.name == counter);
        metric.into_iter().flat_map(|metric| &metric.profiles).map(|(id, profile)| useful(id, profile))
    };
    let positive = |sum: f64| (sum > 0.0).then_some(sum);
    totals.useful_instructions = positive(counts("PAPI_TOT_INS").sum());
    totals.instruction_threads = positive(counts("PAPI_TOT_INS").filter(|&count| count > 0.0).count() as f64);
    totals.useful_cycles = positive(counts("PAPI_TOT_CYC").sum());
    let counted = counts("PAPI_TOT_CYC").zip(&usages).filter(|(cycles, _)| *cycles > 0.0);
    totals.cycles_time_ns = positive(counted.map(|(_, usage)| usage.useful_ns).sum());

    let io_ns =
        || metrics[0].profiles.values().map(|profile| profile.sum(|timer| timer.name.starts_with("MPI_File_")) * 1e3);
    totals.mpi_io_ns = positive(io_ns().sum());
    totals.mpi_io_max_ns = positive(usage::largest(io_ns()));
    Ok(totals)
}
