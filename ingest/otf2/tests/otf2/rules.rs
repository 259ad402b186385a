//! What the samples do not show, on archives small enough to work out by hand.

use poplake_model::{CallKind, Ending, ReadOptions};

use crate::writer::Field::*;
use crate::writer::{CUDA, OPENMP, USER, Writer};

const FLUSH: u8 = 10;
const SEND: u8 = 14;
const ISEND: u8 = 15;
const POSTED: u8 = 17;
const RECV: u8 = 18;
const POSTED_DONE: u8 = 19;
const CANCELLED: u8 = 21;
const METRIC: u8 = 31;
const UNKNOWN: u8 = 200;
const WORLD: u64 = 0;

#[test]
fn receives_meet_sends_in_the_order_of_posting() {
    let mut archive = Writer::default();
    let [send, irecv, wait] = ["MPI_Send", "MPI_Irecv", "MPI_Wait"].map(|name| archive.mpi(name));
    archive.rank().call(0, send, SEND, &[1, WORLD, 7, 1]).call(20, send, SEND, &[1, WORLD, 7, 2]);
    archive.rank().call(0, irecv, POSTED, &[1]).call(20, irecv, POSTED, &[2]);
    archive.call(40, wait, POSTED_DONE, &[0, WORLD, 7, 2, 2]).call(60, wait, POSTED_DONE, &[0, WORLD, 7, 1, 1]);
    assert_eq!(archive.read().messages(), ["0>1 1B 0-10 10-70", "0>1 2B 20-30 30-50"]);
}

#[test]
fn tags_overtake_each_other_and_cancelled_sends_drop_out() {
    let mut archive = Writer::default();
    let [isend, wait, recv] = ["MPI_Isend", "MPI_Wait", "MPI_Recv"].map(|name| archive.mpi(name));
    archive.rank().call(0, isend, ISEND, &[1, WORLD, 7, 1, 1]).call(20, wait, CANCELLED, &[1]);
    for (tick, tag, bytes) in [(40, 7, 2), (60, 8, 3), (80, 9, 4)] {
        archive.call(tick, isend, ISEND, &[1, WORLD, tag, bytes, 1]);
    }
    archive.rank();
    for (tick, tag) in [(100, 8), (120, 7), (140, 7)] {
        archive.call(tick, recv, RECV, &[0, WORLD, tag, 0]);
    }
    let read = archive.read();
    assert_eq!(read.messages(), ["0>1 2B 40-50 120-130", "0>1 3B 60-70 100-110"]);
    assert_eq!(read.diagnostics(), "unmatched_receive 1, unmatched_send 1");
}

#[test]
fn one_thread_may_complete_what_another_has_posted() {
    let mut archive = Writer::default();
    let [send, irecv, wait] = ["MPI_Send", "MPI_Irecv", "MPI_Wait"].map(|name| archive.mpi(name));
    archive.rank().call(0, send, SEND, &[1, WORLD, 7, 8]);
    archive.rank().call(20, irecv, POSTED, &[1]);
    archive.thread().call(40, wait, POSTED_DONE, &[0, WORLD, 7, 8, 1]);
    assert_eq!(archive.read().messages(), ["0>2 8B 0-10 30-50"]);
}

#[test]
fn the_outermost_mpi_call_holds_whatever_happens_inside() {
    let mut archive = Writer::default();
    let [barrier, rank] = ["MPI_Barrier", "MPI_Comm_rank"].map(|name| archive.mpi(name));
    let callback = archive.region("callback", USER, 1);
    archive.rank().enter(0, barrier).enter(10, callback).enter(20, rank).leave(30, rank).leave(40, callback);
    let read = archive.leave(50, barrier).at(60, UNKNOWN, &[Text("skipped")]).read();
    assert_eq!(read.activities(0), "synchronization 50, useful 60");
    let kinds: Vec<_> = read.rows.calls.iter().map(|call| call.site.kind).collect();
    assert_eq!(kinds, [CallKind::Mpi, CallKind::Region, CallKind::Runtime]);
}

#[test]
fn a_flush_covers_the_events_that_carry_its_start() {
    let mut archive = Writer::default();
    let [main, barrier] = [archive.region("main", USER, 1), archive.mpi("MPI_Barrier")];
    archive.rank().enter(0, main).at(10, FLUSH, &[Tick(40)]).enter(10, barrier).leave(50, barrier);
    archive.at(60, FLUSH, &[Tick(90)]).leave(70, main);
    assert_eq!(archive.read().activities(0), "useful 10, overhead 40, synchronization 50, useful 60, overhead 70");
}

#[test]
fn an_exit_closes_all_above_it_and_the_last_event_the_rest() {
    let mut archive = Writer::default();
    let [main, outer, inner] = ["main", "outer", "inner"].map(|name| archive.region(name, USER, 1));
    let read = archive.rank().enter(0, main).enter(10, outer).enter(20, inner).leave(30, outer).leave(40, inner).read();
    let ends: Vec<_> = read.rows.calls.iter().map(|call| (call.row.end_ns, call.site.ending)).collect();
    assert_eq!(ends, [(40, Ending::Open), (30, Ending::Exit), (30, Ending::Replaced)]);
    assert_eq!(read.diagnostics(), "entry_without_exit 1, exit_without_entry 1, unclosed_call 1");
}

