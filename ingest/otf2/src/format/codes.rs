//! The enumerations that records use, as far as poplake tells their values apart.

/// The programming model that a region or group belongs to.
pub mod paradigm {
    pub const UNKNOWN: u8 = 0;
    pub const USER: u8 = 1;
    pub const COMPILER: u8 = 2;
    pub const OPENMP: u8 = 3;
    pub const MPI: u8 = 4;
    pub const CUDA: u8 = 5;
    pub const PTHREAD: u8 = 7;
    pub const SHMEM: u8 = 13;
    pub const OPENACC: u8 = 18;
    pub const OPENCL: u8 = 19;
    /// Functions of a wrapped library.
    pub const NONE: u8 = 22;
    pub const HIP: u8 = 23;
    pub const KOKKOS: u8 = 24;
    pub const OPENMP_TARGET: u8 = 25;
}

/// What a region does.
pub mod role {
    pub const FUNCTION: u8 = 1;
    /// In OpenMP, a call of the lock API.
    pub const WRAPPER: u8 = 2;
    pub const PARALLEL: u8 = 5;
    pub const CRITICAL: u8 = 12;
    pub const ATOMIC: u8 = 14;
    pub const BARRIER: u8 = 15;
    pub const IMPLICIT_BARRIER: u8 = 16;
    pub const FLUSH: u8 = 17;
    pub const ORDERED: u8 = 18;
    pub const TASK_CREATE: u8 = 21;
    pub const TASK_WAIT: u8 = 22;
    pub const FILE_IO: u8 = 27;
    pub const ARTIFICIAL: u8 = 31;
    pub const FILE_METADATA: u8 = 38;
    pub const KERNEL: u8 = 40;
}

pub mod location_kind {
    pub const STREAM: u8 = 2;
    pub const METRICS: u8 = 3;
}

pub mod location_group_kind {
    pub const ACCELERATOR: u8 = 2;
}

pub mod group_kind {
    /// One location for each rank of a paradigm.
    pub const WORLD: u8 = 4;
    /// Indices into the world.
    pub const RANKS: u8 = 5;
    /// Whoever calls, alone.
    pub const SELF: u8 = 6;
}

pub mod value_type {
    pub const F64: u8 = 10;
}
