//! The event types that mean something outside their reader.

use std::ops::RangeInclusive;

use strum::{EnumIter, EnumString, IntoStaticStr};

/// What the stored `event_type` of a call or event stands for. Other types mean something only to their format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    /// A call whose value is an [`crate::MpiOperation`].
    MpiCall,
    /// A call of the body of an OpenMP parallel region.
    ParallelFunction,
    /// The function that makes the MPI call entered at the same instant. The next types name its callers.
    MpiCaller,
    /// Likewise its source line.
    MpiCallerLine,
    /// The size of the GPU copy that begins at the same instant.
    CopyBytes,
    /// What a hardware counter has counted since its previous reading.
    CounterReading,
}

impl EventKind {
    /// The stored types. They are part of the lake's format, so they never change.
    pub const fn ids(self) -> &'static [RangeInclusive<u32>] {
        match self {
            Self::MpiCall => &[50_000_001..=50_000_005],
            Self::ParallelFunction => &[60_000_018..=60_000_018, 60_012..=60_012],
            Self::MpiCaller => &[70_000_001..=70_000_001],
            Self::MpiCallerLine => &[80_000_001..=80_000_001],
            Self::CopyBytes => &[63_000_004..=63_000_004, 63_000_002..=63_000_002, 63_500_004..=63_500_004],
            Self::CounterReading => &[42_000_000..=42_999_999, 44_000_000..=44_999_999, 46_000_000..=46_999_999],
        }
    }

    /// The type to store for a format that has no numbers of its own.
    pub const fn id(self) -> u32 {
        *self.ids()[0].start()
    }

    /// The variant in snake case, such as `mpi_call`, which `parse` takes back.
    pub fn key(self) -> &'static str {
        self.into()
    }
}