#[test]
fn a_worker_is_useful_only_inside_its_team_and_outside_barriers() {
    let mut archive = Writer::default();
    let [parallel, barrier, task] = [5, 16, 20].map(|role| archive.region("construct", OPENMP, role));
    archive.rank().at(0, 53, &[Byte(OPENMP), Number(2)]).at(100, 54, &[Byte(OPENMP)]);
    archive.thread().at(10, 55, &[Number(0)]).enter(20, parallel).enter(30, barrier).enter(40, task);
    let read = archive.leave(50, task).leave(60, barrier).leave(60, parallel).at(70, 56, &[Number(0)]).read();
    assert_eq!(read.activities(0), "fork_join 100");
    let in_barrier = "synchronization 40, useful 50, synchronization 60";
    assert_eq!(
        read.activities(1),
        format!("not_created 10, fork_join 20, useful 30, {in_barrier}, fork_join 70, idle 100")
    );
}

#[test]
fn streams_run_kernels_and_copies_on_the_device_in_their_name() {
    let mut archive = Writer::default();
    let [launch, kernel] = [2, 1].map(|role| archive.region("solve", CUDA, role));
    archive.rank().enter(0, launch).leave(100, launch);
    let copy = [Number(0), Number(0), Number(4096), Number(1)];
    archive.stream("CUDA[0:7]").at(10, 47, &copy).at(20, 49, &copy[..2]).enter(30, kernel).leave(60, kernel);
    let read = archive.stream("CUDA[0:8]").stream("CUDA[1:7]").read();
    assert_eq!(read.activities(1), "not_created 10, transfer 20, idle 30, useful 60, idle 100");
    assert_eq!((read.run.facts.model(), read.run.facts.streams, read.run.facts.devices), ("CUDA".into(), 3, 2));
    let copy = read.rows.calls.iter().find(|call| call.site.kind == CallKind::Transfer).unwrap();
    assert_eq!((copy.name.as_str(), copy.row.bytes), ("Copy to device", 4096));
}

#[test]
fn other_metrics_are_events_and_a_falling_counter_is_not_counted() {
    let mut archive = Writer::default();
    for (id, name, mode, value_type) in [(0, "cpu-cycles", 0, 4), (1, "PAPI_L2_TCM", 0, 4), (2, "power", 17, 10)] {
        let name = archive.string(name);
        let storage = [Byte(0), Byte(mode), Byte(value_type), Byte(1), Number(0), Number(0)];
        archive.define(19, &[Number(id), Number(name), Number(0)].into_iter().chain(storage).collect::<Vec<_>>());
    }
    archive.define(20, &[Number(0), Byte(3), Number(0), Number(1), Number(2)]);
    archive.rank().at(0, UNKNOWN, &[]);
    for (tick, cycles, misses) in [(10, 30, 5), (20, 70, 7), (30, 60, 7)] {
        let watts = Number(1.5_f64.to_bits());
        archive.at(
            tick,
            METRIC,
            &[Number(0), Byte(3), Byte(4), Number(cycles), Byte(4), Number(misses), Byte(10), watts],
        );
    }
    let read = archive.read();
    let cycles: Vec<_> = read.rows.intervals.iter().map(|interval| interval.row.counters[1]).collect();
    assert_eq!(cycles, [30, 40, 0]);
    assert_eq!(read.diagnostics(), "counter_out_of_range 1");
    let stored = |name: &str| {
        let label = read.run.event_labels.iter().find(|label| label.label == name).unwrap();
        let events = read.rows.events.iter().filter(|event| event.event_type == label.event_type);
        (events.map(|event| event.value).collect::<Vec<_>>(), label.precision)
    };
    assert_eq!(stored("PAPI_L2_TCM"), (vec![5, 2, 0], None));
    assert_eq!(stored("power"), (vec![1500; 3], Some(3)));
}

#[test]
fn a_name_may_be_larger_than_the_window_and_hold_line_breaks() {
    let mut archive = Writer::default();
    let region = archive.region(&"a\n".repeat(100_000), USER, 1);
    let read = archive.rank().enter(0, region).leave(10, region).read();
    assert!(read.rows.calls[0].name == "a ".repeat(100_000));
}

#[test]
fn events_that_step_back_or_name_nothing_are_counted() {
    let read = Writer::default().rank().enter(0, 9).leave(30, 9).at(20, UNKNOWN, &[]).at(40, UNKNOWN, &[]).read();
    assert_eq!(read.diagnostics(), "backward_time 1, undefined_region 1");
}

#[test]
fn calling_contexts_are_refused_by_name() {
    let outcome = Writer::default().rank().at(0, 66, &[Number(0), Number(1)]).try_read(&ReadOptions::default());
    let error = outcome.err().unwrap().to_string();
    assert!(error.contains("0.evt: the events are calling contexts"), "{error}");
}

#[test]
fn regions_that_cannot_fit_into_the_memory_limit_are_refused() {
    let mut writer = Writer::default();
    for number in 0..50_000 {
        writer.mpi(&format!("f{number}"));
    }
    let options = ReadOptions { memory_limit: Some(205_000_000), ..ReadOptions::default() };
    let error = writer.rank().enter(0, 0).leave(10, 0).try_read(&options).err().unwrap().to_string();
    assert!(error.contains("its 50000 names need --memory-limit 220MB"), "{error}");
}
