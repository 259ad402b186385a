//! Which column of each streamed table takes what from a row.

use poplake_model::*;

use super::columns::{Keys, RowGroup};
use crate::Result;
use crate::schema::{CALLS, CRITICAL_PATH, INTERVALS, IO_CALLS, MESSAGES, OTHER_EVENTS, REPLAY_STEPS};

pub fn row_group(run_id: &str, threads: &[Thread], batch: Batch<'_>) -> Result<RowGroup> {
    match batch {
        Batch::Intervals(rows, dictionary) => {
            intervals(run_id, threads, &by_thread(rows, |row| row.thread), dictionary)
        }
        Batch::Calls(rows, dictionary) => calls(run_id, threads, &by_thread(rows, |row| row.thread), dictionary),
        Batch::Events(rows) => events(run_id, threads, &by_thread(rows, |row| row.thread)),
        Batch::Messages(rows) => messages(run_id, threads, &by_thread(rows, |row| row.sender)),
        Batch::IoCalls(rows) => io_calls(run_id, rows),
        Batch::ReplaySteps(rows, places) => replay_steps(run_id, rows, places),
        Batch::CriticalPath(rows, places) => critical_path(run_id, rows, places),
    }
}

/// Thread by thread, times rise in small steps and keys come in runs, which is what the encodings need.
fn by_thread<T>(rows: &[T], thread: impl Fn(&T) -> u32) -> Vec<&T> {
    let (least, most) =
        rows.iter().map(&thread).fold((u32::MAX, 0), |(least, most), thread| (least.min(thread), most.max(thread)));
    let mut next = vec![0; most.saturating_sub(least) as usize + 1];
    rows.iter().for_each(|row| next[(thread(row) - least) as usize] += 1);
    next.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
    let mut sorted: Vec<&T> = rows.iter().collect();
    for row in rows {
        let slot = &mut next[(thread(row) - least) as usize];
        sorted[*slot] = row;
        *slot += 1;
    }
    sorted
}

fn identity(group: &mut RowGroup, [app, task, thread]: [&str; 3], keys: &Keys, threads: &[Thread]) -> Result<()> {
    group.keyed(app, keys, |row| threads[row as usize].app)?;
    group.keyed(task, keys, |row| threads[row as usize].task)?;
    group.keyed(thread, keys, |row| threads[row as usize].thread)
}

const IDENTITY: [&str; 3] = ["app", "task", "thread"];

fn intervals(run_id: &str, threads: &[Thread], rows: &[&Interval], dictionary: &Dictionary) -> Result<RowGroup> {
    let mut group = RowGroup::new(&INTERVALS, run_id, rows.len())?;
    let owners = Keys::new(rows.iter().map(|row| row.thread));
    identity(&mut group, IDENTITY, &owners, threads)?;
    group.numbers("start_ns", rows.iter().map(|row| row.start_ns))?;
    group.numbers("end_ns", rows.iter().map(|row| row.end_ns))?;
    let keys = Keys::new(rows.iter().map(|row| row.context));
    let context = |id| &dictionary.contexts[id];
    group.keyed("state", &keys, |id| dictionary.state_name(context(id).state))?;
    group.keyed("state_id", &keys, |id| context(id).state)?;
    group.keyed("call", &keys, |id| dictionary.text(context(id).call))?;
    group.keyed("call_kind", &keys, |id| context(id).call_kind.label())?;
    group.keyed("region", &keys, |id| dictionary.innermost(context(id).region))?;
    group.keyed("region_path", &keys, |id| dictionary.path(context(id).region))?;
    group.numbers("parallel_region", rows.iter().map(|row| row.parallel_region))?;
    group.keyed("device", &owners, |row| threads[row as usize].device.as_deref())?;
    group.numbers("instructions", rows.iter().map(|row| row.counters[0]))?;
    group.numbers("cycles", rows.iter().map(|row| row.counters[1]))?;
    group.keyed("prorated", &keys, |id| u32::from(context(id).prorated))?;
    group.keyed("counter_set", &keys, |id| context(id).counter_set)?;
    group.numbers("burst_ns", rows.iter().map(|row| row.burst_ns))?;
    group.keyed("in_posix_io", &keys, |id| context(id).in_posix_io)?;
    group.keyed("flushing", &keys, |id| context(id).flushing)?;
    group.keyed("task_in_mpi", &keys, |id| context(id).task_in_mpi)?;
    Ok(group)
}

