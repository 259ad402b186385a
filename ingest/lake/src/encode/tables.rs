//! Which column of each streamed table takes what from a row.

use poplake_model::*;

use super::columns::{Keys, RowGroup};
use crate::Result;
use crate::schema::{CALLS, CRITICAL_PATH, INTERVALS, IO_CALLS, MESSAGES, OTHER_EVENTS, REPLAY_STEPS};

pub fn row_group(run_id: &str, threads: &[Thread], batch: Batch<'_>) -> Result<RowGroup> {
    match batch {
        Batch::Intervals(rows, dictionary) => intervals(run_id, threads, rows, dictionary),
        Batch::Calls(rows, dictionary) => calls(run_id, threads, rows, dictionary),
        Batch::Events(rows) => events(run_id, threads, rows),
        Batch::Messages(rows) => messages(run_id, threads, rows),
        Batch::IoCalls(rows) => io_calls(run_id, rows),
        Batch::ReplaySteps(rows, places) => replay_steps(run_id, rows, places),
        Batch::CriticalPath(rows, places) => critical_path(run_id, rows, places),
    }
}

/// Splits rows into columns in one pass, grouped by their first column and otherwise in order. Thread by thread,
/// times rise in small steps and keys come in runs, which is what the encodings need.
fn transpose<T, const N: usize>(rows: &[T], columns_of: impl Fn(&T) -> [i64; N]) -> [Vec<i64>; N] {
    let groups: Vec<u32> = rows.iter().map(|row| columns_of(row)[0] as u32).collect();
    let (least, most) = (groups.iter().copied().min().unwrap_or(0), groups.iter().copied().max().unwrap_or(0));
    let mut next = vec![0; (most - least) as usize + 1];
    groups.chunk_by(|a, b| a == b).for_each(|equal| next[(equal[0] - least) as usize] += equal.len());
    next.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
    let mut columns = std::array::from_fn(|_| vec![0; rows.len()]);
    let mut targets = columns.each_mut().map(|column: &mut Vec<i64>| &mut column[..rows.len()]);
    for (row, group) in rows.iter().zip(groups) {
        let slot = &mut next[(group - least) as usize];
        targets.iter_mut().zip(columns_of(row)).for_each(|(column, value)| column[*slot] = value);
        *slot += 1;
    }
    columns
}

fn keys_of(column: &[i64]) -> Keys {
    Keys::new(column.iter().map(|key| *key as u32))
}

fn identity(group: &mut RowGroup, [app, task, thread]: [&str; 3], keys: &Keys, threads: &[Thread]) -> Result<()> {
    group.keyed(app, keys, |row| threads[row as usize].app)?;
    group.keyed(task, keys, |row| threads[row as usize].task)?;
    group.keyed(thread, keys, |row| threads[row as usize].thread)
}

const IDENTITY: [&str; 3] = ["app", "task", "thread"];

fn intervals(run_id: &str, threads: &[Thread], rows: &[Interval], dictionary: &Dictionary) -> Result<RowGroup> {
    let [thread, contexts, start, end, parallel, instructions, cycles, burst] = transpose(rows, |row| {
        [
            row.thread.into(),
            row.context.into(),
            row.start_ns,
            row.end_ns,
            row.parallel_region,
            row.counters[0],
            row.counters[1],
            row.burst_ns,
        ]
    });
    let mut group = RowGroup::new(&INTERVALS, run_id, rows.len())?;
    let owners = keys_of(&thread);
    identity(&mut group, IDENTITY, &owners, threads)?;
    group.numbers("start_ns", start)?;
    group.numbers("end_ns", end)?;
    let keys = keys_of(&contexts);
    let context = |id| &dictionary.contexts[id];
    group.keyed("state", &keys, |id| dictionary.state_name(context(id).state))?;
    group.keyed("state_id", &keys, |id| context(id).state)?;
    group.keyed("call", &keys, |id| dictionary.text(context(id).call))?;
    group.keyed("call_kind", &keys, |id| context(id).call_kind.label())?;
    group.keyed("region", &keys, |id| dictionary.innermost(context(id).region))?;
    group.keyed("region_path", &keys, |id| dictionary.path(context(id).region))?;
    group.numbers("parallel_region", parallel)?;
    group.keyed("device", &owners, |row| threads[row as usize].device.as_deref())?;
    group.numbers("instructions", instructions)?;
    group.numbers("cycles", cycles)?;
    group.keyed("prorated", &keys, |id| u32::from(context(id).prorated))?;
    group.keyed("counter_set", &keys, |id| context(id).counter_set)?;
    group.numbers("burst_ns", burst)?;
    group.keyed("in_posix_io", &keys, |id| context(id).in_posix_io)?;
    group.keyed("flushing", &keys, |id| context(id).flushing)?;
    group.keyed("task_in_mpi", &keys, |id| context(id).task_in_mpi)?;
    Ok(group)
}

