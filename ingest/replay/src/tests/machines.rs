use poplake_model::MpiOperation::*;
use proptest::prelude::*;

use super::invariants::{crossed_run, possible_run, seeded};
use super::sketch::Sketch;
use crate::machine::hardware::{Links, Machine};
use crate::machine::settings::Settings;
use crate::what_if::predictor::{Predictor, Scenario};

/// 1000 bytes take 1000 ns.
const SLOW: Settings = Settings {
    latency_ns: Some(0),
    bytes_per_ns: Some(1.0),
    cpu_speed: None,
    ranks_per_node: Some(1),
    node_latency_ns: None,
    node_bytes_per_ns: None,
    links: None,
    buses: None,
};

fn runtime_ns(sketch: &Sketch, machine: &Machine, settings: Settings) -> i64 {
    Predictor::new(&sketch.graph()).runtime_ns(&Scenario { machine: Some(machine), settings }, &[]).unwrap()
}

/// At time 0, task 0 sends to 2, and 1 to 3.
fn two_pairs() -> Sketch {
    let senders = Sketch::default().task(&[(Send, 0, 10)], 10).task(&[(Send, 0, 10)], 10);
    let tasks = senders.task(&[(Recv, 0, 20)], 20).task(&[(Recv, 0, 20)], 20);
    tasks.message((0, 0), (2, 0, 20), 1000).message((1, 0), (3, 0, 20), 1000)
}

#[test]
fn transfers_queue_for_links_and_buses() {
    let with = |settings| runtime_ns(&two_pairs(), &Machine::default(), settings);
    assert_eq!(with(SLOW), 1000);
    assert_eq!(with(Settings { buses: Some(1), ..SLOW }), 2000);
    assert_eq!(with(Settings { ranks_per_node: Some(2), ..SLOW }), 2000);
    assert_eq!(with(Settings { ranks_per_node: Some(2), links: Some(2), ..SLOW }), 1000);
    assert_eq!(with(Settings { ranks_per_node: Some(4), node_bytes_per_ns: Some(10.0), ..SLOW }), 100);
}

#[test]
fn a_collective_after_a_reduction_costs_what_it_does_alone() {
    let settings = Settings { ranks_per_node: Some(2), node_latency_ns: Some(100), ..SLOW };
    let with =
        |calls: &[_]| runtime_ns(&Sketch::default().task(calls, 20).task(calls, 20), &Machine::default(), settings);
    assert_eq!(with(&[(Reduce, 0, 20)]), 100);
    assert_eq!(with(&[(Barrier, 0, 20)]), 200);
    assert_eq!(with(&[(Reduce, 0, 10), (Barrier, 10, 20)]), 300);
}

fn links() -> impl Strategy<Value = Links> {
    (0..3u32, 0..3u32).prop_map(|(inputs, outputs)| Links::new(inputs, outputs))
}

prop_compose! {
    fn crowded_machine()(
        links in links(),
        inside_links in links(),
        ranks_per_node in 1..4u32,
        buses in 0..3u32,
        processors in 1..4u32,
    ) -> Machine {
        let settings = Settings { ranks_per_node: Some(ranks_per_node), buses: Some(buses), ..Settings::default() };
        let mut machine = Machine::default().with(&settings);
        let node = &mut machine.node_groups[0].node;
        node.links = links;
        node.inside.links = inside_links;
        node.inside.buses = buses;
        node.processors = processors;
        machine
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_machine_without_costs_is_the_ideal_network(sketch in prop_oneof![possible_run(), crossed_run()]) {
        prop_assert_eq!(runtime_ns(&sketch, &Machine::default(), Settings::default()), sketch.ideal_ns());
    }

    #[test]
    fn queues_always_drain_and_never_help(
        sketch in prop_oneof![possible_run(), crossed_run()],
        machine in crowded_machine(),
    ) {
        let settings = Settings { ranks_per_node: None, bytes_per_ns: Some(0.01), node_bytes_per_ns: Some(0.1), ..SLOW };
        prop_assert!(runtime_ns(&sketch, &machine, settings) >= sketch.ideal_ns());
    }
}