fn calls(run_id: &str, threads: &[Thread], rows: &[&Call], dictionary: &Dictionary) -> Result<RowGroup> {
    let mut group = RowGroup::new(&CALLS, run_id, rows.len())?;
    identity(&mut group, IDENTITY, &Keys::new(rows.iter().map(|row| row.thread)), threads)?;
    group.numbers("start_ns", rows.iter().map(|row| row.start_ns))?;
    group.numbers("end_ns", rows.iter().map(|row| row.end_ns))?;
    let keys = Keys::new(rows.iter().map(|row| row.site));
    let site = |id| &dictionary.sites[id];
    group.keyed("name", &keys, |id| dictionary.text(site(id).name).unwrap_or_default())?;
    group.keyed("kind", &keys, |id| site(id).kind.label().unwrap_or_default())?;
    group.keyed("event_type", &keys, |id| site(id).event_type)?;
    group.keyed("value", &keys, |id| site(id).value)?;
    group.keyed("region", &keys, |id| dictionary.innermost(site(id).region))?;
    group.keyed("ending", &keys, |id| site(id).ending.label())?;
    group.numbers("sequence", rows.iter().map(|row| row.sequence))?;
    group.numbers("bytes", rows.iter().map(|row| row.bytes))?;
    group.numbers("received_bytes", rows.iter().map(|row| row.received_bytes))?;
    group.numbers("communicator", rows.iter().map(|row| row.communicator))?;
    group.keyed("is_root", &Keys::new(rows.iter().map(|row| u32::from(row.is_root))), |flag| flag == 1)?;
    Ok(group)
}

fn events(run_id: &str, threads: &[Thread], rows: &[&Event]) -> Result<RowGroup> {
    // Type by type, so that each type's values are neighbours.
    let mut types = Interner::default();
    let typed: Vec<_> = rows.iter().map(|row| (types.intern(&row.event_type), *row)).collect();
    let rows = by_thread(&typed, |(event_type, _)| *event_type);
    let mut group = RowGroup::new(&OTHER_EVENTS, run_id, rows.len())?;
    identity(&mut group, IDENTITY, &Keys::new(rows.iter().map(|(_, row)| row.thread)), threads)?;
    group.numbers("time_ns", rows.iter().map(|(_, row)| row.time_ns))?;
    group.keyed("event_type", &Keys::new(rows.iter().map(|(event_type, _)| *event_type)), |id| types[id])?;
    group.numbers("value", rows.iter().map(|(_, row)| row.value as i64))?;
    group.numbers("sequence", rows.iter().map(|(_, row)| row.sequence))?;
    Ok(group)
}

fn messages(run_id: &str, threads: &[Thread], rows: &[&Message]) -> Result<RowGroup> {
    let mut group = RowGroup::new(&MESSAGES, run_id, rows.len())?;
    identity(
        &mut group,
        ["sender_app", "sender_task", "sender_thread"],
        &Keys::new(rows.iter().map(|row| row.sender)),
        threads,
    )?;
    identity(
        &mut group,
        ["receiver_app", "receiver_task", "receiver_thread"],
        &Keys::new(rows.iter().map(|row| row.receiver)),
        threads,
    )?;
    group.numbers("send_ns", rows.iter().map(|row| row.send_ns))?;
    group.numbers("sent_ns", rows.iter().map(|row| row.sent_ns))?;
    group.numbers("post_ns", rows.iter().map(|row| row.post_ns))?;
    group.numbers("receive_ns", rows.iter().map(|row| row.receive_ns))?;
    group.numbers("bytes", rows.iter().map(|row| row.bytes))?;
    group.numbers("tag", rows.iter().map(|row| row.tag))?;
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
