//! Replays a stored run again, from the lake alone.

use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use poplake_lake::schema::{CRITICAL_PATH, REPLAY_STEPS};
use poplake_lake::{Entry, Lake};
use poplake_model::{ABSENT, Call, Interner, Member, Message, Place, Run};
use poplake_replay::{Array, CallSite, Graph, Network, Program, Task, Transfer};

use crate::engine::rows::{self, cell};
use crate::engine::{Engine, LakeTable, Session};
use crate::measure::{Depth, Measured, Measurement, Scope};
use crate::{Error, Result};

const SCRATCH_URL: &str = "poplake://scratch";

/// The run's dependences, or why it cannot be replayed.
pub async fn graph(engine: &Engine, entry: &Entry, eager_limit: u64) -> Result<Graph> {
    let (name, facts) = (&entry.manifest.name, &entry.manifest.facts);
    let obstacle = match &facts.no_replay {
        _ if entry.intervals_dropped => Some("its intervals were dropped"),
        _ if entry.files().all(|file| file.table() != "intervals") => Some("it has no timeline"),
        reason => reason.as_deref().filter(|reason| !reason.contains("--no-replay")),
    };
    if let Some(reason) = obstacle {
        return Err(Error::Unusable(format!("{name} cannot be replayed: {reason}")));
    }
    let session = engine.local_session([entry.clone()])?;
    let is_cut = entry.diagnostics().any(|diagnostic| diagnostic.kind == "cut");
    let mut program = Program { duration_ns: facts.duration_ns, is_cut, ..Program::default() };
    add_tasks(&session, &mut program).await?;
    program.add_communicators(&session.rows::<Member>("SELECT app, communicator, task FROM communicators").await?);
    let sql = "SELECT sender_task, receiver_task, send_ns, post_ns, receive_ns, bytes, tag FROM messages \
        WHERE sender_app = 1 AND receiver_app = 1 AND sender_thread = 1 AND receiver_thread = 1";
    for_each_batch(&session, sql, |batch| {
        let columns = rows::all_integers(
            batch,
            ["sender_task", "receiver_task", "send_ns", "post_ns", "receive_ns", "bytes", "tag"],
        )?;
        let transfer = |row| {
            let [sender, receiver, send_ns, post_ns, receive_ns, bytes, tag] =
                columns.each_ref().map(|column| column.value(row));
            let message =
                Message { sender: 0, receiver: 0, send_ns, sent_ns: send_ns, post_ns, receive_ns, bytes, tag };
            Transfer::new(sender as u32 - 1, receiver as u32 - 1, &message)
        };
        program.transfers.push((0..batch.num_rows()).filter_map(transfer).collect());
        Ok::<_, Error>(())
    })
    .await?;
    tokio::task::spawn_blocking(move || Graph::link(program, eager_limit)).await?.map_err(Error::Unusable)
}

