use poplake_model::{Call, Cause, Place};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::edge::{Edge, Source};
use crate::rules::Rule;
use crate::*;

const SEND: u32 = 1;
const RECV: u32 = 2;
const IRECV: u32 = 4;
const WAIT: u32 = 5;
const BCAST: u32 = 7;
const BARRIER: u32 = 8;
const REDUCE: u32 = 9;
const ALLREDUCE: u32 = 10;
const IBARRIER: u32 = 156;

/// Each task is its (call, entry, exit) list and its end; each message is (sender, send, receiver, post, receive, bytes).
/// Collectives are on the world, with the last task as root.
type Calls = Vec<(u32, i64, i64)>;
type Messages = Vec<(u32, i64, u32, i64, i64, u32)>;

fn program(tasks: &[(Calls, i64)], messages: &Messages) -> Program {
    let task = |(index, (calls, end_ns)): (usize, &(Calls, i64))| {
        let mut task = Task { end_ns: *end_ns, ..Task::default() };
        for &(value, entry, exit) in calls {
            let is_root = index == tasks.len() - 1;
            task.push(
                &Call { communicator: 1, bytes: 1000, is_root, ..Call::new(0, value, entry, exit, 0) },
                Rule::of(value),
            );
        }
        task
    };
    let transfer = |&(sender, send_ns, receiver, post_ns, receive_ns, bytes)| Transfer {
        sender,
        receiver,
        send_ns,
        post_ns,
        receive_ns,
        bytes,
    };
    Program {
        duration_ns: tasks.iter().map(|task| task.1).max().unwrap(),
        tasks: tasks.iter().enumerate().map(task).collect(),
        transfers: vec![messages.iter().map(transfer).collect()],
        sites: (0..256).map(|value| CallSite::new(value, false, Place::default())).collect(),
        communicators: [(1, (0..tasks.len() as u32).collect())].into_iter().collect(),
        is_cut: false,
    }
}

fn graph(tasks: &[(Calls, i64)], messages: &Messages) -> Graph {
    Graph::link(program(tasks, messages), DEFAULT_EAGER_LIMIT).unwrap()
}

fn ideal(tasks: &[(Calls, i64)], messages: &Messages) -> i64 {
    graph(tasks, messages).run(Network::default()).runtime_ns()
}

#[test]
fn a_large_send_waits_for_a_late_receiver_and_a_small_one_does_not() {
    let tasks = [(vec![(SEND, 100, 600)], 1200), (vec![(RECV, 400, 700)], 1200)];
    assert_eq!(ideal(&tasks, &vec![(0, 100, 1, 400, 700, 32_767)]), 900);
    let graph = graph(&tasks, &vec![(0, 100, 1, 400, 700, 32_768)]);
    let replay = graph.run(Network::default());
    assert_eq!(replay.runtime_ns(), 1000);
    let wait = replay.steps(0).next().unwrap().ideal.unwrap();
    assert_eq!((wait.cause, wait.blamed_task, wait.ns), (Cause::LateReceiver, 2, 300));
    let path: Vec<_> =
        replay.critical_path().iter().map(|piece| (piece.task, piece.ideal_start_ns, piece.ideal_end_ns)).collect();
    assert_eq!(path, [(2, 0, 400), (1, 400, 1000)]);
    assert_eq!([50, 200, 500, 600, 1200].map(|real| replay.ideal_time(0, real)), [50, 200, 400, 400, 1000]);
}

#[test]
fn a_non_blocking_receive_posts_at_its_own_call() {
    let tasks = [(vec![(SEND, 100, 600)], 1200), (vec![(IRECV, 300, 350), (WAIT, 900, 1100)], 1200)];
    assert_eq!(ideal(&tasks, &vec![(0, 100, 1, 350, 1100, 65_536)]), 950);
}

#[test]
fn only_the_root_waits_in_a_reduction_and_everyone_in_a_broadcast() {
    let with = |call| ideal(&[(vec![(call, 100, 200)], 1000), (vec![(call, 400, 900)], 1000)], &vec![]);
    assert_eq!((with(REDUCE), with(BCAST)), (900, 1200));
}

#[test]
fn a_non_blocking_collective_waits_at_the_next_plain_wait() {
    let early = (vec![(IBARRIER, 100, 110), (WAIT, 200, 600)], 1000);
    assert_eq!(ideal(&[early, (vec![(IBARRIER, 500, 510), (WAIT, 520, 600)], 700)], &vec![]), 900);
}

#[test]
fn buffered_large_sends_that_face_each_other_are_repaired() {
    let task = (vec![(SEND, 100, 150), (RECV, 200, 300)], 400);
    let graph = graph(&[task.clone(), task], &vec![(0, 100, 1, 200, 300, 65_536), (1, 100, 0, 200, 300, 65_536)]);
    let replay = graph.run(Network::default());
    assert_eq!(replay.runtime_ns(), 300);
    assert!(replay.repair().unwrap().contains("task 1 waits in a call at 100 ns for task 2"));
}

