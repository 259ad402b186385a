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

    /// The stretch of time in which a finding is best seen; `None` for the whole run.
    pub fn where_to_look(&self, finding: &Finding) -> Option<[i64; 2]> {
        let main_loop = self.main_loop.as_ref()?;
        if let Evidence::OutsideLoop { before_ns, after_ns, .. } = finding.evidence {
            let MainLoop { start_ns, end_ns, typical_ns, .. } = *main_loop;
            let shut_down = [end_ns - typical_ns, end_ns + after_ns as i64];
            return Some(if before_ns >= after_ns { [0, start_ns + typical_ns] } else { shut_down });
        }
        let oddness = |iteration: &&Iteration| match finding.cause {
            // These come now and then, and make their iteration long.
            Cause::Noise | Cause::Io | Cause::Tracer => -iteration.length_ns(),
            _ => (iteration.length_ns() - main_loop.typical_ns).abs(),
        };
        let telling = main_loop.shown.iter().min_by_key(oddness).filter(|_| finding.in_loop)?;
        Some([telling.start_ns - main_loop.typical_ns, telling.end_ns + main_loop.typical_ns].map(|ns| ns.max(0)))
    }
}

/// The totals behind the loop's figures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sums {
    /// Of the time that was examined.
    pub start_ns: i64,
    pub length_ns: i64,
    /// The threads that ever compute.
    pub threads: u32,
    pub bursts: i64,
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
