use poplake_model::{ABSENT, Activity, Batcher, CallKind, Ending, MemorySink, MpiOperation, Run, Stored, Thread};

use crate::{Callee, Counter, Detail, Flattener, conclude};

/// Flattens one task of two threads, which lasts 100 ns.
fn flatten(changes: impl FnOnce(&mut Flattener)) -> (Run, Stored) {
    let threads = vec![Thread::host(1, 1, "first".into()), Thread::host(1, 2, "worker".into())];
    let sink = MemorySink::default();
    let mut flattener = Flattener::new(Batcher::new(&sink, &threads));
    flattener.begin_tasks(0..2);
    changes(&mut flattener);
    flattener.end_tasks(100).unwrap();
    let part = flattener.finish().unwrap();
    let mut run = Run { threads, ..Run::default() };
    conclude(vec![part], None, &mut run);
    (run, sink.into_rows())
}

fn region(value: u64) -> Callee {
    Callee { event_type: 1, value, kind: CallKind::Region }
}

#[test]
fn a_task_is_in_mpi_while_its_worker_is() {
    let (run, stored) = flatten(|flattener| {
        let callee = Callee { event_type: 2, value: MpiOperation::Init.id(), kind: CallKind::Mpi };
        flattener.enter_mpi(1, 20, callee, || "MPI_Init".into());
        assert!(flattener.leave_mpi(1, 50, Ending::Exit));
        assert!(!flattener.leave_mpi(1, 50, Ending::Exit));
    });
    let in_mpi = stored.intervals.iter().filter(|interval| interval.context.task_in_mpi);
    assert_eq!(in_mpi.map(|it| (it.row.thread, it.row.start_ns, it.row.end_ns)).collect::<Vec<_>>(), [(0, 20, 50)]);
    assert_eq!((run.facts.model().as_str(), run.facts.mpi_init_ns), ("MPI", Some(50)));
}

#[test]
fn regions_may_overlap_without_nesting() {
    let (_, stored) = flatten(|flattener| {
        flattener.enter(1, 10, region(1), || "load".into()).unwrap();
        flattener.enter(1, 30, region(2), || "solve".into()).unwrap();
        flattener.leave_where(1, 50, CallKind::Region, Ending::Exit, |call| call.site.value == 1);
        flattener.end_thread(1, 90);
    });
    let paths = stored.intervals.iter().filter_map(|it| Some((it.ns(), it.region_path.as_deref()?)));
    assert_eq!(paths.collect::<Vec<_>>(), [(20, "load"), (20, "load\nsolve"), (40, "solve")]);
    assert_eq!(stored.calls.iter().map(|call| call.site.ending).collect::<Vec<_>>(), [Ending::Exit, Ending::Open]);
}

#[test]
fn a_reading_covers_the_useful_time_since_the_counters_restarted() {
    let (_, stored) = flatten(|flattener| {
        flattener.set_activity(0, 0, Activity::Useful);
        flattener.restart_counters(0, 10);
        flattener.set_activity(0, 15, Activity::Useful);
        flattener.set_activity(0, 20, Activity::Io);
        flattener.set_activity(0, 70, Activity::Useful);
        flattener.read_counter(0, 100, Counter::Instructions, 400);
    });
    let first = stored.intervals.iter().filter(|it| it.row.thread == 0);
    assert_eq!(first.map(|it| it.row.counters[0]).collect::<Vec<_>>(), [ABSENT, 100, 0, 300]);
}

#[test]
fn a_file_keeps_its_name_and_position_from_call_to_call() {
    let (_, stored) = flatten(|flattener| {
        let file = (Detail::File, flattener.file_id("out.dat".into()));
        let calls = [("open", file), ("write", (Detail::Bytes, 8)), ("write()", (Detail::Bytes, 4))];
        for ((name, (detail, value)), step) in calls.into_iter().zip(1..) {
            let callee = Callee { event_type: 3, value: step as u64, kind: CallKind::PosixIo };
            flattener.enter(0, 10 * step, callee, || name.into()).unwrap();
            let details = &mut flattener.innermost_call(0, CallKind::PosixIo).unwrap().details;
            details.set(Detail::Descriptor, 5);
            details.set(detail, value);
            flattener.leave(0, 10 * step + 5, callee, Ending::Exit);
        }
    });
    assert_eq!(stored.io_calls.iter().map(|call| call.position).collect::<Vec<_>>(), [None, Some(0), Some(8)]);
    assert!(stored.io_calls.iter().all(|call| call.file.as_deref() == Some("out.dat")));
}