async fn add_tasks(session: &Session, program: &mut Program) -> Result<()> {
    #[derive(serde::Deserialize)]
    struct FirstThread {
        first_record_ns: Option<i64>,
        last_record_ns: Option<i64>,
        stray_exit_ns: Option<i64>,
    }
    let sql = "SELECT first_record_ns, last_record_ns, stray_exit_ns FROM threads t LEFT JOIN ( \
            SELECT task, min(time_ns) AS stray_exit_ns FROM other_events \
            WHERE app = 1 AND thread = 1 AND event_type BETWEEN 50000001 AND 50000005 GROUP BY task \
        ) e ON t.task = e.task WHERE app = 1 AND thread = 1 ORDER BY t.task";
    let threads: Vec<FirstThread> = session.rows(sql).await?;
    let mut calls: Vec<Array<Call>> = vec![Array::default(); threads.len()];
    let mut open_ended = vec![false; threads.len()];
    let mut sites = Interner::default();
    let sql = "SELECT task, start_ns, end_ns, sequence, value, bytes, received_bytes, communicator, is_root, \
        kind = 'mpi_io' AS is_io, ending = 'open' AS is_open, name, region FROM calls WHERE app = 1 AND thread = 1 AND kind IN ('mpi', 'mpi_io')";
    for_each_batch(session, sql, |batch| {
        let columns = rows::all_integers(
            batch,
            [
                "task",
                "start_ns",
                "end_ns",
                "sequence",
                "bytes",
                "received_bytes",
                "communicator",
                "is_root",
                "is_io",
                "is_open",
            ],
        )?;
        let (values, names, regions) =
            (rows::unsigned(batch, "value")?, rows::texts(batch, "name")?, rows::texts(batch, "region")?);
        let mut known = rustc_hash::FxHashMap::default();
        for row in 0..batch.num_rows() {
            let [task, start, end, sequence, bytes, received_bytes, communicator, is_root, is_io, is_open] =
                columns.each_ref().map(|column| cell(column, row).unwrap_or(ABSENT));
            let (value, name, region) = (values.value(row), names.value(row), cell(&regions, row));
            let place = || Place { call: Some(name.to_owned()), region_path: region.map(str::to_owned) };
            let site =
                *known.entry((value, name, region)).or_insert_with(|| sites.intern(&(value, is_io == 1, place())));
            let task = task as usize - 1;
            calls[task].push(Call {
                bytes,
                received_bytes,
                communicator,
                is_root: is_root == 1,
                ..Call::new(0, site, start, end, sequence)
            });
            open_ended[task] |= is_open == 1 && is_io == 0;
        }
        Ok::<_, Error>(())
    })
    .await?;
    program.sites =
        sites.values().iter().map(|(value, is_io, place)| CallSite::new(*value, *is_io, place.clone())).collect();
    for ((thread, mut calls), ends_in_call) in threads.into_iter().zip(calls).zip(open_ended) {
        calls.sort_unstable_by_key(|call| call.sequence);
        let cut_end = thread.stray_exit_ns.filter(|exit| calls.first().is_none_or(|first| *exit <= first.start_ns));
        let mut task = Task {
            cut_call: thread.first_record_ns.zip(cut_end),
            end_ns: thread.last_record_ns.unwrap_or(0),
            ends_in_call,
            ..Task::default()
        };
        calls.iter().for_each(|call| task.push(call, program.sites[call.site as usize].rule));
        program.tasks.push(task);
    }
    Ok(())
}

/// Streams a query's result through `take`.
pub async fn for_each_batch<E: From<Error>>(
    session: &Session,
    sql: &str,
    mut take: impl FnMut(&RecordBatch) -> Result<(), E>,
) -> Result<(), E> {
    let mut batches = session.query(sql).await?.execute_stream().await.map_err(Error::from)?;
    while let Some(batch) = batches.try_next().await.map_err(Error::from)? {
        take(&batch)?;
    }
    Ok(())
}

/// Measures a run with a new ideal replay in place of its stored one. The replay's tables go to `scratch`.
pub async fn measure_replayed(
    engine: &Engine,
    entry: &Entry,
    graph: Arc<Graph>,
    scope: &Scope,
    scratch: &Lake,
) -> Result<(Entry, Measured)> {
    let staging = scratch.stage_for(entry.manifest.run_id.clone());
    let replay = move || {
        let replay = graph.run(Network::default());
        replay.write(&staging).map(|()| (staging, replay.repair(), replay.diagnostics()))
    };
    let (staging, repair, diagnostics) =
        tokio::task::spawn_blocking(replay).await?.map_err(|error| Error::Unusable(error.to_string()))?;
    let files = staging.finish_run(&Run::default()).await?;
    let mut entry = entry.clone();
    let manifest = &mut entry.manifest;
    (manifest.facts.no_replay, manifest.facts.replay_note) =
        (None, repair.or(manifest.facts.replay_note.take().filter(|note| note.starts_with("approximate"))));
    manifest.diagnostics = diagnostics.into_rows();
    let run_id = manifest.run_id.clone();

    engine.register(SCRATCH_URL, scratch)?;
    let measurement = Measurement::new(engine, std::slice::from_ref(&entry), scope, Depth::Detail).await?;
    for table in [&REPLAY_STEPS, &CRITICAL_PATH] {
        let own =
            files.iter().filter(|file| file.table() == table.name).map(|file| (run_id.clone(), file.clone())).collect();
        measurement.provide(table.name, Arc::new(LakeTable::new(SCRATCH_URL, table, own)?));
    }
    let measured =
        measurement.run(Depth::Detail).await?.remove(&run_id).unwrap_or_else(|| Err("it holds nothing".to_owned()));
    Ok((entry, measured.map_err(Error::Usage)?))
}
