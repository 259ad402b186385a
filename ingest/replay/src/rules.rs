//! What each MPI call does in the replay.

use poplake_model::MpiOperation::{self, *};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// Waits for the post if the message is large.
    Send,
    /// Never waits: buffered and non-blocking sends.
    FreeSend,
    SendReceive,
    Receive,
    Post,
    /// Starts persistent sends and receives.
    Start,
    /// Plain `MPI_Wait`, which also completes non-blocking collectives.
    Wait,
    Complete,
    /// Every member waits for the last, roots included.
    Collective,
    /// Only the root waits.
    Reduce,
    NonBlockingCollective,
    Init,
    /// Keeps its length.
    FileIo,
    /// Free, although it may synchronise in reality.
    Unmodelled,
    Free,
}

impl Rule {
    pub fn of(operation: MpiOperation) -> Self {
        match operation {
            Send | Ssend | Rsend => Self::Send,
            Bsend | Isend | Ibsend | Issend | Irsend => Self::FreeSend,
            Sendrecv | SendrecvReplace => Self::SendReceive,
            Recv | Mrecv => Self::Receive,
            Irecv | Imrecv => Self::Post,
            Start | Startall => Self::Start,
            Wait => Self::Wait,
            Waitall | Waitany | Waitsome | Test | Testall | Testany | Testsome | RequestGetStatus => Self::Complete,
            Reduce => Self::Reduce,
            Init => Self::Init,
            _ if operation.is_non_blocking_collective() => Self::NonBlockingCollective,
            _ if operation.is_collective() => Self::Collective,
            _ if operation.is_file_io() => Self::FileIo,
            _ if is_one_sided(operation) || is_among_neighbours(operation) => Self::Unmodelled,
            _ => Self::Free,
        }
    }

    pub fn is_collective(self) -> bool {
        matches!(self, Self::Collective | Self::Reduce | Self::NonBlockingCollective)
    }

    pub fn sends(self) -> bool {
        matches!(self, Self::Send | Self::FreeSend | Self::SendReceive | Self::Start)
    }

    pub fn blocks_on_large_sends(self) -> bool {
        matches!(self, Self::Send | Self::SendReceive)
    }

    pub fn receives(self) -> bool {
        matches!(self, Self::Receive | Self::SendReceive)
    }

    pub fn posts(self) -> bool {
        matches!(self, Self::Post | Self::Start)
    }

    pub fn completes(self) -> bool {
        self.receives() || matches!(self, Self::Wait | Self::Complete)
    }

    pub fn expects_message(self) -> bool {
        matches!(self, Self::Send | Self::FreeSend | Self::SendReceive | Self::Receive | Self::Post)
    }
}

/// Which members of a blocking collective need which others to have entered, on any network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    AllToAll,
    FromRoot,
    ToRoot,
    /// It depends on counts or on an order that traces do not hold.
    Unknown,
}

impl Flow {
    pub fn of(operation: MpiOperation) -> Self {
        match operation {
            Barrier | Allreduce | Alltoall | Allgather => Self::AllToAll,
            Bcast | Scatter => Self::FromRoot,
            Reduce | Gather => Self::ToRoot,
            _ => Self::Unknown,
        }
    }
}

fn is_one_sided(operation: MpiOperation) -> bool {
    let moves_data = matches!(operation, Put | Get | Accumulate | GetAccumulate | FetchAndOp | CompareAndSwap);
    let marks_epoch = matches!(operation, WinFence | WinStart | WinComplete | WinPost | WinWait | WinLock | WinUnlock);
    let flushes = matches!(operation, WinFlush | WinFlushAll | WinFlushLocal | WinFlushLocalAll);
    moves_data || marks_epoch || flushes || matches!(operation, WinCreate | WinFree)
}

fn is_among_neighbours(operation: MpiOperation) -> bool {
    let gathers =
        matches!(operation, NeighborAllgather | NeighborAllgatherv | IneighborAllgather | IneighborAllgatherv);
    let exchanges = matches!(operation, NeighborAlltoall | NeighborAlltoallv | NeighborAlltoallw);
    let starts_exchange = matches!(operation, IneighborAlltoall | IneighborAlltoallv | IneighborAlltoallw);
    gathers || exchanges || starts_exchange
}
