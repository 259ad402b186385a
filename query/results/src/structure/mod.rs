//! How a run is built, and where it loses time: its main loop, its phases and its findings.

mod findings;
mod main_loop;
mod phases;
mod work;

use serde::{Deserialize, Serialize};

pub use findings::*;
pub use main_loop::*;
pub use phases::*;
pub use work::*;

/// All but `main_loop` and `findings` describe the main loop, or the whole run if it has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Structure {
    /// The version of the method.
    pub version: u32,
    pub main_loop: Option<MainLoop>,
    /// Why there is no main loop.
    pub no_loop: Option<NoLoop>,
    pub sums: Sums,
    /// The longest first.
    pub phases: Vec<Phase>,
    /// At most 2,000 bursts that have counters, picked at even steps of computing time.
    pub burst_sample: Vec<SampledBurst>,
    pub burst_lengths: Vec<BurstLengths>,
    /// The longest first.
    pub parallel_regions: Vec<ParallelRegion>,
    /// The longest first.
    pub device_gaps: Vec<DeviceGap>,
    /// Every cause that takes any time, however little, except those that compare runs.
    pub findings: Vec<Finding>,
}

impl Structure {
    /// The number of iterations, or 1 without a loop: what to divide by before comparing runs.
    pub fn passes(&self) -> u32 {
        self.main_loop.as_ref().map_or(1, |main_loop| main_loop.iterations)
    }
}

/// The totals behind the loop's figures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sums {
    pub length_ns: i64,
    /// The threads that ever compute.
    pub threads: u32,
    pub useful: Work,
    pub useful_max_ns: i64,
    /// The part of the useful time that `noise` and `uneven_speed` answer for.
    pub slowed_ns: i64,
}

/// The OpenMP parallel regions that run one function. Times are means over the ranks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ParallelRegion {
    pub function: String,
    /// How often a rank enters it.
    pub instances: i64,
    /// From its forks to its joins.
    pub time_ns: i64,
    /// Of the mean thread.
    pub useful_ns: i64,
    /// What the slowest thread of each instance takes beyond the mean one.
    pub imbalance_ns: i64,
    /// The rest: forks, joins, scheduling and locks.
    pub overhead_ns: i64,
    /// The serial computation that leads up to it.
    pub serial_before_ns: i64,
}

/// The time in which devices are idle while their host does one thing. It is a mean over the devices.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceGap {
    /// A call's name; `None` while the host computes.
    pub host_call: Option<String>,
    pub idle_ns: i64,
}
