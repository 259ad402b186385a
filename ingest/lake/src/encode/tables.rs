//! Which column of each streamed table takes what from a row.

use poplake_model::*;

use super::columns::RowGroup;
use super::keys::Keys;
use super::numbers::columns;
use crate::error::Result;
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

const REQUIRED: bool = false;
const OPTIONAL: bool = true;

fn keys_of<T>(rows: &[T], key: impl FnMut(&T) -> u32) -> Keys {
    Keys::new(rows.iter().map(key).collect())
}

/// The order that groups rows by thread, and the threads in that order. Thread by thread, times rise in small steps
/// and keys come in runs, which is what the encodings need.
fn by_thread<T>(rows: &[T], thread: impl Fn(&T) -> u32) -> (Vec<u32>, Keys) {
    Keys::grouping(&rows.iter().map(thread).collect::<Vec<_>>())
}

fn ordered<'a, T>(rows: &'a [T], order: &[u32]) -> impl Iterator<Item = &'a T> {
    order.iter().enumerate().map(move |(place, index)| {
        cpu::prefetch(rows, order.get(place + 24).map_or(0, |later| *later as usize));
        &rows[*index as usize]
    })
}

fn identity(group: &mut RowGroup, [app, task, thread]: [&str; 3], keys: &Keys, threads: &[Thread]) -> Result<()> {
    group.keyed(app, keys, |row| threads[row as usize].app)?;
    group.keyed(task, keys, |row| threads[row as usize].task)?;
    group.keyed(thread, keys, |row| threads[row as usize].thread)
}

const IDENTITY: [&str; 3] = ["app", "task", "thread"];

fn intervals(run_id: &str, threads: &[Thread], rows: &[Interval], dictionary: &Dictionary) -> Result<RowGroup> {
    let (order, owners) = by_thread(rows, |row| row.thread);
    let mut contexts = Vec::with_capacity(rows.len());
    let nulls = [REQUIRED, REQUIRED, OPTIONAL, OPTIONAL, OPTIONAL, OPTIONAL];
    let [start, end, parallel, instructions, cycles, burst] = columns(ordered(rows, &order), nulls, |row| {
        contexts.push(row.context);
        [row.start_ns, row.end_ns, row.parallel_region, row.counters[0], row.counters[1], row.burst_ns]
    });
    let mut group = RowGroup::new(&INTERVALS, run_id, rows.len())?;
    identity(&mut group, IDENTITY, &owners, threads)?;
    group.numbers("start_ns", start)?;
    group.numbers("end_ns", end)?;
    let keys = Keys::new(contexts);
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
    let (order, owners) = by_thread(rows, |row| row.thread);
    let mut sites = Vec::with_capacity(rows.len());
    let mut roots = Vec::with_capacity(rows.len());
    let nulls = [REQUIRED, REQUIRED, REQUIRED, OPTIONAL, OPTIONAL, OPTIONAL];
    let [start, end, sequence, bytes, received, communicator] = columns(ordered(rows, &order), nulls, |row| {
        sites.push(row.site);
        roots.push(u32::from(row.is_root));
        [row.start_ns, row.end_ns, row.sequence, row.bytes, row.received_bytes, row.communicator]
    });
    let mut group = RowGroup::new(&CALLS, run_id, rows.len())?;
    identity(&mut group, IDENTITY, &owners, threads)?;
    group.numbers("start_ns", start)?;
    group.numbers("end_ns", end)?;
    let keys = Keys::new(sites);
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
    group.keyed("is_root", &Keys::new(roots), |flag| flag == 1)?;
    Ok(group)
}

fn events(run_id: &str, threads: &[Thread], rows: &[Event]) -> Result<RowGroup> {
    // Type by type and then thread by thread, so that like values are neighbours.
    let mut types = Interner::default();
    let (order, _) = by_thread(rows, |row| row.thread);
    let (within, kinds) =
        Keys::grouping(&Vec::from_iter(ordered(rows, &order).map(|row| types.intern(&row.event_type))));
    let order: Vec<u32> = ordered(&order, &within).copied().collect();
    let [time, value, sequence] =
        columns(ordered(rows, &order), [REQUIRED; 3], |row| [row.time_ns, row.value as i64, row.sequence]);
    let mut group = RowGroup::new(&OTHER_EVENTS, run_id, rows.len())?;
    identity(&mut group, IDENTITY, &keys_of(&order, |index| rows[*index as usize].thread), threads)?;
    group.numbers("time_ns", time)?;
    group.keyed("event_type", &kinds, |id| types[id])?;
    group.numbers("value", value)?;
    group.numbers("sequence", sequence)?;
    Ok(group)
}

