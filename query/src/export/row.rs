//! From a row of `sql/export/paraver.sql` to a record.

use poplake_results::export::{Content, Delivery, Record};
use serde::Deserialize;

use super::clock::Clock;

/// A row of the united views. Each sort of record has its own of the optional columns.
#[derive(Deserialize)]
pub struct Row {
    task: u32,
    thread: u32,
    time_ns: i64,
    end_ns: Option<i64>,
    state_id: Option<i64>,
    event_type: Option<i64>,
    value: Option<u64>,
    mpi_call: Option<u32>,
    is_exit: Option<bool>,
    sent_ns: Option<i64>,
    receiver_task: Option<u32>,
    receiver_thread: Option<u32>,
    post_ns: Option<i64>,
    receive_ns: Option<i64>,
    bytes: Option<i64>,
    tag: Option<i64>,
}

impl Row {
    /// `None` for a state of which the clock leaves nothing, and a message that arrives after the trace's end.
    pub fn record(&self, clock: Clock) -> Option<Record> {
        let time_ns = match self.mpi_call {
            Some(call) => clock.call_time(self.task, self.time_ns, call, self.is_exit == Some(true)),
            None => clock.time(self.task, self.time_ns),
        };
        let content = self.event().or_else(|| self.state(clock, time_ns)).or_else(|| self.message(clock))?;
        Some(Record { task: self.task, thread: self.thread, time_ns, content })
    }

    fn event(&self) -> Option<Content> {
        Some(Content::Event { event_type: self.event_type?, value: self.value? })
    }

    fn state(&self, clock: Clock, start_ns: i64) -> Option<Content> {
        let end_ns = clock.time(self.task, self.end_ns?);
        (end_ns > start_ns).then_some(Content::State { end_ns, state_id: self.state_id? })
    }

    fn message(&self, clock: Clock) -> Option<Content> {
        let receive_ns = self.receive_ns.filter(|ns| !clock.has_ended_before(*ns))?;
        let receiver_task = self.receiver_task?;
        Some(Content::Message(Delivery {
            sent_ns: clock.time(self.task, self.sent_ns?),
            receiver_task,
            receiver_thread: self.receiver_thread?,
            post_ns: clock.time(receiver_task, self.post_ns?),
            receive_ns: clock.time(receiver_task, receive_ns),
            bytes: self.bytes?,
            tag: self.tag?,
        }))
    }
}