fn calls(run_id: &str, threads: &[Thread], rows: &[Call], dictionary: &Dictionary) -> Result<RowGroup> {
    let [thread, sites, start, end, sequence, bytes, received, communicator, is_root] = transpose(rows, |row| {
        [
            row.thread.into(),
            row.site.into(),
            row.start_ns,
            row.end_ns,
            row.sequence,
            row.bytes,
            row.received_bytes,
            row.communicator,
            row.is_root.into(),
        ]
    });
    let mut group = RowGroup::new(&CALLS, run_id, rows.len())?;
    identity(&mut group, IDENTITY, &keys_of(&thread), threads)?;
    group.numbers("start_ns", start)?;
    group.numbers("end_ns", end)?;
    let keys = keys_of(&sites);
    let site = |id| &dictionary.sites[id];
    group.keyed("name", &keys, |id| dictionary.text(site(id).name).unwrap_or_default())?;
    group.keyed("kind", &keys, |id| site(id).kind.label().unwrap_or_default())?;
    group.keyed("event_type", &keys, |id| site(id).event_type)?;
    group.keyed("value", &keys, |id| site(id).value)?;
    group.keyed("region", &keys, |id| dictionary.innermost(site(id).region))?;
    group.keyed("ending", &keys, |id| site(id).ending.label())?;
    group.numbers("sequence", sequence)?;
    group.numbers("bytes", bytes)?;
    group.numbers("received_bytes", received)?;
    group.numbers("communicator", communicator)?;
    group.keyed("is_root", &keys_of(&is_root), |flag| flag == 1)?;
    Ok(group)
}

fn events(run_id: &str, threads: &[Thread], rows: &[Event]) -> Result<RowGroup> {
    // Type by type and then thread by thread, so that like values are neighbours.
    let mut types = Interner::default();
    let numbered: Vec<_> = rows.iter().map(|row| (types.intern(&row.event_type), row)).collect();
    let [_, by_thread] = transpose(&Vec::from_iter(0..rows.len()), |index| [rows[*index].thread.into(), *index as i64]);
    let [kinds, thread, time, value, sequence] = transpose(&by_thread, |index| {
        let (kind, row) = numbered[*index as usize];
        [kind.into(), row.thread.into(), row.time_ns, row.value as i64, row.sequence]
    });
    let mut group = RowGroup::new(&OTHER_EVENTS, run_id, rows.len())?;
    identity(&mut group, IDENTITY, &keys_of(&thread), threads)?;
    group.numbers("time_ns", time)?;
    group.keyed("event_type", &keys_of(&kinds), |id| types[id])?;
    group.numbers("value", value)?;
    group.numbers("sequence", sequence)?;
    Ok(group)
}

fn messages(run_id: &str, threads: &[Thread], rows: &[Message]) -> Result<RowGroup> {
    let [sender, receiver, send, sent, post, receive, bytes, tag] = transpose(rows, |row| {
        [
            row.sender.into(),
            row.receiver.into(),
            row.send_ns,
            row.sent_ns,
            row.post_ns,
            row.receive_ns,
            row.bytes,
            row.tag,
        ]
    });
    let mut group = RowGroup::new(&MESSAGES, run_id, rows.len())?;
    identity(&mut group, ["sender_app", "sender_task", "sender_thread"], &keys_of(&sender), threads)?;
    identity(&mut group, ["receiver_app", "receiver_task", "receiver_thread"], &keys_of(&receiver), threads)?;
    group.numbers("send_ns", send)?;
    group.numbers("sent_ns", sent)?;
    group.numbers("post_ns", post)?;
    group.numbers("receive_ns", receive)?;
    group.numbers("bytes", bytes)?;
    group.numbers("tag", tag)?;
    Ok(group)
}

