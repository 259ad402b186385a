//! A run as the records of a Paraver trace: as it was measured, or as it was replayed.

use arrow::array::RecordBatch;
use poplake_lake::Entry;
use poplake_model::Member;
use poplake_replay::Timeline;
use poplake_results::Focus;
use poplake_results::export::{Communicator, Record, TraceHead};

use super::clock::Clock;
use super::row::Row;
use super::{sorted, source};
use crate::engine::{Engine, Session};
use crate::{Error, Result};

/// The views of `sql/export/paraver.sql` that make up a whole trace, and a cut of one.
const WHOLE: &[&str] =
    &["_paraver_calls", "_paraver_events", "_paraver_readings", "_paraver_messages", "_paraver_states"];
const CUT: &[&str] = &[
    "_paraver_calls",
    "_paraver_cut_events",
    "_paraver_cut_settings",
    "_paraver_cut_counters",
    "_paraver_messages",
    "_paraver_states",
];
/// Other formats need not keep the readings that their intervals' counters are shares of.
const WHOLE_TRANSLATED: &[&str] =
    &["_paraver_calls", "_paraver_cut_events", "_paraver_cut_counters", "_paraver_messages", "_paraver_states"];

/// For a run of another format, the views of `sql/export/translation.sql` take the place of these.
const TRANSLATIONS: [(&str, &str); 4] = [
    ("_counter_types", "_translated_counter_types"),
    ("_source_calls", "_translated_calls"),
    ("_paraver_event_names", "_translated_event_names"),
    ("_paraver_threads", "_translated_threads"),
];

/// Whether the run's tables hold Paraver's own records.
pub fn is_from_paraver(entry: &Entry) -> bool {
    matches!(entry.manifest.facts.format.as_str(), "paraver" | "nsys2prv" | "dimemas")
}

fn whole_views(entry: &Entry) -> &'static [&'static str] {
    if is_from_paraver(entry) { WHOLE } else { WHOLE_TRANSLATED }
}

pub struct Records<'a> {
    session: Session,
    clock: Clock<'a>,
    views: Vec<&'static str>,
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
        let views = if is_cut { CUT } else { whole_views(entry) };
        Self::new(measurement.session, entry, Clock::Measured { from_ns, to_ns }, views).await
    }

    /// The same records, at the times of a replay of the run.
    pub async fn replayed(engine: &Engine, entry: &Entry, timeline: &'a Timeline<'a>) -> Result<Self> {
        Self::new(engine.local_session([entry.clone()])?, entry, Clock::Replayed(timeline), whole_views(entry)).await
    }

    async fn new(session: Session, entry: &Entry, clock: Clock<'a>, views: &[&'static str]) -> Result<Self> {
        let mut views = views.to_vec();
        if !is_from_paraver(entry) {
            for (stored, translated) in TRANSLATIONS {
                session.substitute(stored, translated).await?;
            }
            views.push("_paraver_attributes");
        }
        if matches!(clock, Clock::Replayed(_)) {
            session.substitute("_exported_calls", "_replayed_calls").await?;
        }
        Ok(Self { session, clock, views })
    }

    pub async fn head(&self) -> Result<TraceHead> {
        let session = &self.session;
        let members: Vec<Member> =
            session.rows("SELECT * FROM communicators WHERE app = 1 ORDER BY communicator, task").await?;
        Ok(TraceHead {
            duration_ns: self.clock.duration_ns(),
            threads: session.rows("SELECT * FROM _paraver_threads ORDER BY task, thread").await?,
            communicators: members
                .chunk_by(|one, next| one.communicator == next.communicator)
                .map(communicator)
                .collect(),
            states: session.rows("SELECT * FROM _paraver_state_names ORDER BY state_id").await?,
            events: session.rows("SELECT * FROM _paraver_event_names ORDER BY event_type, value NULLS FIRST").await?,
        })
    }

    /// One task after another, which Paraver accepts: it sorts each thread as it loads.
    pub async fn for_each<E: From<Error>>(&self, mut take: impl FnMut(Record) -> Result<(), E>) -> Result<(), E> {
        let parts: Vec<String> = self.views.iter().map(|view| format!("SELECT * FROM {view}")).collect();
        let united = parts.join(" UNION ALL BY NAME ");
        let take_batch =
            |batch: &RecordBatch| Row::all(batch)?.filter_map(|row| row.record(self.clock)).try_for_each(&mut take);
        sorted::for_each_batch(&self.session, &united, "time_ns, thread, place, event_type, receive_ns", take_batch)
            .await
    }
}

fn communicator(members: &[Member]) -> Communicator {
    Communicator { id: members[0].communicator, tasks: members.iter().map(|member| member.task).collect() }
}
