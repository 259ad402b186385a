//! A run as the records of a Paraver trace: as it was measured, or as it was replayed.

use poplake_lake::Entry;
use poplake_model::Member;
use poplake_replay::Replay;
use poplake_results::Focus;
use poplake_results::export::{Communicator, Content, Delivery, Record, TraceHead};
use serde::Deserialize;

use super::clock::Clock;
use super::source;
use crate::engine::{Engine, Session, rows};
use crate::error::{Error, Result};

/// The views of `sql/export/paraver.sql` that make up a whole trace, and a cut of one.
const WHOLE: &[&str] = &["_paraver_calls", "_paraver_events", "_paraver_readings", "_paraver_messages", "_paraver_states"];
const CUT: &[&str] = &[
    "_paraver_calls",
    "_paraver_cut_events",
    "_paraver_cut_settings",
    "_paraver_cut_counters",
    "_paraver_messages",
    "_paraver_states",
];

pub struct Records<'a> {
    session: Session,
    clock: Clock<'a>,
    views: &'static [&'static str],
}

impl<'a> Records<'a> {
    /// The part of the run that is in focus. Its times count from that part's start.
    pub async fn measured(engine: &Engine, entry: &Entry, focus: &Focus) -> Result<Self> {
        let whole = (0, entry.manifest.facts.duration_ns);
        // The metrics leave out the ends of an nsys2prv trace, but its export is to hold them unless asked otherwise.
        let focus = Focus { whole_trace: focus.whole_trace || focus.is_whole(), ..focus.clone() };
        let measurement = source::focused(engine, entry, &focus).await?;
        let (from_ns, to_ns) = measurement.window(&entry.manifest.run_id).unwrap_or(whole);
        let is_cut = focus.region.is_some() || (from_ns, to_ns) != whole;
        let views = if is_cut { CUT } else { WHOLE };
        Ok(Self { session: measurement.session, clock: Clock::Measured { from_ns, to_ns }, views })
    }

    /// The same records, at the times of a replay of the run.
    pub fn replayed(engine: &Engine, entry: &Entry, replay: &'a Replay<'a>) -> Result<Self> {
        Ok(Self { session: engine.local_session([entry.clone()])?, clock: Clock::Replayed(replay), views: WHOLE })
    }

    pub async fn head(&self) -> Result<TraceHead> {
        let session = &self.session;
        let members: Vec<Member> =
            session.rows("SELECT * FROM communicators WHERE app = 1 ORDER BY communicator, task").await?;
        Ok(TraceHead {
            duration_ns: self.clock.duration_ns(),
            threads: source::threads(session).await?,
            communicators: members.chunk_by(|one, next| one.communicator == next.communicator).map(communicator).collect(),
            states: session.rows("SELECT * FROM _paraver_state_names ORDER BY state_id").await?,
            events: session.rows("SELECT * FROM _paraver_event_names ORDER BY event_type, value NULLS FIRST").await?,
        })
    }

    /// One task after another, which Paraver accepts: it sorts each thread as it loads.
    pub async fn for_each<E: From<Error>>(&self, mut take: impl FnMut(Record) -> Result<(), E>) -> Result<(), E> {
        let parts: Vec<String> = self.views.iter().map(|view| format!("SELECT * FROM {view}")).collect();
        let united = parts.join(" UNION ALL BY NAME ");
        let sql = format!("SELECT * FROM ({united}) ORDER BY task, time_ns, thread, place, event_type, receive_ns");
        let take_batch = |batch: &_| {
            let rows = rows::decode::<Row>(std::slice::from_ref(batch))?;
            rows.iter().filter_map(|row| row.record(self.clock)).try_for_each(&mut take)
        };
        self.session.for_each_batch(&sql, take_batch).await
    }
}

fn communicator(members: &[Member]) -> Communicator {
    Communicator { id: members[0].communicator, tasks: members.iter().map(|member| member.task).collect() }
}

/// A row of the united views. Each sort of record has its own of the optional columns.
#[derive(Deserialize)]
struct Row {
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
    fn record(&self, clock: Clock) -> Option<Record> {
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
