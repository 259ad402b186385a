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
    /// Two of the counters.
    Instructions,
    Cycles,
    /// A call of a user's function or region.
    UserRegion,
    /// Its source line.
    UserRegionLine,
    /// The source line of a parallel function.
    ParallelFunctionLine,
    /// From an OpenMP fork to its join.
    Fork,
    OpenmpConstruct,
    /// The execution of an OpenMP task.
    TaskFunction,
    PthreadCall,
    /// A call into any other runtime.
    RuntimeCall,
    /// The tracer writes its buffer.
    Flush,
    PosixIoCall,
    /// Those of `MpiCall` that work on files.
    MpiIoCall,
    CudaCall,
    CudaKernel,
    CudaCopy,
    HipCall,
    HipKernel,
    HipCopy,
    OpenclCall,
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
            Self::Instructions => &[42_000_050..=42_000_050],
            Self::Cycles => &[42_000_059..=42_000_059],
            Self::UserRegion => &[60_000_019..=60_000_019],
            Self::UserRegionLine => &[60_000_119..=60_000_119],
            Self::ParallelFunctionLine => &[60_000_118..=60_000_118],
            Self::Fork => &[60_000_001..=60_000_001, 60_002..=60_002],
            Self::OpenmpConstruct => &[60_000_002..=60_000_002],
            Self::TaskFunction => &[60_000_023..=60_000_023],
            Self::PthreadCall => &[61_000_000..=61_000_000],
            Self::RuntimeCall => &[66_000_000..=66_000_000],
            Self::Flush => &[40_000_003..=40_000_003],
            Self::PosixIoCall => &[40_000_004..=40_000_004],
            Self::MpiIoCall => &[50_000_005..=50_000_005],
            Self::CudaCall => &[63_000_000..=63_000_000],
            Self::CudaKernel => &[63_000_006..=63_000_006],
            Self::CudaCopy => &[63_000_001..=63_000_001],
            Self::HipCall => &[63_500_000..=63_500_000],
            Self::HipKernel => &[63_500_006..=63_500_006],
            Self::HipCopy => &[63_500_001..=63_500_001],
            Self::OpenclCall => &[64_000_000..=64_000_000],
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
