//! Reads a run's calls and messages back, as the rows that its reader wrote.

use std::ops::Range;

use arrow::array::RecordBatch;
use poplake_lake::Entry;
use poplake_model::{
    ABSENT, Array, Call, CallKind, CutCall, Dictionary, Ending, Facts, MemoryBudget, Message, Region, Run, Site, Thread,
};
use poplake_replay::{DEFAULT_EAGER_LIMIT, Graph, ProgramBuilder};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::engine::rows::{self, cell};
use crate::engine::{Engine, Session};
use crate::error::{Error, Result};
use crate::select::has_table;

const THREADS: &str =
    "SELECT task, first_record_ns, last_record_ns FROM threads WHERE app = 1 AND thread = 1 ORDER BY task";
const MEMBERS: &str = "SELECT app, communicator, task FROM communicators";
const STRAY_EXITS: &str =
    "SELECT task, min(time_ns) AS end_ns FROM other_events WHERE app = 1 AND thread = 1 AND $is_mpi_call GROUP BY task";
const CALLS: &str = "SELECT task, start_ns, end_ns, sequence, value, bytes, received_bytes, communicator, is_root, \
    kind = 'mpi_io' AS is_io, ending = 'open' AS is_open, name, region \
    FROM calls WHERE app = 1 AND thread = 1 AND kind IN ('mpi', 'mpi_io')";
const MESSAGES: &str = "SELECT sender_task, receiver_task, send_ns, post_ns, receive_ns, bytes, tag \
    FROM messages WHERE sender_app = 1 AND receiver_app = 1 AND sender_thread = 1 AND receiver_thread = 1";

/// The limit that the run was read with, or else the default.
pub fn eager_limit(entry: &Entry) -> u64 {
    entry.manifest.reading.as_ref().and_then(|reading| reading.eager_limit).unwrap_or(DEFAULT_EAGER_LIMIT)
}

/// The run's dependences, or why it cannot be replayed.
pub async fn graph(engine: &Engine, entry: &Entry, eager_limit: u64) -> Result<Graph> {
    load(engine, entry, eager_limit, None).await
}

/// The same for a stretch of the run, as if it had been cut out. Its times count from the stretch's start.
pub(crate) async fn graph_of_stretch(engine: &Engine, entry: &Entry, stretch: Range<i64>) -> Result<Graph> {
    load(engine, entry, eager_limit(entry), Some(stretch)).await
}

pub(crate) fn obstacle(entry: &Entry) -> Option<&str> {
    let facts = &entry.manifest.facts;
    if entry.intervals_dropped {
        return Some("its intervals were dropped");
    }
    if !has_table(entry, "intervals") {
        return Some("it has no timeline");
    }
    facts.no_replay.as_deref().filter(|_| !poplake_replay::is_skipped(facts))
}

async fn load(engine: &Engine, entry: &Entry, eager_limit: u64, stretch: Option<Range<i64>>) -> Result<Graph> {
    if let Some(reason) = obstacle(entry) {
        return Err(Error::Unusable(format!("{} cannot be replayed: {reason}", entry.manifest.name)));
    }
    let session = engine.local_session([entry.clone()])?;
    if stretch.is_some() {
        // A stretch has few of a row group's rows, so only their columns are decoded.
        session.context.state_ref().write().config_mut().options_mut().execution.parquet.pushdown_filters = true;
    }
    let loader = Loader { session, stretch };
    let mut run = loader.outline(entry).await?;
    let mut builder = ProgramBuilder::new(&engine.budget);
    let calls = loader.calls(run.threads.len(), &engine.budget).await?;
    if loader.stretch.is_none() && has_table(entry, "other_events") {
        run.cut_calls = loader.cut_calls(&calls).await?;
    }
    for task_calls in calls.by_task {
        builder.add_calls(&run.threads, &task_calls, &calls.dictionary);
    }
    loader.add_messages(&run.threads, &mut builder).await?;
    let linked = tokio::task::spawn_blocking(move || builder.link(&run, eager_limit)).await?;
    linked.map_err(|too_large| Error::Unusable(too_large.to_string()))
}

struct Loader {
    session: Session,
    stretch: Option<Range<i64>>,
}

impl Loader {
    /// A run with what the replay asks of one. Its threads are the first of each task.
    async fn outline(&self, entry: &Entry) -> Result<Run> {
        #[derive(Deserialize)]
        struct FirstThread {
            task: u32,
            first_record_ns: Option<i64>,
            last_record_ns: Option<i64>,
        }
        let (first_threads, communicators) =
            futures::try_join!(self.session.rows::<FirstThread>(THREADS), self.session.rows(MEMBERS))?;
        let thread = |first: FirstThread| Thread {
            first_record_ns: first.first_record_ns.map(|time_ns| self.local_ns(time_ns)),
            last_record_ns: first.last_record_ns.map(|time_ns| self.local_ns(time_ns)),
            ..Thread::host(first.task, 1, String::new())
        };
        Ok(Run {
            facts: Facts { duration_ns: self.local_ns(entry.manifest.facts.duration_ns), ..Facts::default() },
            threads: first_threads.into_iter().map(thread).collect(),
            communicators,
            is_cut: self.stretch.is_some() || entry.diagnostics().any(|diagnostic| diagnostic.kind == "cut"),
            ..Run::default()
        })
    }

