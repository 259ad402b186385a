//! From a row of `sql/export/paraver.sql` to a record.

use arrow::array::RecordBatch;
use poplake_results::export::{Content, Delivery, Record};

use super::clock::Clock;
use crate::Result;
use crate::engine::rows::{all_integers, cell, unsigned};

/// A row of the united views. Each sort of record has its own of the optional columns.
pub struct Row {
    task: u32,
    thread: u32,
    time_ns: i64,
    end_ns: Option<i64>,
    state_id: Option<i64>,
    event_type: Option<i64>,
    value: Option<u64>,
    mpi_call: Option<u32>,
    is_exit: bool,
    sent_ns: Option<i64>,
    receiver_task: Option<u32>,
    receiver_thread: Option<u32>,
    post_ns: Option<i64>,
    receive_ns: Option<i64>,
    bytes: Option<i64>,
    tag: Option<i64>,
}

impl Row {
    pub fn all(batch: &RecordBatch) -> Result<impl Iterator<Item = Self>> {
        let [task, thread, time_ns] = all_integers(batch, ["task", "thread", "time_ns"])?;
        let [end_ns, state_id] = all_integers(batch, ["end_ns", "state_id"])?;
        let [event_type, mpi_call, is_exit] = all_integers(batch, ["event_type", "mpi_call", "is_exit"])?;
        let value = unsigned(batch, "value")?;
        let [receiver_task, receiver_thread] = all_integers(batch, ["receiver_task", "receiver_thread"])?;
        let [sent_ns, post_ns, receive_ns] = all_integers(batch, ["sent_ns", "post_ns", "receive_ns"])?;
        let [bytes, tag] = all_integers(batch, ["bytes", "tag"])?;
        Ok((0..batch.num_rows()).map(move |row| Self {
            task: task.value(row) as u32,
            thread: thread.value(row) as u32,
            time_ns: time_ns.value(row),
            end_ns: cell(&end_ns, row),
            state_id: cell(&state_id, row),
            event_type: cell(&event_type, row),
            value: cell(&value, row),
            mpi_call: cell(&mpi_call, row).map(|call| call as u32),
            is_exit: cell(&is_exit, row) == Some(1),
            sent_ns: cell(&sent_ns, row),
            receiver_task: cell(&receiver_task, row).map(|task| task as u32),
            receiver_thread: cell(&receiver_thread, row).map(|thread| thread as u32),
            post_ns: cell(&post_ns, row),
            receive_ns: cell(&receive_ns, row),
            bytes: cell(&bytes, row),
            tag: cell(&tag, row),
        }))
    }

    /// `None` for a state of which the clock leaves nothing, and a message that arrives after the trace's end.
    pub fn record(&self, clock: Clock) -> Option<Record> {
        let time_ns = match self.mpi_call {
            Some(call) => clock.call_time(self.task, self.time_ns, call, self.is_exit),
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
