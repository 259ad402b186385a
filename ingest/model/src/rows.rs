//! Rows of the tables that grow with the trace. `thread` is always an index into the run's [`crate::Thread`]s.

use serde::Serialize;

/// Stored as NULL. A sentinel keeps these rows at half the size that `Option` would give them.
pub const ABSENT: i64 = i64::MIN;

/// A stretch of one thread over which nothing changes. A thread's intervals tile the run without overlap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub thread: u32,
    /// Index into [`crate::Dictionary::contexts`].
    pub context: u32,
    pub start_ns: i64,
    pub end_ns: i64,
    /// Instructions, then cycles.
    pub counters: [i64; 2],
    /// Inside an OpenMP parallel function, the number of the task's parallel region.
    pub parallel_region: i64,
    /// For a useful burst cut into several intervals: its whole length on the last, and 0 on the others.
    pub burst_ns: i64,
}

impl Interval {
    pub fn new(thread: u32, context: u32, start_ns: i64, end_ns: i64) -> Self {
        Self { thread, context, start_ns, end_ns, counters: [ABSENT; 2], parallel_region: ABSENT, burst_ns: ABSENT }
    }
}

/// An entry paired with its exit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub thread: u32,
    /// Index into [`crate::Dictionary::sites`].
    pub site: u32,
    pub start_ns: i64,
    pub end_ns: i64,
    /// Rises with each entry on the thread, which orders the calls of one instant.
    pub sequence: i64,
    /// Bytes sent in a collective, or asked for in I/O.
    pub bytes: i64,
    pub received_bytes: i64,
    pub communicator: i64,
    pub is_root: bool,
}

impl Call {
    /// The stored name of the call in which the tracer starts up.
    pub const TRACER_START: &str = "Trace initialization";

    pub fn new(thread: u32, site: u32, start_ns: i64, end_ns: i64, sequence: i64) -> Self {
        let (bytes, received_bytes, communicator) = (ABSENT, ABSENT, ABSENT);
        Self { thread, site, start_ns, end_ns, sequence, bytes, received_bytes, communicator, is_root: false }
    }
}

/// An event that neither `calls` nor `intervals` holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub thread: u32,
    pub event_type: u32,
    pub time_ns: i64,
    pub value: u64,
    /// Rises with each event on the thread.
    pub sequence: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Message {
    pub sender: u32,
    pub receiver: u32,
    /// The sender entered its call.
    pub send_ns: i64,
    pub sent_ns: i64,
    /// The receiver asked for the message.
    pub post_ns: i64,
    pub receive_ns: i64,
    pub bytes: i64,
    pub tag: i64,
}

impl Message {
    /// The stored `tag` of a link from a launch on the host to its kernel or copy, which is no MPI message.
    pub const LAUNCH_TAG: i64 = 55_001;
}

/// A POSIX or MPI file call, with the file and position that earlier calls imply.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct IoCall {
    pub app: u32,
    pub task: u32,
    /// Unlike in the other rows, the thread's number inside its task.
    pub thread: u32,
    pub start_ns: i64,
    pub end_ns: i64,
    pub api: &'static str,
    pub name: String,
    pub operation: &'static str,
    /// The second half of a split collective, which is no request of its own.
    pub continues: bool,
    /// A POSIX call that an MPI file call makes, whose time and bytes that call has already.
    pub inside_mpi_io: bool,
    pub bytes: Option<i64>,
    pub descriptor: Option<i64>,
    pub file: Option<String>,
    /// False for pipes, sockets and terminals.
    pub is_file: bool,
    /// Where a request begins, or a seek lands.
    pub position: Option<i64>,
    pub previous_position: Option<i64>,
}

/// Why a task's ideal clock runs unlike its real one, apart from MPI calls being free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    LateSender,
    LateReceiver,
    Collective,
    /// The trace begins inside a call, which is free.
    CutCall,
    /// The task has ended, and its ideal clock stands still.
    Finished,
}

impl Cause {
    pub fn label(self) -> &'static str {
        match self {
            Self::LateSender => "late sender",
            Self::LateReceiver => "late receiver",
            Self::Collective => "wait at collective",
            Self::CutCall => "cut call",
            Self::Finished => "finished",
        }
    }
}

/// Time that a call waited for one other task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wait {
    pub cause: Cause,
    pub blamed_task: u32,
    pub ns: i64,
}

/// A call that waited, in the real run or in the replay, or a stretch that the replay skips.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReplayStep {
    pub task: u32,
    /// Index into the replay's [`Place`]s.
    pub place: u32,
    pub start_ns: i64,
    pub end_ns: i64,
    pub ideal_start_ns: i64,
    /// Negative for a skipped stretch.
    pub ideal: Option<Wait>,
    pub observed: Option<Wait>,
}

/// A stretch of the critical path, which stays on one task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathPiece {
    pub task: u32,
    /// The call at whose entry the piece ends.
    pub place: u32,
    pub start_ns: i64,
    pub end_ns: i64,
    pub ideal_start_ns: i64,
    pub ideal_end_ns: i64,
}

/// An MPI call's name and the regions around it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub call: Option<String>,
    pub region_path: Option<String>,
}

impl Place {
    pub fn region(&self) -> Option<&str> {
        self.region_path.as_deref()?.rsplit('\n').next()
    }
}
