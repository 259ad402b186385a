//! Groups of computation bursts that lie at one place in the code and behave alike.

use serde::{Deserialize, Serialize};

use super::work::{Scalability, Work};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Phase {
    /// Unique in its run, and made from its place in the code. `--region` takes it.
    pub name: String,
    /// The name of the same phase in the first run of the series that has it.
    pub track: String,
    /// Where most of its time lies.
    pub site: Site,
    pub bursts: i64,
    /// The threads that run it.
    pub threads: u32,
    /// Summed over threads.
    pub work: Work,
    /// Of the thread that has most.
    pub max_ns: i64,
    /// Its fraction of the useful time: of the devices for a kernel, and else of the hosts.
    pub share: f64,
    pub balance: Balance,
    /// What rare long bursts add to its time, summed over threads.
    pub noise_ns: i64,
    /// Per iteration, against the reference run.
    pub scalability: Option<Scalability>,
    /// Which bursts are its own.
    pub members: Vec<Member>,
}

/// The mean thread over the thread that takes longest. The three factors multiply to `load`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    pub load: f64,
    pub instructions: Option<f64>,
    pub ipc: Option<f64>,
    pub frequency: Option<f64>,
}

/// Where a burst lies in the code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Site {
    /// The call from which it returns.
    pub begins_after: Option<String>,
    /// The call at whose entry it ends.
    pub ends_at: Option<String>,
    /// The source lines that lead to that call, or that of the function, innermost first, such as `halo.c:12`.
    pub lines: Vec<String>,
    /// The OpenMP function or the kernel in which it spends most.
    pub function: Option<String>,
    /// The user region in which it spends most.
    pub region: Option<String>,
    pub on_device: bool,
}

/// Such as `solve: MPI_Waitall..MPI_Allreduce at dot.c:9 < cg.c:40`.
impl std::fmt::Display for Site {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(region) = &self.region {
            write!(out, "{region}: ")?;
        }
        match (&self.function, &self.begins_after, &self.ends_at) {
            (Some(function), ..) => write!(out, "{function}")?,
            (None, None, None) => write!(out, "computation")?,
            (None, Some(first), None) => write!(out, "after {first}")?,
            (None, None, Some(last)) => write!(out, "before {last}")?,
            (None, Some(first), Some(last)) => write!(out, "{first}..{last}")?,
        }
        if self.lines.is_empty() { Ok(()) } else { write!(out, " at {}", self.lines.join(" < ")) }
    }
}

/// The bursts of one site whose size and IPC lie in given classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub site: Site,
    pub classes: Vec<Class>,
}

/// How a burst behaves, in steps of half a doubling. The default is that of bursts too short to tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "(u8, u8)", into = "(u8, u8)")]
pub struct Class {
    /// Of its instructions or, without counters, of its length.
    pub size: u8,
    /// Of its IPC; 0 without counters.
    pub speed: u8,
}

impl From<(u8, u8)> for Class {
    fn from((size, speed): (u8, u8)) -> Self {
        Self { size, speed }
    }
}

impl From<Class> for (u8, u8) {
    fn from(class: Class) -> Self {
        (class.size, class.speed)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SampledBurst {
    /// An index into the run's phases.
    pub phase: Option<u32>,
    pub length_ns: i64,
    pub instructions: i64,
    pub ipc: f32,
}

/// The useful time of one of at most 64 groups of neighbouring threads, by the length of its bursts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BurstLengths {
    /// The task and thread, from 1, with which the group begins.
    pub first: (u32, u32),
    pub threads: u32,
    /// In rising order; empty bins are left out.
    pub bins: Vec<LengthBin>,
}

/// Bursts of at least `min_ns` and under `max_ns`. There are four bins to a doubling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LengthBin {
    pub min_ns: i64,
    pub max_ns: i64,
    pub total_ns: i64,
}
