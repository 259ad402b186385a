//! Each thread's sampled time by category, from the profiler LProf.

use std::collections::BTreeMap;
use std::path::Path;

use poplake_model::{Error, Facts, Result};

use super::table::{Loader, Row};
use crate::usage::{Models, Usage, largest};

pub const FILE: &str = "lprof_categorization.csv";

/// A helper is sampled for less than this share of the longest thread's time.
const HELPER_SHARE: f64 = 0.05;
/// In ranks of one thread, a smaller share in OpenMP is a stray sample, or a library's.
const OPENMP_SHARE: f64 = 0.05;
/// Three shares, each rounded to two decimals.
const WHOLE_PERCENT: f64 = 100.02;

/// One thread.
pub struct Sampled {
    pub node: String,
    pub process: String,
    pub id: String,
    pub usage: Usage,
    /// A library or a launcher started it, and it is no resource of the program.
    pub is_helper: bool,
    openmp_ns: f64,
    runs_program: bool,
}

impl Sampled {
    pub fn is_of_process(&self, other: &Self) -> bool {
        self.node == other.node && self.process == other.process
    }

    /// Ordering by length first puts decimal numbers in their order.
    fn position(&self) -> (String, [(usize, String); 2]) {
        (self.node.clone(), [&self.process, &self.id].map(|number| (number.len(), number.clone())))
    }
}

/// The threads in order of node, process id and thread id. MAQAO does not record MPI ranks here.
pub fn read(path: &Path, loader: &mut Loader) -> Result<Vec<Sampled>> {
    let table = loader.load(path, &["Node", "Process", "Thread", "Time (s)", "MPI (%)", "OMP (%)"])?;
    let mut by_position = BTreeMap::new();
    for row in table.rows() {
        let Some(thread) = parse(row)? else { continue };
        if let Some(twin) = by_position.insert(thread.position(), thread) {
            return Err(row.fault(format!("thread {} of process {} is listed twice", twin.id, twin.process)));
        }
    }
    let mut threads: Vec<Sampled> = by_position.into_values().collect();
    if threads.is_empty() {
        return Err(Error::input(path, "it has no row for a single thread"));
    }
    mark_helpers(&mut threads);
    Ok(threads)
}

pub fn models(threads: &[Sampled], facts: &Facts) -> Models {
    let sampled_ns: f64 = threads.iter().map(|thread| thread.usage.lifetime_ns).sum();
    let openmp_ns: f64 = threads.iter().map(|thread| thread.openmp_ns).sum();
    let least_openmp_ns = if facts.threads > 1 { 0.0 } else { OPENMP_SHARE * sampled_ns };
    let mpi = threads.iter().any(|thread| thread.usage.mpi_ns > 0.0);
    Models { mpi, openmp: openmp_ns > least_openmp_ns, threads: false }.implied_by(facts)
}

/// `None` for a row that sums over threads.
fn parse(row: Row) -> Result<Option<Sampled>> {
    let [Some(node), Some(process), Some(id)] = ["Node", "Process", "Thread"].map(|column| row.text(column)) else {
        return Err(row.fault("the row lacks its node, process or thread".to_owned()));
    };
    if [node, process, id].iter().any(|cell| cell.eq_ignore_ascii_case("_ALL")) {
        return Ok(None);
    }
    let lifetime_ns = row.required("Time (s)")? * 1e9;
    let mpi = row.required("MPI (%)")?;
    let openmp = row.required("OMP (%)")?;
    let lost = mpi + openmp + row.number("Pthread (%)")?.unwrap_or(0.0);
    if lost > WHOLE_PERCENT {
        return Err(row.fault(format!("MPI, OpenMP and Pthreads add up to {lost} % of the thread's time")));
    }
    let ns = |percent: f64| lifetime_ns * percent / 100.0;
    let usage = Usage {
        lifetime_ns,
        useful_ns: ns((100.0 - lost).max(0.0)),
        mpi_ns: ns(mpi),
        posix_io_ns: ns(row.number("IO (%)")?.unwrap_or(0.0)),
        ..Usage::default()
    };
    Ok(Some(Sampled {
        node: node.to_owned(),
        process: process.to_owned(),
        id: id.to_owned(),
        usage,
        is_helper: false,
        openmp_ns: ns(openmp),
        runs_program: row.number("Binary (%)")?.is_some_and(|percent| percent > 0.0),
    }))
}

/// A starved worker still shows in the program or in OpenMP, and a rank's own thread in MPI.
fn mark_helpers(threads: &mut [Sampled]) {
    let longest_ns = largest(threads.iter().map(|thread| thread.usage.lifetime_ns));
    for thread in threads {
        let is_rank = thread.id == thread.process && thread.usage.mpi_ns > 0.0;
        let takes_part = thread.runs_program || thread.openmp_ns > 0.0 || is_rank;
        thread.is_helper = !takes_part && thread.usage.lifetime_ns < HELPER_SHARE * longest_ns;
    }
}
