//! A run as ClockTalk sees it: ranks only. In a hybrid run, a rank's useful time is its time outside MPI.

use serde::Deserialize;

#[derive(Clone, Debug, Default)]
pub struct RankSummary {
    pub ranks: usize,
    pub runtime_ns: Option<f64>,
    /// The runtime less the time for which every rank had tracing off.
    pub traced_ns: Option<f64>,
    pub ideal_ns: Option<f64>,
    pub useful_avg_ns: Option<f64>,
    pub useful_max_ns: Option<f64>,
    pub parallel_efficiency: Option<f64>,
    pub load_balance: Option<f64>,
    pub communication_efficiency: Option<f64>,
    pub serialization_efficiency: Option<f64>,
    pub transfer_efficiency: Option<f64>,
    /// The mean and the largest useful time and the ideal runtime, in percent of the traced time.
    pub useful_avg_percent: Option<f64>,
    pub useful_max_percent: Option<f64>,
    pub ideal_percent: Option<f64>,
}

/// What each rank spent and did.
#[derive(Clone, Debug, Default)]
pub struct RankProfile {
    pub outside_mpi_us: OverRanks,
    pub mpi_us: OverRanks,
    pub useful_us: OverRanks,
    pub flush_us: OverRanks,
    pub untraced_us: OverRanks,
    pub start_us: OverRanks,
    pub end_us: OverRanks,
    pub events: OverRanks,
    pub sends: OverRanks,
    pub receives: OverRanks,
    pub collectives: OverRanks,
}

/// One figure of every rank.
#[derive(Clone, Debug, Default)]
pub struct OverRanks {
    pub values: Vec<f64>,
    pub total: f64,
    pub mean: f64,
    pub largest: f64,
    pub least: f64,
    /// The mean in percent of the largest; `None` if that is 0.
    pub balance_percent: Option<f64>,
}

/// A window of the window monitor. Means and largest values are over the ranks.
#[derive(Clone, Debug, Default)]
pub struct MonitorWindow {
    pub end_ns: i64,
    pub length_ns: i64,
    pub ideal_max_ns: f64,
    pub ideal_avg_ns: f64,
    pub useful_max_ns: f64,
    pub useful_avg_ns: f64,
    /// The window's own length on the ideal network.
    pub ideal_ns: f64,
    pub fewest_events: i64,
}

/// The run's clocks each time that one rank returns to useful work.
#[derive(Clone, Debug, Default)]
pub struct EventMonitor {
    pub rank: usize,
    pub readings: Vec<Reading>,
}

/// Times count from the start of the run. So do the factors, except the `local_` ones, which look back a given
/// number of readings.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Reading {
    pub elapsed_ns: f64,
    pub ideal_ns: f64,
    pub useful_max_ns: f64,
    pub useful_avg_ns: f64,
    pub load_balance: f64,
    pub serialization: f64,
    pub transfer: f64,
    pub local_load_balance: f64,
    pub local_serialization: f64,
    pub local_transfer: f64,
}
