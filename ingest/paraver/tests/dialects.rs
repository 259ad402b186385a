//! Writers other than Extrae, and time that is not what it seems.

use poplake_model::{Activity, Diagnostic, MemorySink, ReadOptions, Reader, Run, Severity, Stored};
use poplake_paraver::Paraver;

const HOST_AND_STREAM: &str = "LEVEL THREAD SIZE 2\nTHREAD 1.1.1\nCUDA-D0.S7\n";
const NSYS2PRV: &str = "#Paraver (04/05/2025 at 10:00):100_ns:0:1:1:(2:1)";
const TWO_THREADS: &str = "#Paraver (04/05/2025 at 10:00):100_ns:1(2):1:1(2:1)";

struct Read {
    run: Run,
    rows: Stored,
}

/// Each word of `body` is a line.
fn read(header: &str, body: &str, pcf: &str, row: &str) -> Read {
    let folder = tempfile::tempdir().unwrap();
    let trace = format!("{header}\n{}\n", body.split_whitespace().collect::<Vec<_>>().join("\n"));
    for (name, text) in [("t.prv", trace.as_str()), ("t.pcf", pcf), ("t.row", row)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let sink = MemorySink::default();
    let run = Paraver.read(&folder.path().join("t.prv"), &ReadOptions::default(), &sink).unwrap().remove(0);
    Read { run, rows: sink.into_rows() }
}

impl Read {
    /// For each thread.
    fn time_in(&self, activity: Activity) -> Vec<i64> {
        let mut times = vec![0; self.run.threads.len()];
        for interval in self.rows.intervals.iter().filter(|interval| interval.context.is(activity)) {
            times[interval.row.thread as usize] += interval.ns();
        }
        times
    }

    fn spans(&self) -> Vec<(i64, i64)> {
        self.rows.calls.iter().map(|call| (call.row.start_ns, call.row.end_ns)).collect()
    }

    fn warnings(&self) -> Vec<Diagnostic> {
        let mut rows = self.run.diagnostics.clone().into_rows();
        rows.retain(|row| row.severity == Severity::Warning);
        rows
    }

    #[track_caller]
    fn only_warning(&self, kind: &str) -> Diagnostic {
        let mut warnings = self.warnings();
        assert_eq!(warnings.iter().map(|warning| warning.kind.as_str()).collect::<Vec<_>>(), [kind]);
        warnings.remove(0)
    }
}

#[test]
fn an_ompss_task_is_not_useful_while_it_is_in_mpi_or_io() {
    let pcf = "EVENT_TYPE\n9 9000000 Runtime state\nVALUES\n5 IDLE\n6 RUNNING\n1 NOT RUNNING\n";
    let body = "1:1:1:1:1:0:20:1 2:1:1:1:1:10:9000000:6 1:1:1:1:1:20:50:12 2:1:1:1:1:40:9000000:6 1:1:1:1:1:50:100:1 \
        2:1:1:1:2:50:9000000:6 2:1:1:1:2:60:50000001:2 2:1:1:1:1:70:9000000:1 2:1:1:1:2:90:50000001:0";
    let read = read(TWO_THREADS, body, pcf, "");
    assert_eq!(read.time_in(Activity::Useful), [30, 20]);
    assert_eq!(read.run.facts.model(), "MPI+OmpSs");
}

#[test]
fn a_task_runtime_whose_tasks_cannot_be_seen_gets_a_warning() {
    let body = "1:1:1:1:1:0:100:1 2:1:1:1:1:10:9000000:7";
    for pcf in ["", "EVENT_TYPE\n0 8000000 Task\nVALUES\n1 multiply\n"] {
        let read = read(TWO_THREADS, body, pcf, "");
        assert_eq!(read.time_in(Activity::Useful), [100, 0]);
        assert!(read.only_warning("tasks_unseen").message.contains("upper bound"));
    }
}

#[test]
fn a_nosv_body_is_interrupted_by_libraries_and_its_threads_may_share_a_cpu() {
    let pcf = "EVENT_TYPE\n0 13 nOS-V subsystem of the ACTIVE thread\nVALUES\n6 Scheduler: Hungry\n11 Task: In body\n\
        EVENT_TYPE\n0 25 MPI function of the RUNNING thread\nEVENT_TYPE\n0 6 Thread: CPU affinity\n\
        EVENT_TYPE\n0 50 OpenMP subsystem\nVALUES\n1 Barrier: Join\n2 Task: Running task\n";
    let body = "2:0:1:1:1:0:6:1:13:11 2:0:1:1:1:10:25:4 2:0:1:1:1:30:25:0 2:0:1:1:1:50:13:0:6:0 \
        2:0:1:1:2:50:6:1:13:6 2:0:1:1:2:60:13:11:50:1 2:0:1:1:2:75:50:2 2:0:1:1:2:100:13:0";
    let read = read("#Paraver (19/01/38 at 03:14):100_ns:0:1:1(2:1)", body, pcf, "");
    assert_eq!(read.time_in(Activity::Useful), [30, 25]);
    assert!(read.only_warning("shared_cpus").message.contains("cpu.prv"));
}

#[test]
fn a_simulated_cpu_without_a_task_still_counts() {
    let body = "1:1:1:1:1:0:30:1 1:0:1:1:2:0:30:9 1:0:1:1:3:0:70:9 1:1:1:1:2:30:70:1 1:1:1:1:3:70:100:1";
    let read = read("#Paraver (04/05/19 at 10:00):100_ns:1(2):1:1(3:1),0", body, "", "");
    assert_eq!(read.time_in(Activity::Useful), [100, 0, 30, 40, 30]);
    assert_eq!(read.run.threads.iter().filter(|thread| thread.app == 1 && thread.ever_runs).count(), 2);
    assert_eq!((read.run.facts.host_threads, read.warnings()), (2, vec![]));
}

#[test]
fn overlapping_launches_of_one_kernel_keep_their_own_ends() {
    let body = "2:0:1:1:2:10:63000006:1 2:0:1:1:2:50:63000006:0 2:0:1:1:2:40:63000006:1 2:0:1:1:2:90:63000006:0";
    assert_eq!(read(NSYS2PRV, body, "", HOST_AND_STREAM).spans(), [(10, 50), (40, 90)]);
    let sorted = "2:0:1:1:2:10:63000006:1 2:0:1:1:2:40:63000006:1 2:0:1:1:2:50:63000006:0 2:0:1:1:2:90:63000006:0";
    assert_eq!(read(NSYS2PRV, sorted, "", HOST_AND_STREAM).time_in(Activity::Useful), [100, 80]);
}

#[test]
fn calls_that_touch_keep_their_lengths_in_any_order_of_the_file() {
    let body = "2:0:1:1:1:50:50000001:1 2:0:1:1:1:60:50000001:0 2:0:1:1:1:20:50000002:8 2:0:1:1:1:50:50000002:0";
    assert_eq!(read(NSYS2PRV, body, "", HOST_AND_STREAM).spans(), [(20, 50), (50, 60)]);
}

#[test]
fn a_copy_has_its_size() {
    let body = "2:0:1:1:2:10:63000001:3:63000002:4096 2:0:1:1:2:20:63000001:0:63000002:0 \
        2:0:1:1:2:20:63000002:64:63000001:3 2:0:1:1:2:30:63000001:0:63000002:0";
    let calls = read(NSYS2PRV, body, "", HOST_AND_STREAM).rows.calls;
    assert_eq!(calls.iter().map(|call| call.row.bytes).collect::<Vec<_>>(), [4096, 64]);
}

#[test]
fn unknown_work_on_a_stream_is_measured_but_a_kernel_s_attributes_are_not() {
    let body = "2:0:1:1:2:10:9101:64:63000006:1 2:0:1:1:2:20:63000006:0:9101:0 \
        2:0:1:1:2:30:63000050:1 2:0:1:1:2:90:63000050:0";
    let warning = read(NSYS2PRV, body, "", HOST_AND_STREAM).only_warning("unknown_stream_work");
    assert!(warning.count == 60 && warning.message.contains("63000050"), "{warning:?}");
}

#[test]
fn a_kernel_before_its_launch_gives_the_clock_s_offset() {
    let header = "#Paraver (04/05/2025 at 10:00):9000_ns:0:1:1:(2:1)";
    let body = "2:0:1:1:2:1000:63000006:1 2:0:1:1:2:2000:63000006:0 3:0:1:1:1:8000:8000:0:1:1:2:1000:1000:0:55001";
    let warning = read(header, body, "", HOST_AND_STREAM).only_warning("device_clock_skew");
    assert!(warning.message.contains("D0 7000 ns behind"), "{warning:?}");
}

#[test]
fn states_of_unknown_meaning_are_reported() {
    let unknown = read(TWO_THREADS, "1:1:1:1:1:0:100:1 1:2:1:1:2:0:50:77", "", "").only_warning("unknown_states");
    assert!(unknown.count == 50 && unknown.message.starts_with("25 %"), "{unknown:?}");
    read(TWO_THREADS, "1:1:1:1:1:0:100:1", "STATES\n0 Running\n1 Blocked\n", "").only_warning("renumbered_states");
}
