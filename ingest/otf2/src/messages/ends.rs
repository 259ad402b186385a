//! One task's halves of its messages. These arrays are the reader's only memory that grows with the trace.

use poplake_model::{Array, Interner, MemoryBudget};

pub struct Ends {
    /// The tasks that it sends to.
    pub receivers: Interner<u32>,
    /// For each of those, in the order of sending.
    pub sends: Vec<Array<SendEnd>>,
    /// In the order of posting, which is the one that MPI matches in.
    pub receives: Array<ReceiveEnd>,
}

impl Ends {
    pub fn new(budget: &MemoryBudget) -> Self {
        Self { receivers: Interner::default(), sends: Vec::new(), receives: budget.array() }
    }
}

/// Between two tasks, the messages of one channel never overtake each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    pub communicator: u32,
    pub tag: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct SendEnd {
    pub thread: u32,
    pub channel: Channel,
    pub is_cancelled: bool,
    pub entry_ns: i64,
    pub exit_ns: i64,
    pub bytes: i64,
}

#[derive(Clone, Copy, Debug)]
pub struct ReceiveEnd {
    pub thread: u32,
    pub outcome: Outcome,
    pub post_ns: i64,
    pub receive_ns: i64,
}

#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    /// Only its completion tells where a non-blocking receive's message came from.
    Unknown,
    From {
        task: u32,
        channel: Channel,
    },
    /// It was cancelled, or names no task.
    Nothing,
}
