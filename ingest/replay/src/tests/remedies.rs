use poplake_model::MpiOperation::{Barrier, Finalize};
use poplake_model::{Array, MemoryBudget};

use super::sketch::Sketch;
use crate::pace::Change;
use crate::what_if::combine::combine;
use crate::what_if::remedy::{Burst, Remedy};

const BARRIER_NS: i64 = 10;

/// A run in which each round has a burst of the given length on each task, and then a barrier.
fn rounds(lengths_ns: &[[i64; 2]]) -> (Sketch, Vec<Burst>) {
    let mut calls = [Vec::new(), Vec::new()];
    let mut bursts = Vec::new();
    let mut start_ns = 0;
    for (round, lengths_ns) in (0..).zip(lengths_ns) {
        let exit_ns = start_ns + lengths_ns.iter().max().unwrap() + BARRIER_NS;
        for (task, length_ns) in (1..).zip(lengths_ns) {
            bursts.push(Burst { task, round, start_ns, end_ns: start_ns + length_ns, instructions: None });
            calls[task as usize - 1].push((Barrier, start_ns + length_ns, exit_ns));
        }
        start_ns = exit_ns;
    }
    (Sketch::default().task(&calls[0], start_ns).task(&calls[1], start_ns), bursts)
}

fn changes(remedy: Remedy, bursts: &[Burst]) -> Array<Change> {
    combine(&[(remedy, bursts)], &MemoryBudget::default())
}

fn predicted_ns(lengths_ns: &[[i64; 2]], remedy: Remedy) -> i64 {
    let (sketch, bursts) = rounds(lengths_ns);
    let graph = sketch.graph();
    graph.measured_runtime_ns() - graph.gain_ns(&changes(remedy, &bursts))
}

fn runtime_ns(lengths_ns: &[[i64; 2]]) -> i64 {
    rounds(lengths_ns).0.graph().measured_runtime_ns()
}

#[test]
fn a_remedy_predicts_the_run_that_really_has_it() {
    let measured = [[100, 300], [900, 300], [100, 300]];
    assert_eq!(predicted_ns(&measured, Remedy::Faster(2.0)), runtime_ns(&[[50, 150], [450, 150], [50, 150]]));
    assert_eq!(predicted_ns(&measured, Remedy::Balanced), runtime_ns(&[[200, 200], [600, 600], [200, 200]]));
    assert_eq!(predicted_ns(&measured, Remedy::WithoutNoise), runtime_ns(&[[100, 300]; 3]));
}

#[test]
fn each_of_several_remedies_works_on_what_the_one_before_leaves() {
    let (sketch, bursts) = rounds(&[[100, 300], [900, 300], [100, 300]]);
    let beginning = [Burst { end_ns: 120, ..bursts[1] }];
    let plan = [(Remedy::WithoutNoise, &bursts[..]), (Remedy::Faster(6.0), &beginning), (Remedy::Balanced, &bursts)];
    let graph = sketch.graph();
    let expected_ns = runtime_ns(&[[150, 150], [200, 200], [200, 200]]);
    assert_eq!(graph.measured_runtime_ns() - graph.gain_ns(&combine(&plan, graph.budget())), expected_ns);
}

#[test]
fn a_long_burst_with_more_instructions_is_no_noise() {
    let (_, mut bursts) = rounds(&[[100, 300], [900, 300], [100, 300]]);
    for burst in &mut bursts {
        burst.instructions = Some(2 * (burst.end_ns - burst.start_ns));
    }
    assert_eq!(changes(Remedy::WithoutNoise, &bursts), []);
}

#[test]
fn work_off_the_critical_path_gains_nothing() {
    let (sketch, bursts) = rounds(&[[100, 300]]);
    assert_eq!(sketch.graph().gain_ns(&changes(Remedy::Faster(2.0), &bursts[..1])), 0);
}

#[test]
fn the_wait_in_finalize_shrinks_with_the_last_task() {
    let sketch = Sketch::default().task(&[(Finalize, 100, 310)], 310).task(&[(Finalize, 300, 310)], 310);
    let slowest = Burst { task: 2, round: 0, start_ns: 0, end_ns: 300, instructions: None };
    assert_eq!(sketch.graph().gain_ns(&changes(Remedy::Faster(2.0), &[slowest])), 150);
}