fn io_calls(run_id: &str, rows: &[IoCall]) -> Result<RowGroup> {
    let mut group = RowGroup::new(&IO_CALLS, run_id, rows.len())?;
    let keys = Keys::new(0..rows.len() as u32);
    let row = |index: u32| &rows[index as usize];
    group.keyed("app", &keys, |index| row(index).app)?;
    group.keyed("task", &keys, |index| row(index).task)?;
    group.keyed("thread", &keys, |index| row(index).thread)?;
    group.numbers("start_ns", rows.iter().map(|row| row.start_ns))?;
    group.numbers("end_ns", rows.iter().map(|row| row.end_ns))?;
    group.keyed("api", &keys, |index| row(index).api)?;
    group.keyed("name", &keys, |index| row(index).name.as_str())?;
    group.keyed("operation", &keys, |index| row(index).operation)?;
    group.keyed("continues", &keys, |index| row(index).continues)?;
    group.keyed("inside_mpi_io", &keys, |index| row(index).inside_mpi_io)?;
    group.numbers("bytes", rows.iter().map(|row| row.bytes.unwrap_or(ABSENT)))?;
    group.numbers("descriptor", rows.iter().map(|row| row.descriptor.unwrap_or(ABSENT)))?;
    group.keyed("file", &keys, |index| row(index).file.as_deref())?;
    group.keyed("is_file", &keys, |index| row(index).is_file)?;
    group.numbers("position", rows.iter().map(|row| row.position.unwrap_or(ABSENT)))?;
    group.numbers("previous_position", rows.iter().map(|row| row.previous_position.unwrap_or(ABSENT)))?;
    Ok(group)
}

fn place(group: &mut RowGroup, keys: &Keys, places: &[Place]) -> Result<()> {
    group.keyed("call", keys, |id| places[id as usize].call.as_deref())?;
    group.keyed("region", keys, |id| places[id as usize].region())?;
    group.keyed("region_path", keys, |id| places[id as usize].region_path.as_deref())
}

fn replay_steps(run_id: &str, rows: &[ReplayStep], places: &[Place]) -> Result<RowGroup> {
    let mut group = RowGroup::new(&REPLAY_STEPS, run_id, rows.len())?;
    group.keyed("task", &Keys::new(rows.iter().map(|row| row.task)), |task| task)?;
    group.numbers("start_ns", rows.iter().map(|row| row.start_ns))?;
    group.numbers("end_ns", rows.iter().map(|row| row.end_ns))?;
    place(&mut group, &Keys::new(rows.iter().map(|row| row.place)), places)?;
    group.numbers("ideal_start_ns", rows.iter().map(|row| row.ideal_start_ns))?;
    let mut wait = |[cause, blamed, length]: [&str; 3], of: fn(&ReplayStep) -> Option<Wait>| {
        let mut causes = Interner::default();
        let keys = Keys::new(rows.iter().map(|row| causes.intern(&of(row).map(|wait| wait.cause))));
        group.keyed(cause, &keys, |id| causes[id].map(Cause::label))?;
        let tasks = Keys::new(rows.iter().map(|row| of(row).map_or(0, |wait| wait.blamed_task)));
        group.keyed(blamed, &tasks, |task| (task > 0).then_some(task))?;
        group.numbers(length, rows.iter().map(|row| of(row).map_or(0, |wait| wait.ns)))
    };
    wait(["ideal_cause", "ideal_blamed_task", "ideal_ns"], |row| row.ideal)?;
    wait(["observed_cause", "observed_blamed_task", "observed_ns"], |row| row.observed)?;
    Ok(group)
}

fn critical_path(run_id: &str, rows: &[PathPiece], places: &[Place]) -> Result<RowGroup> {
    let mut group = RowGroup::new(&CRITICAL_PATH, run_id, rows.len())?;
    group.keyed("task", &Keys::new(rows.iter().map(|row| row.task)), |task| task)?;
    group.numbers("start_ns", rows.iter().map(|row| row.start_ns))?;
    group.numbers("end_ns", rows.iter().map(|row| row.end_ns))?;
    place(&mut group, &Keys::new(rows.iter().map(|row| row.place)), places)?;
    group.numbers("ideal_start_ns", rows.iter().map(|row| row.ideal_start_ns))?;
    group.numbers("ideal_end_ns", rows.iter().map(|row| row.ideal_end_ns))?;
    Ok(group)
}
