//! What formats without a timeline provide.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The sums that the formulas start from, as another tool measured them. `sql/` derives the same from intervals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// `None` for the whole run.
    pub region: Option<String>,
    pub runtime_ns: Option<f64>,
    pub ideal_runtime_ns: Option<f64>,
    pub useful_total_ns: Option<f64>,
    pub useful_avg_ns: Option<f64>,
    pub useful_max_ns: Option<f64>,
    pub useful_instructions: Option<f64>,
    pub useful_cycles: Option<f64>,
    /// The useful time in which cycles were counted.
    pub cycles_time_ns: Option<f64>,
    /// Threads that counted instructions.
    pub instruction_threads: Option<f64>,
    /// Time outside MPI: summed over ranks; averaged with their thread counts as weights; of the largest rank.
    pub outside_mpi_total_ns: Option<f64>,
    pub outside_mpi_avg_ns: Option<f64>,
    pub outside_mpi_max_ns: Option<f64>,
    /// The largest mean over one node of time outside MPI.
    pub outside_mpi_node_max_ns: Option<f64>,
    /// The largest time outside MPI in the replay.
    pub ideal_outside_mpi_ns: Option<f64>,
    /// Summed over threads: all but OpenMP's losses, then the three losses.
    pub omp_work_ns: Option<f64>,
    pub omp_serial_ns: Option<f64>,
    pub omp_imbalance_ns: Option<f64>,
    pub omp_scheduling_ns: Option<f64>,
    /// Useful time of host threads.
    pub host_useful_ns: Option<f64>,
    pub host_useful_max_ns: Option<f64>,
    /// Time that devices spend in kernels, and in kernels or transfers.
    pub device_kernel_ns: Option<f64>,
    pub device_kernel_max_ns: Option<f64>,
    pub device_active_ns: Option<f64>,
    pub device_active_max_ns: Option<f64>,
    pub flush_ns: Option<f64>,
    pub posix_io_ns: Option<f64>,
    pub posix_io_max_ns: Option<f64>,
    pub mpi_io_ns: Option<f64>,
    pub mpi_io_max_ns: Option<f64>,
    /// Time that host threads spend in GPU calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host_gpu_call_ns: Option<f64>,
}

impl Totals {
    /// Fills in the sum, the means and the largest of the ranks' times outside MPI. There must be a rank.
    pub fn set_outside_mpi(&mut self, ranks: &[OutsideMpi]) {
        let mut nodes: BTreeMap<Option<&str>, Vec<&OutsideMpi>> = BTreeMap::new();
        for rank in ranks {
            nodes.entry(rank.node).or_default().push(rank);
        }
        self.outside_mpi_total_ns = Some(ranks.iter().map(|rank| rank.ns).sum());
        self.outside_mpi_avg_ns = Some(mean_by_threads(&Vec::from_iter(ranks)));
        self.outside_mpi_max_ns = ranks.iter().map(|rank| rank.ns).reduce(f64::max);
        let node_means = nodes.values().map(|ranks| mean_by_threads(ranks));
        self.outside_mpi_node_max_ns = node_means.reduce(f64::max).filter(|_| !nodes.contains_key(&None));
    }
}

/// One rank's time outside MPI.
pub struct OutsideMpi<'a> {
    pub node: Option<&'a str>,
    pub threads: usize,
    pub ns: f64,
}

fn mean_by_threads(ranks: &[&OutsideMpi]) -> f64 {
    let threads: usize = ranks.iter().map(|rank| rank.threads).sum();
    ranks.iter().map(|rank| rank.threads as f64 * rank.ns).sum::<f64>() / threads as f64
}

/// One thread's sums in a profile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThreadTotals {
    pub task: u32,
    pub thread: u32,
    pub useful_ns: i64,
    pub mpi_ns: i64,
    pub instructions: Option<i64>,
    pub cycles: Option<i64>,
}

/// Time in one function or loop on one thread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProfileRow {
    pub task: u32,
    pub thread: u32,
    /// `function` or `loop`. Loop time is also inside its function's.
    pub kind: String,
    pub name: String,
    /// The library or group that it belongs to.
    pub module: Option<String>,
    pub source: Option<String>,
    pub calls: Option<f64>,
    /// `time`, in ns, or the name of a counter.
    pub measure: String,
    pub exclusive: f64,
    pub inclusive: Option<f64>,
}

/// An optimisation that a static analyser predicts would pay.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hint {
    /// The loop's name in the profile, or `whole run`.
    pub target: String,
    pub source: Option<String>,
    /// What would have to change, as in `fully vectorised`.
    pub change: String,
    /// The factor by which the target would get faster.
    pub speedup: f64,
    /// The target's share of the runtime, as a fraction.
    pub coverage: Option<f64>,
    pub vectorisation_ratio: Option<f64>,
    pub vectorisation_efficiency: Option<f64>,
}
