use poplake_model::MpiOperation::*;
use poplake_model::{Cause, Diagnostic, Doubt, Severity};

use super::sketch::{LARGE, Sketch};
use crate::run::network::Network;

fn late_receiver(bytes: u32) -> Sketch {
    let tasks = Sketch::default().task(&[(Send, 100, 600)], 1200).task(&[(Recv, 400, 700)], 1200);
    tasks.message((0, 100), (1, 400, 700), bytes)
}

fn diagnostic(sketch: &Sketch, kind: &str) -> Option<Diagnostic> {
    sketch.graph().ideal().diagnostics().into_rows().into_iter().find(|diagnostic| diagnostic.kind == kind)
}

#[test]
fn a_small_send_does_not_wait_for_a_late_receiver() {
    assert_eq!(late_receiver(32_767).ideal_ns(), 900);
}

#[test]
fn a_large_send_waits_for_a_late_receiver() {
    let graph = late_receiver(32_768).graph();
    let replay = graph.ideal();
    assert_eq!(replay.runtime_ns(), 1000);
    let wait = replay.steps(0).next().unwrap().ideal.unwrap();
    assert_eq!((wait.cause, wait.blamed_task, wait.ns), (Cause::LateReceiver, 2, 300));
    let path: Vec<_> =
        replay.critical_path().iter().map(|piece| (piece.task, piece.ideal_start_ns, piece.ideal_end_ns)).collect();
    assert_eq!(path, [(2, 0, 400), (1, 400, 1000)]);
    let timeline = replay.into_timeline();
    assert_eq!([50, 200, 500, 600, 1200].map(|real| timeline.time_of(1, real)), [50, 200, 400, 400, 1000]);
}

#[test]
fn a_non_blocking_receive_posts_at_its_own_call() {
    let sketch = Sketch::default()
        .task(&[(Send, 100, 600)], 1200)
        .task(&[(Irecv, 300, 350), (Wait, 900, 1100)], 1200)
        .message((0, 100), (1, 350, 1100), LARGE);
    assert_eq!(sketch.ideal_ns(), 950);
}

#[test]
fn only_the_root_waits_in_a_reduction_and_everyone_in_a_broadcast() {
    let with = |call| Sketch::default().task(&[(call, 100, 200)], 1000).task(&[(call, 400, 900)], 1000);
    assert_eq!(with(Reduce).ideal_ns(), 900);
    assert_eq!(with(Bcast).ideal_ns(), 1200);
}

#[test]
fn a_non_blocking_collective_waits_at_the_next_plain_wait() {
    let sketch = Sketch::default()
        .task(&[(Ibarrier, 100, 110), (Wait, 200, 600)], 1000)
        .task(&[(Ibarrier, 500, 510), (Wait, 520, 600)], 700);
    assert_eq!(sketch.ideal_ns(), 900);
}

#[test]
fn buffered_large_sends_that_face_each_other_are_repaired() {
    let calls = [(Send, 100, 150), (Recv, 200, 300)];
    let tasks = Sketch::default().task(&calls, 400).task(&calls, 400);
    let graph = tasks.message((0, 100), (1, 200, 300), LARGE).message((1, 100), (0, 200, 300), LARGE).graph();
    let replay = graph.ideal();
    assert_eq!(replay.runtime_ns(), 300);
    assert!(replay.repair().unwrap().contains("task 1 waits in MPI_Send at 100 ns for task 2"));
}

#[test]
fn collectives_of_a_cut_trace_line_up_where_they_overlap() {
    let cut = Sketch { is_cut: true, ..Sketch::default() };
    let sketch = cut.task(&[(Barrier, 10, 20), (Barrier, 100, 500)], 700).task(&[(Barrier, 400, 500)], 600);
    assert_eq!(sketch.ideal_ns(), 600);
    assert_eq!(diagnostic(&sketch, "incomplete_collective").unwrap().count, 1);
}

#[test]
fn a_collective_that_ends_before_a_needed_member_enters_shows_skew() {
    let root_is_late = |call| Sketch::default().task(&[(call, 100, 150)], 1000).task(&[(call, 400, 450)], 1000);
    let root_is_early = |call| Sketch::default().task(&[(call, 400, 450)], 1000).task(&[(call, 100, 150)], 1000);
    let skew = diagnostic(&root_is_late(Allreduce), "clock_skew").unwrap();
    assert_eq!(skew.affects, Doubt::All);
    assert!(skew.message.contains("rank 1 by 250 ns"), "{}", skew.message);

    let is_skewed = |sketch| diagnostic(&sketch, "clock_skew").is_some();
    assert_eq!([Bcast, Reduce, Scan].map(root_is_late).map(is_skewed), [true, false, false]);
    assert_eq!([Bcast, Reduce, Scan].map(root_is_early).map(is_skewed), [false, true, false]);
}

#[test]
fn a_call_without_a_message_is_a_note_unless_it_waited() {
    let receiving_for = |length_ns: i64| {
        let sketch = Sketch::default().task(&[(Recv, 0, length_ns)], 10_000_000).task(&[], 10_000_000);
        let diagnostic = diagnostic(&sketch, "call_without_message").unwrap();
        (diagnostic.severity, diagnostic.affects)
    };
    assert_eq!(receiving_for(2_000), (Severity::Note, Doubt::None));
    assert_eq!(receiving_for(5_000_000), (Severity::Warning, Doubt::Replay));
}

#[test]
fn latency_and_bandwidth_cost_what_they_do_in_dimemas() {
    let network = Network { latency_ns: 200, bytes_per_ns: 1.0, cpu_speed: 1.0 };
    let tasks = Sketch::default().task(&[(Send, 100, 110)], 110).task(&[(Recv, 0, 120)], 120);
    let pair = tasks.message((0, 100), (1, 0, 120), 1000).graph();
    assert_eq!(pair.run(network, &[]).runtime_ns(), 1300);
    assert_eq!(pair.run(Network { cpu_speed: 2.0, ..network }, &[]).runtime_ns(), 1250);

    let allreduce = |tasks| (0..tasks).fold(Sketch::default(), |sketch, _| sketch.task(&[(Allreduce, 0, 10)], 10));
    assert_eq!([4, 5].map(|tasks| allreduce(tasks).graph().run(network, &[]).runtime_ns()), [2400, 3600]);
}
