//! One dependence: "this call cannot end before that one begins".

/// It holds all that the replay asks of its source, so that a task's edges are read straight through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    /// The call that waits.
    pub call: u32,
    /// From the top: two bits for the kind of source, its task, and one bit for `is_late`.
    tagged_task: u32,
    /// The source's call, or its collective instance.
    index: u32,
    post: u32,
    bytes: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// The send of a message that the call completes, and that the waiting task posted in `post`.
    Send {
        task: u32,
        call: u32,
        post: u32,
        bytes: u32,
    },
    /// The post of a large message that the call sends.
    Post {
        task: u32,
        call: u32,
    },
    Collective(u32),
}

const SEND: u32 = 0;
const POST: u32 = 1;
const COLLECTIVE: u32 = 2;
const KIND_SHIFT: u32 = 30;
const _: () = assert!(poplake_model::MAX_THREADS < 1 << (KIND_SHIFT - 1));

impl Edge {
    pub fn new(call: u32, source: Source, is_late: bool) -> Self {
        let (kind, task, index, post, bytes) = match source {
            Source::Send { task, call, post, bytes } => (SEND, task, call, post, bytes),
            Source::Post { task, call } => (POST, task, call, 0, 0),
            Source::Collective(instance) => (COLLECTIVE, 0, instance, 0, 0),
        };
        Self { call, tagged_task: kind << KIND_SHIFT | task << 1 | u32::from(is_late), index, post, bytes }
    }

    pub fn source(self) -> Source {
        let task = (self.tagged_task % (1 << KIND_SHIFT)) >> 1;
        let call = self.index;
        match self.tagged_task >> KIND_SHIFT {
            SEND => Source::Send { task, call, post: self.post, bytes: self.bytes },
            POST => Source::Post { task, call },
            _ => Source::Collective(self.index),
        }
    }

    pub fn completes_receive(self) -> bool {
        matches!(self.source(), Source::Send { .. })
    }

    /// Whether, in the real run, the source began after the call that waits for it.
    pub fn is_late(self) -> bool {
        self.tagged_task & 1 == 1
    }
}
