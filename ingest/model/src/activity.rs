//! What a thread does.

use strum::{EnumIter, EnumMessage, EnumString, FromRepr, IntoStaticStr};

use crate::MpiOperation;

/// What a thread does. Its number is what the lake stores in `intervals.state_id`, so it never changes.
/// A trace may define further states, which are stored under their own numbers and are never useful.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumMessage, EnumString, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(u32)]
pub enum Activity {
    /// Also the time that no record covers.
    #[strum(message = "Idle")]
    Idle = 0,
    /// The only activity that counts as useful time. On a stream, a kernel.
    #[strum(message = "Running")]
    Useful = 1,
    #[strum(message = "Not created")]
    NotCreated = 2,
    #[strum(message = "Waiting a message")]
    WaitingForMessage = 3,
    #[strum(message = "Blocking Send")]
    BlockingSend = 4,
    #[strum(message = "Synchronization")]
    Synchronization = 5,
    #[strum(message = "Test/Probe")]
    Polling = 6,
    /// Scheduling, forks and joins of a threading runtime.
    #[strum(message = "Scheduling and Fork/Join")]
    ForkJoin = 7,
    #[strum(message = "Wait/WaitAll")]
    WaitingForRequests = 8,
    #[strum(message = "Blocked")]
    Blocked = 9,
    #[strum(message = "Immediate Send")]
    ImmediateSend = 10,
    #[strum(message = "Immediate Receive")]
    ImmediateReceive = 11,
    #[strum(message = "I/O")]
    Io = 12,
    #[strum(message = "Group Communication")]
    Collective = 13,
    /// Tracing is off, so the activity is unknown.
    #[strum(message = "Tracing Disabled")]
    Untraced = 14,
    #[strum(message = "Others")]
    Other = 15,
    #[strum(message = "Send Receive")]
    SendReceive = 16,
    /// A copy to, from or between devices.
    #[strum(message = "Memory transfer")]
    Transfer = 17,
    #[strum(message = "Profiling")]
    Profiling = 18,
    #[strum(message = "On-line analysis")]
    OnlineAnalysis = 19,
    #[strum(message = "Remote memory access")]
    RemoteMemoryAccess = 20,
    #[strum(message = "Atomic memory operation")]
    AtomicOperation = 21,
    #[strum(message = "Memory ordering operation")]
    MemoryOrdering = 22,
    #[strum(message = "Distributed locking")]
    DistributedLocking = 23,
    #[strum(message = "Overhead")]
    Overhead = 24,
    #[strum(message = "One-sided op")]
    OneSided = 25,
    #[strum(message = "Startup latency")]
    StartupLatency = 26,
    #[strum(message = "Waiting links")]
    WaitingForLinks = 27,
    #[strum(message = "Data copy")]
    DataCopy = 28,
    #[strum(message = "RTT")]
    RoundTrip = 29,
    #[strum(message = "Allocating memory")]
    Allocating = 30,
    #[strum(message = "Freeing memory")]
    Freeing = 31,
    #[strum(message = "Configuring accelerator")]
    ConfiguringAccelerator = 32,
    #[strum(message = "Stream Registration")]
    RegisteringStream = 33,
}

impl Activity {
    /// What a thread does inside an MPI call, for formats that record no states.
    pub fn of_mpi(operation: Option<MpiOperation>) -> Self {
        use MpiOperation::*;
        match operation {
            Some(Barrier) => Self::Synchronization,
            Some(Send | Bsend | Ssend | Rsend) => Self::BlockingSend,
            Some(Isend | Ibsend | Issend | Irsend) => Self::ImmediateSend,
            Some(Recv | Mrecv) => Self::WaitingForMessage,
            Some(Irecv | Imrecv) => Self::ImmediateReceive,
            Some(Sendrecv | SendrecvReplace) => Self::SendReceive,
            Some(Wait | Waitall | Waitany | Waitsome) => Self::WaitingForRequests,
            Some(Test | Testall | Testany | Testsome | Probe | Iprobe | Mprobe | Improbe) => Self::Polling,
            Some(operation) if operation.is_collective() => Self::Collective,
            Some(operation) if operation.is_file_io() => Self::Io,
            _ => Self::Other,
        }
    }

    /// The stored `intervals.state_id`.
    pub const fn id(self) -> u32 {
        self as u32
    }

    #[inline]
    pub const fn from_id(id: u32) -> Option<Self> {
        Self::from_repr(id)
    }

    /// The variant in snake case, such as `fork_join`, which `parse` takes back.
    pub fn key(self) -> &'static str {
        self.into()
    }

    /// The stored `intervals.state`, unless the trace has its own name for it.
    pub fn label(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }
}
