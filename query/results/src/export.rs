//! A run on its way into a viewer's format. Tasks and threads count from 1.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct NamedThread {
    pub task: u32,
    pub thread: u32,
    pub name: String,
    pub node: Option<String>,
}

/// A region, a call or a stretch of useful time on one thread.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a> {
    pub task: u32,
    pub thread: u32,
    pub start_ns: i64,
    pub end_ns: i64,
    pub name: &'a str,
    /// As `calls.kind`, or `useful`.
    pub kind: &'a str,
}

/// All that a Paraver trace holds beside its records.
#[derive(Clone, Debug, Default)]
pub struct TraceHead {
    pub duration_ns: i64,
    /// By task and thread.
    pub threads: Vec<NamedThread>,
    pub communicators: Vec<Communicator>,
    pub states: Vec<StateName>,
    /// By type, each type's own name first.
    pub events: Vec<EventName>,
}

#[derive(Clone, Debug, Default)]
pub struct Communicator {
    pub id: i64,
    pub tasks: Vec<u32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct StateName {
    pub state_id: i64,
    pub state: String,
}

/// The name of an event type (without `value`) or of one of its values.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct EventName {
    pub event_type: i64,
    pub value: Option<u64>,
    pub label: String,
    pub precision: Option<i32>,
}

/// A record of a Paraver trace. A message is its sender's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record {
    pub task: u32,
    pub thread: u32,
    pub time_ns: i64,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    State { end_ns: i64, state_id: i64 },
    Event { event_type: i64, value: u64 },
    Message(Delivery),
}

/// What becomes of a message once its send is called.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Delivery {
    pub sent_ns: i64,
    pub receiver_task: u32,
    pub receiver_thread: u32,
    pub post_ns: i64,
    pub receive_ns: i64,
    pub bytes: i64,
    pub tag: i64,
}