#[test]
fn collectives_of_a_cut_trace_line_up_where_they_overlap() {
    let tasks = [(vec![(BARRIER, 10, 20), (BARRIER, 100, 500)], 700), (vec![(BARRIER, 400, 500)], 600)];
    let graph = Graph::link(Program { is_cut: true, ..program(&tasks, &vec![]) }, DEFAULT_EAGER_LIMIT).unwrap();
    assert_eq!(graph.run(Network::default()).runtime_ns(), 600);
    assert_eq!(graph.collectives.incomplete, 1);
}

#[test]
fn what_if_runs_match_dimemas() {
    let network = Network { latency_ns: 200, bytes_per_ns: 1.0, cpu_speed: 1.0 };
    let pair = graph(&[(vec![(SEND, 100, 110)], 110), (vec![(RECV, 0, 120)], 120)], &vec![(0, 100, 1, 0, 120, 1000)]);
    assert_eq!(pair.run(network).runtime_ns(), 1300);
    assert_eq!(pair.run(Network { cpu_speed: 2.0, ..network }).runtime_ns(), 1250);
    let allreduce = |tasks| graph(&vec![(vec![(ALLREDUCE, 0, 10)], 10); tasks], &vec![]).run(network).runtime_ns();
    assert_eq!((allreduce(4), allreduce(5)), (2400, 3600));
}

/// A run that could have happened: operations take place one after another, each with random delays.
fn random_run() -> impl Strategy<Value = (Vec<(Calls, i64)>, Messages)> {
    let operation = (0..4u32, 1..4u32, 0..4u8, prop::array::uniform4(1..50i64), 0..30i64);
    prop::collection::vec(operation, 0..40).prop_map(|operations| {
        let mut tasks = vec![(Calls::new(), 0); 4];
        let mut messages = Messages::new();
        for (first, distance, kind, delays, transfer) in operations {
            let second = (first + distance) % 4;
            let callers = if kind == 0 {
                (0..4).map(|task| (task, BARRIER)).collect()
            } else {
                vec![(first, SEND), (second, RECV)]
            };
            let entries: Vec<i64> =
                callers.iter().map(|&(task, _)| tasks[task as usize].1 + delays[task as usize]).collect();
            let exit = entries.iter().max().unwrap() + transfer;
            for (&(task, call), &entry) in callers.iter().zip(&entries) {
                tasks[task as usize].0.push((call, entry, exit));
                tasks[task as usize].1 = exit;
            }
            if kind > 0 {
                messages.push((first, entries[0], second, entries[1], exit, if kind == 1 { 65_536 } else { 8 }));
            }
        }
        (tasks, messages)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn invariants_hold((tasks, messages) in random_run()) {
        let graph = graph(&tasks, &messages);
        let replay = graph.run(Network::default());
        let runtime = replay.runtime_ns();
        let outside = |(calls, end): &(Calls, i64)| end - calls.iter().map(|call| call.2 - call.1).sum::<i64>();
        prop_assert!(tasks.iter().map(outside).max().unwrap() <= runtime && runtime <= graph.program.duration_ns);
        prop_assert_eq!(replay.critical_path().iter().map(|piece| piece.ideal_end_ns - piece.ideal_start_ns).sum::<i64>(), runtime);

        let reversed: Vec<_> = tasks.iter().rev().cloned().collect();
        prop_assert_eq!(ideal(&reversed, &messages.iter().map(|m| (3 - m.0, m.1, 3 - m.2, m.3, m.4, m.5)).collect()), runtime);

        let again = |(task, (calls, end)): (u32, &(Calls, i64))| {
            let spans = (0..).zip(calls).map(|(index, call)| (call.0, replay.ideal_span(task, index)));
            (spans.map(|(value, (entry, exit))| (value, entry, exit)).collect(), replay.ideal_time(task, *end))
        };
        let ideal_tasks: Vec<_> = (0..).zip(&tasks).map(again).collect();
        let ideal_message = |(receiver, edge): (u32, &Edge)| {
            let Source::Send { task, call, bytes, .. } = edge.source() else { return None };
            let (post, receive) = replay.ideal_span(receiver, edge.call);
            Some((task, replay.ideal_span(task, call).0, receiver, post, receive, bytes))
        };
        let edges = (0..).zip(&graph.edges).flat_map(|(task, edges)| edges.iter().map(move |edge| (task, edge)));
        prop_assert_eq!(ideal(&ideal_tasks, &edges.filter_map(ideal_message).collect()), runtime);
    }

    #[test]
    fn crossed_messages_never_stop_the_replay((tasks, mut messages) in random_run(), turn in 0..40usize) {
        let sends: Vec<_> = messages.iter().map(|message| (message.0, message.1)).collect();
        for (index, message) in messages.iter_mut().enumerate() {
            (message.0, message.1) = sends[(index + turn) % sends.len()];
        }
        let graph = graph(&tasks, &messages);
        let replay = graph.run(Network::default());
        let path: i64 = replay.critical_path().iter().map(|piece| piece.ideal_end_ns - piece.ideal_start_ns).sum();
        prop_assert_eq!(path, replay.runtime_ns());
    }
}