    async fn calls(&self, task_count: usize, budget: &MemoryBudget) -> Result<Calls> {
        let mut calls = Calls { by_task: vec![budget.array(); task_count], dictionary: Dictionary::default() };
        let sql = self.within_stretch(CALLS, "start_ns", "end_ns");
        self.session.for_each_batch(&sql, |batch| calls.add(batch, self.origin_ns())).await?;
        for task_calls in &mut calls.by_task {
            budget.keep_pace();
            task_calls.sort_unstable_by_key(|call| call.sequence);
        }
        Ok(calls)
    }

    /// A trace that begins inside a call has that call's exit before any entry.
    async fn cut_calls(&self, calls: &Calls) -> Result<Vec<CutCall>> {
        #[derive(Deserialize)]
        struct StrayExit {
            task: u32,
            end_ns: i64,
        }
        let exits: Vec<StrayExit> = self.session.rows(STRAY_EXITS).await?;
        let comes_first = |exit: &StrayExit| {
            calls.by_task[exit.task as usize - 1].first().is_none_or(|first| exit.end_ns <= first.start_ns)
        };
        Ok(exits.into_iter().filter(comes_first).map(|StrayExit { task, end_ns }| CutCall { task, end_ns }).collect())
    }

    async fn add_messages(&self, threads: &[Thread], builder: &mut ProgramBuilder) -> Result<()> {
        let sql = self.within_stretch(MESSAGES, "send_ns", "receive_ns");
        let add = |batch: &RecordBatch| {
            builder.add_messages(threads, &messages(batch, self.origin_ns())?);
            Ok(())
        };
        self.session.for_each_batch(&sql, add).await
    }

    fn within_stretch(&self, sql: &str, begins: &str, ends: &str) -> String {
        match &self.stretch {
            Some(Range { start, end }) => format!("{sql} AND {begins} BETWEEN {start} AND {end} AND {ends} <= {end}"),
            None => sql.to_owned(),
        }
    }

    fn origin_ns(&self) -> i64 {
        self.stretch.as_ref().map_or(0, |stretch| stretch.start)
    }

    fn local_ns(&self, stored_ns: i64) -> i64 {
        self.stretch.as_ref().map_or(stored_ns, |stretch| stored_ns.clamp(stretch.start, stretch.end) - stretch.start)
    }
}

/// The MPI calls of each task's first thread.
struct Calls {
    by_task: Vec<Array<Call>>,
    dictionary: Dictionary,
}

/// The columns that make a call's [`Site`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StoredSite<'a> {
    value: u64,
    name: &'a str,
    region: Option<&'a str>,
    is_io: bool,
    is_open: bool,
}

impl Calls {
    fn add(&mut self, batch: &RecordBatch, origin_ns: i64) -> Result<()> {
        let [tasks, starts, ends, sequences] = rows::all_integers(batch, ["task", "start_ns", "end_ns", "sequence"])?;
        let [sent, received, communicators] = rows::all_integers(batch, ["bytes", "received_bytes", "communicator"])?;
        let [is_root, is_io, is_open] = rows::all_integers(batch, ["is_root", "is_io", "is_open"])?;
        let values = rows::unsigned(batch, "value")?;
        let names = rows::texts(batch, "name")?;
        let regions = rows::texts(batch, "region")?;
        let mut site_ids = FxHashMap::default();
        for row in 0..batch.num_rows() {
            let site = StoredSite {
                value: values.value(row),
                name: names.value(row),
                region: cell(&regions, row),
                is_io: cell(&is_io, row) == Some(1),
                is_open: cell(&is_open, row) == Some(1),
            };
            let thread = tasks.value(row) as u32 - 1;
            let call = Call {
                thread,
                site: *site_ids.entry(site).or_insert_with(|| self.intern(site)),
                start_ns: starts.value(row) - origin_ns,
                end_ns: ends.value(row) - origin_ns,
                sequence: sequences.value(row),
                bytes: cell(&sent, row).unwrap_or(ABSENT),
                received_bytes: cell(&received, row).unwrap_or(ABSENT),
                communicator: cell(&communicators, row).unwrap_or(ABSENT),
                is_root: cell(&is_root, row) == Some(1),
            };
            self.by_task[thread as usize].push(call);
        }
        Ok(())
    }

    fn intern(&mut self, stored: StoredSite) -> u32 {
        let dictionary = &mut self.dictionary;
        let region_name = stored.region.map(|region| dictionary.name(region));
        let site = Site {
            value: stored.value,
            name: dictionary.name(stored.name),
            kind: if stored.is_io { CallKind::MpiIo } else { CallKind::Mpi },
            region: region_name.map(|name| dictionary.enter(Region::default(), name)).unwrap_or_default(),
            ending: if stored.is_open { Ending::Open } else { Ending::Exit },
            ..Site::default()
        };
        dictionary.sites.intern(&site)
    }
}

fn messages(batch: &RecordBatch, origin_ns: i64) -> Result<Vec<Message>> {
    let [senders, receivers, bytes, tags] =
        rows::all_integers(batch, ["sender_task", "receiver_task", "bytes", "tag"])?;
    let [sends, posts, receives] = rows::all_integers(batch, ["send_ns", "post_ns", "receive_ns"])?;
    let message = |row| Message {
        sender: senders.value(row) as u32 - 1,
        receiver: receivers.value(row) as u32 - 1,
        send_ns: sends.value(row) - origin_ns,
        sent_ns: sends.value(row) - origin_ns,
        post_ns: posts.value(row) - origin_ns,
        receive_ns: receives.value(row) - origin_ns,
        bytes: bytes.value(row),
        tag: tags.value(row),
    };
    Ok((0..batch.num_rows()).map(message).collect())
}
