//! Where a run's time goes, by cause. No stretch of time is blamed on two causes.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub cause: Cause,
    /// What the run would save without the cause; for start-up and untraced time, their length.
    pub gain_ns: f64,
    /// The length of what was examined: the main loop if `in_loop`, and else the run.
    pub of_ns: f64,
    pub in_loop: bool,
    pub location: Location,
    pub evidence: Evidence,
}

impl Finding {
    pub fn gains_anything(&self) -> bool {
        self.gain_ns >= 1.0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    #[default]
    StartUp,
    Untraced,
    Tracer,
    SerialCode,
    UnevenWork,
    UnevenSpeed,
    Noise,
    Dependences,
    Network,
    Io,
    ThreadingOverhead,
    MoreInstructions,
    LowerIpc,
    LowerFrequency,
    HostBound,
    DeviceTransfers,
}

impl Cause {
    /// As in `findings.csv`.
    pub fn key(self) -> &'static str {
        match self {
            Self::StartUp => "start_up",
            Self::Untraced => "untraced",
            Self::Tracer => "tracer",
            Self::SerialCode => "serial_code",
            Self::UnevenWork => "uneven_work",
            Self::UnevenSpeed => "uneven_speed",
            Self::Noise => "noise",
            Self::Dependences => "dependences",
            Self::Network => "network",
            Self::Io => "io",
            Self::ThreadingOverhead => "threading_overhead",
            Self::MoreInstructions => "more_instructions",
            Self::LowerIpc => "lower_ipc",
            Self::LowerFrequency => "lower_frequency",
            Self::HostBound => "host_bound",
            Self::DeviceTransfers => "device_transfers",
        }
    }
}

/// Where a cause lies, as far as the trace tells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Location {
    /// The name of a [`super::Phase`].
    pub phase: Option<String>,
    /// A call, a copy, an OpenMP function or a user region.
    pub function: Option<String>,
    /// Source lines, innermost first.
    pub lines: Vec<String>,
    /// From 0, in rising order; empty if no rank stands out.
    pub ranks: Vec<u32>,
    /// Inside a rank, from 0, in rising order; empty if no thread stands out.
    pub threads: Vec<u32>,
}

/// The figures that show a cause.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// Only a metric's value is known, because the run has no timeline or only a region of it was measured.
    Metric { name: String },
    /// The time before and after the loop, and its largest parts.
    OutsideLoop { before_ns: f64, after_ns: f64, parts: Vec<Part> },
    /// The mean rank spends `own_ns` on the cause itself. The rest of the gain is the waiting that follows from it.
    Spent { own_ns: f64 },
    /// One of `threads` threads or ranks works alone for `serial_ns`.
    Serial { serial_ns: f64, threads: u32 },
    /// The located threads have this fraction more than the mean one.
    Excess { fraction: f64, of: Quantity },
    /// Which thread has most changes from step to step.
    Moving,
    /// `bursts` bursts on `threads` threads take `excess_ns` longer in all than their like.
    LongBursts { bursts: i64, threads: u32, excess_ns: f64 },
    /// The located call has `share` of such waits. Without a replay, the network's part is estimated.
    Waits { share: f64, is_replayed: bool },
    /// The located parallel region is entered `instances` times, and each costs `each_ns` beyond its work.
    Overhead { instances: i64, each_ns: f64 },
    /// The located phase's value per iteration, in the reference run and in this one.
    Growth { reference: f64, value: f64, of: Quantity },
    /// Devices are busy for `busy` of the time, with kernels and gaps of these mean lengths.
    Gaps { busy: f64, kernel_ns: f64, gap_ns: f64 },
    #[default]
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    Time,
    Instructions,
    TimePerInstruction,
    Ipc,
    Frequency,
}

/// What the mean rank does for a part of the time outside the loop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// The call; `None` at the end of the run.
    pub call: Option<String>,
    /// The time is that which leads up to the call, not that inside it.
    pub is_before: bool,
    pub time_ns: f64,
}
