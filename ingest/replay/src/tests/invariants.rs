use poplake_model::Message;
use poplake_model::MpiOperation::{Barrier, Recv, Send};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::sketch::{LARGE, SMALL, Sketch, SketchedTask};
use crate::link::edge::Source;
use crate::run::replay::Replay;

const TASKS: u32 = 4;

/// A barrier if it has no bytes.
#[derive(Clone, Debug)]
struct Operation {
    sender: u32,
    receiver: u32,
    bytes: Option<u32>,
    /// What each task computes before it.
    delays_ns: [i64; TASKS as usize],
    transfer_ns: i64,
}

prop_compose! {
    fn operation()(
        sender in 0..TASKS,
        distance in 1..TASKS,
        bytes in prop::sample::select(vec![None, Some(LARGE), Some(SMALL), Some(SMALL)]),
        delays_ns in prop::array::uniform4(1..50i64),
        transfer_ns in 0..30i64,
    ) -> Operation {
        Operation { sender, receiver: (sender + distance) % TASKS, bytes, delays_ns, transfer_ns }
    }
}

/// A run that could have happened: operations take place one after another.
pub fn possible_run() -> impl Strategy<Value = Sketch> {
    let idle = Sketch { tasks: vec![SketchedTask::default(); TASKS as usize], ..Sketch::default() };
    prop::collection::vec(operation(), 0..40).prop_map(move |operations| operations.iter().fold(idle.clone(), perform))
}

/// A run whose tracer paired each receive with another message's send.
pub fn crossed_run() -> impl Strategy<Value = Sketch> {
    (possible_run(), 0..40usize).prop_map(|(mut sketch, turn)| {
        let true_pairs = sketch.messages.clone();
        for (index, message) in sketch.messages.iter_mut().enumerate() {
            let other = true_pairs[(index + turn) % true_pairs.len()];
            *message = Message { sender: other.sender, send_ns: other.send_ns, ..*message };
        }
        sketch
    })
}

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn perform(mut sketch: Sketch, operation: &Operation) -> Sketch {
    let Operation { sender, receiver, bytes, delays_ns, transfer_ns } = *operation;
    let callers = match bytes {
        Some(_) => vec![(sender, Send), (receiver, Recv)],
        None => (0..TASKS).map(|task| (task, Barrier)).collect(),
    };
    let entry_of = |task: u32| sketch.tasks[task as usize].end_ns + delays_ns[task as usize];
    let entries: Vec<i64> = callers.iter().map(|&(task, _)| entry_of(task)).collect();
    let exit = entries.iter().max().unwrap() + transfer_ns;
    for (&(task, call), &entry) in callers.iter().zip(&entries) {
        sketch.tasks[task as usize].calls.push((call, entry, exit));
        sketch.tasks[task as usize].end_ns = exit;
    }
    match bytes {
        Some(bytes) => sketch.message((sender, entries[0]), (receiver, entries[1], exit), bytes),
        None => sketch,
    }
}

fn path_ns(replay: &Replay) -> i64 {
    replay.critical_path().iter().map(|piece| piece.ideal_end_ns - piece.ideal_start_ns).sum()
}

fn outside_calls_ns(task: &SketchedTask) -> i64 {
    task.end_ns - task.calls.iter().map(|(_, entry, exit)| exit - entry).sum::<i64>()
}

fn renumbered(mut sketch: Sketch) -> Sketch {
    sketch.tasks.reverse();
    for message in &mut sketch.messages {
        message.sender = TASKS - 1 - message.sender;
        message.receiver = TASKS - 1 - message.receiver;
    }
    sketch
}

/// The run as it goes on the ideal network.
fn idealised(sketch: &Sketch) -> Sketch {
    let graph = sketch.graph();
    let timeline = graph.ideal().into_timeline();
    let mut ideal = Sketch::default();
    for (task, measured) in (0..).zip(&sketch.tasks) {
        let operations = (0..).zip(&measured.calls).map(|(call, (operation, ..))| (call, *operation));
        let calls: Vec<_> = operations
            .map(|(call, operation)| (operation, timeline.entry(task, call), timeline.exit(task, call)))
            .collect();
        ideal = ideal.task(&calls, timeline.time_of(task + 1, measured.end_ns));
        for edge in &graph.edges[task as usize] {
            if let Source::Send { task: sender, call: send, bytes, .. } = edge.source() {
                let (post_ns, receive_ns) = timeline.span_of(task + 1, edge.call);
                ideal = ideal.message((sender, timeline.entry(sender, send)), (task, post_ns, receive_ns), bytes);
            }
        }
    }
    ideal
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_ideal_runtime_lies_between_the_longest_work_and_the_real_runtime(sketch in possible_run()) {
        let longest_work_ns = sketch.tasks.iter().map(outside_calls_ns).max().unwrap();
        prop_assert!((longest_work_ns..=sketch.graph().measured_runtime_ns()).contains(&sketch.ideal_ns()));
    }

    #[test]
    fn the_numbers_of_tasks_change_nothing(sketch in possible_run()) {
        prop_assert_eq!(sketch.ideal_ns(), renumbered(sketch).ideal_ns());
    }

    #[test]
    fn an_ideal_run_is_its_own_replay(sketch in possible_run()) {
        prop_assert_eq!(idealised(&sketch).ideal_ns(), sketch.ideal_ns());
    }

    #[test]
    fn the_critical_path_is_as_long_as_the_replay(sketch in prop_oneof![possible_run(), crossed_run()]) {
        let graph = sketch.graph();
        let replay = graph.ideal();
        prop_assert_eq!(path_ns(&replay), replay.runtime_ns());
    }

    #[test]
    fn measured_costs_give_the_measured_run(sketch in prop_oneof![possible_run(), crossed_run()]) {
        let graph = sketch.graph();
        prop_assert_eq!(graph.as_measured(&[]).runtime_ns(), graph.measured_runtime_ns());
    }
}
