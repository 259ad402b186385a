//! What a collective costs: a phase that gathers and one that spreads, each some steps of latency plus transfer.

use poplake_model::MpiOperation::{self, *};

use crate::program::Sizes;

/// Dimemas's numbering of the collectives, with the calls that each number stands for.
const NUMBERING: [&[MpiOperation]; 16] = [
    &[Barrier, Ibarrier, Init],
    &[Bcast, Ibcast],
    &[Gather, Igather],
    &[Gatherv, Igatherv],
    &[Scatter, Iscatter],
    &[Scatterv, Iscatterv],
    &[Allgather, Iallgather],
    &[Allgatherv, Iallgatherv],
    &[Alltoall, Ialltoall],
    &[Alltoallv, Ialltoallv],
    &[Reduce, Ireduce],
    &[Allreduce, Iallreduce],
    &[ReduceScatter, IreduceScatter],
    &[ReduceScatterBlock, IreduceScatterBlock],
    &[Scan, Iscan, Exscan, Iexscan],
    &[Alltoallw, Ialltoallw],
];

/// A model for each of Dimemas's numbers. The default has trees throughout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CollectiveModels([CollectiveModel; NUMBERING.len()]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CollectiveModel {
    pub fan_in: Fan,
    pub fan_out: Fan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fan {
    pub steps: Steps,
    pub size: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Steps {
    None,
    One,
    /// One for each other party.
    Linear,
    /// The levels of a binary tree, and more where a level needs more buses than there are.
    Tree,
}

/// The bytes of a step, from what one member sends and receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Sent,
    Received,
    Smaller,
    Larger,
    Mean,
    TwiceLarger,
    Sum,
}

/// One level of the machine as a collective meets it: the nodes, or the tasks inside one node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    pub parties: u32,
    pub latency_ns: i64,
    pub bytes_per_ns: f64,
    /// 0 for any number.
    pub buses: u32,
}

impl Default for CollectiveModels {
    fn default() -> Self {
        Self::uniform(Steps::Tree)
    }
}

impl CollectiveModels {
    pub fn uniform(steps: Steps) -> Self {
        let fan_in = Fan { steps, size: Size::Sent };
        let fan_out = Fan { steps, size: Size::Received };
        Self([CollectiveModel { fan_in, fan_out }; NUMBERING.len()])
    }

    pub fn numbered(&mut self, number: usize) -> Option<&mut CollectiveModel> {
        self.0.get_mut(number)
    }

    pub fn of(&self, operation: MpiOperation) -> CollectiveModel {
        self.0[NUMBERING.iter().position(|operations| operations.contains(&operation)).unwrap_or_default()]
    }
}

impl CollectiveModel {
    pub fn cost_ns(self, level: Level, sizes: Sizes) -> f64 {
        self.fan_in.cost_ns(level, sizes) + self.fan_out.cost_ns(level, sizes)
    }
}

impl Fan {
    fn cost_ns(self, level: Level, sizes: Sizes) -> f64 {
        let step_ns = level.latency_ns as f64 + self.size.bytes(sizes) as f64 / level.bytes_per_ns;
        step_ns * f64::from(self.steps.count(level))
    }
}

impl Steps {
    fn count(self, Level { parties, buses, .. }: Level) -> u32 {
        let depth = parties.next_power_of_two().ilog2();
        match self {
            Self::None => 0,
            Self::One => 1,
            Self::Linear => parties - 1,
            Self::Tree if buses == 0 => depth,
            Self::Tree => {
                let pairs_at = |height: u32| (parties - (1 << height)).div_ceil(2 << height);
                (0..depth).map(|height| pairs_at(height).div_ceil(buses)).sum()
            }
        }
    }
}

impl Size {
    fn bytes(self, sizes: Sizes) -> u64 {
        let sent = u64::from(sizes.sent);
        let received = u64::from(sizes.received);
        match self {
            Self::Sent => sent,
            Self::Received => received,
            Self::Smaller => sent.min(received),
            Self::Larger => sent.max(received),
            Self::Mean => (sent + received) / 2,
            Self::TwiceLarger => 2 * sent.max(received),
            Self::Sum => sent + received,
        }
    }
}