fn messages(run_id: &str, threads: &[Thread], rows: &[Message]) -> Result<RowGroup> {
    let (order, senders) = by_thread(rows, |row| row.sender);
    let mut receivers = Vec::with_capacity(rows.len());
    let [send, sent, post, receive, bytes, tag] = columns(ordered(rows, &order), [REQUIRED; 6], |row| {
        receivers.push(row.receiver);
        [row.send_ns, row.sent_ns, row.post_ns, row.receive_ns, row.bytes, row.tag]
    });
    let mut group = RowGroup::new(&MESSAGES, run_id, rows.len())?;
    identity(&mut group, ["sender_app", "sender_task", "sender_thread"], &senders, threads)?;
    identity(&mut group, ["receiver_app", "receiver_task", "receiver_thread"], &Keys::new(receivers), threads)?;
    group.numbers("send_ns", send)?;
    group.numbers("sent_ns", sent)?;
    group.numbers("post_ns", post)?;
    group.numbers("receive_ns", receive)?;
    group.numbers("bytes", bytes)?;
    group.numbers("tag", tag)?;
    Ok(group)
}

fn io_calls(run_id: &str, rows: &[IoCall]) -> Result<RowGroup> {
    let [start, end] = columns(rows.iter(), [REQUIRED; 2], |row| [row.start_ns, row.end_ns]);
    let [bytes, descriptor, position, previous_position] = columns(rows.iter(), [OPTIONAL; 4], |row| {
        [row.bytes, row.descriptor, row.position, row.previous_position].map(|number| number.unwrap_or(ABSENT))
    });
    let mut group = RowGroup::new(&IO_CALLS, run_id, rows.len())?;
    let keys = Keys::new((0..rows.len() as u32).collect());
    let row = |index: u32| &rows[index as usize];
    group.keyed("app", &keys, |index| row(index).app)?;
    group.keyed("task", &keys, |index| row(index).task)?;
    group.keyed("thread", &keys, |index| row(index).thread)?;
    group.numbers("start_ns", start)?;
    group.numbers("end_ns", end)?;
    group.keyed("api", &keys, |index| row(index).api)?;
    group.keyed("name", &keys, |index| row(index).name.as_str())?;
    group.keyed("operation", &keys, |index| row(index).operation)?;
    group.keyed("continues", &keys, |index| row(index).continues)?;
    group.keyed("inside_mpi_io", &keys, |index| row(index).inside_mpi_io)?;
    group.numbers("bytes", bytes)?;
    group.numbers("descriptor", descriptor)?;
    group.keyed("file", &keys, |index| row(index).file.as_deref())?;
    group.keyed("is_file", &keys, |index| row(index).is_file)?;
    group.numbers("position", position)?;
    group.numbers("previous_position", previous_position)?;
    Ok(group)
}

fn place(group: &mut RowGroup, keys: &Keys, places: &[Place]) -> Result<()> {
    group.keyed("call", keys, |id| places[id as usize].call.as_deref())?;
    group.keyed("region", keys, |id| places[id as usize].region())?;
    group.keyed("region_path", keys, |id| places[id as usize].region_path.as_deref())
}

fn replay_steps(run_id: &str, rows: &[ReplayStep], places: &[Place]) -> Result<RowGroup> {
    let length = |wait: Option<Wait>| wait.map_or(0, |wait| wait.ns);
    let [start, end, ideal_start, ideal, observed] = columns(rows.iter(), [REQUIRED; 5], |row| {
        [row.start_ns, row.end_ns, row.ideal_start_ns, length(row.ideal), length(row.observed)]
    });
    let mut group = RowGroup::new(&REPLAY_STEPS, run_id, rows.len())?;
    group.keyed("task", &keys_of(rows, |row| row.task), |task| task)?;
    group.numbers("start_ns", start)?;
    group.numbers("end_ns", end)?;
    place(&mut group, &keys_of(rows, |row| row.place), places)?;
    group.numbers("ideal_start_ns", ideal_start)?;
    let mut wait = |[cause, blamed, length]: [&str; 3], lengths, of: fn(&ReplayStep) -> Option<Wait>| {
        let mut causes = Interner::default();
        let keys = keys_of(rows, |row| causes.intern(&of(row).map(|wait| wait.cause)));
        group.keyed(cause, &keys, |id| causes[id].map(Cause::label))?;
        let tasks = keys_of(rows, |row| of(row).map_or(0, |wait| wait.blamed_task));
        group.keyed(blamed, &tasks, |task| (task > 0).then_some(task))?;
        group.numbers(length, lengths)
    };
    wait(["ideal_cause", "ideal_blamed_task", "ideal_ns"], ideal, |row| row.ideal)?;
    wait(["observed_cause", "observed_blamed_task", "observed_ns"], observed, |row| row.observed)?;
    Ok(group)
}

fn critical_path(run_id: &str, rows: &[PathPiece], places: &[Place]) -> Result<RowGroup> {
    let [start, end, ideal_start, ideal_end] =
        columns(rows.iter(), [REQUIRED; 4], |row| [row.start_ns, row.end_ns, row.ideal_start_ns, row.ideal_end_ns]);
    let mut group = RowGroup::new(&CRITICAL_PATH, run_id, rows.len())?;
    group.keyed("task", &keys_of(rows, |row| row.task), |task| task)?;
    group.numbers("start_ns", start)?;
    group.numbers("end_ns", end)?;
    place(&mut group, &keys_of(rows, |row| row.place), places)?;
    group.numbers("ideal_start_ns", ideal_start)?;
    group.numbers("ideal_end_ns", ideal_end)?;
    Ok(group)
}
