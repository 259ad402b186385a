use poplake_model::MpiOperation::{Recv, Send};

use super::sketch::Sketch;
use crate::what_if::predictor::{Predictor, Scenario};

const LATENCY_NS: i64 = 3000;
const WORK_NS: i64 = 100_000;

/// After each stretch of work, task 0 sends to task 1, which is waiting and takes over.
fn relay(bytes: u32, bytes_per_ns: u32) -> Sketch {
    let arrival_ns = WORK_NS + LATENCY_NS + i64::from(bytes / bytes_per_ns);
    let sender = Sketch::default().task(&[(Send, WORK_NS, WORK_NS + LATENCY_NS)], WORK_NS + LATENCY_NS);
    sender.task(&[(Recv, 0, arrival_ns)], arrival_ns + WORK_NS).message((0, WORK_NS), (1, 0, arrival_ns), bytes)
}

fn assert_near(value: f64, expected: f64) {
    assert!((value / expected - 1.0).abs() < 0.03, "{value} is not near {expected}");
}

#[test]
fn the_fit_finds_the_network_that_made_the_run() {
    let fit = Predictor::new(&relay(20_000, 2).graph()).fit(&Scenario::default()).unwrap();
    assert_near(fit.latency_ns as f64, LATENCY_NS as f64);
    assert_near(fit.bytes_per_ns, 2.0);
    assert!(fit.span_error.abs() < 0.002 && fit.call_error < 0.002, "{fit:?}");
}

#[test]
fn a_run_without_bytes_gets_no_bandwidth() {
    let fit = Predictor::new(&relay(0, 2).graph()).fit(&Scenario::default()).unwrap();
    assert_eq!(fit.bytes_per_ns, f64::INFINITY);
}

#[test]
fn the_knee_is_where_five_percent_are_left_to_gain() {
    let graph = relay(20_000, 2).graph();
    let predictor = Predictor::new(&graph);
    let fit = predictor.fit(&Scenario::default()).unwrap();
    let sweeps = predictor.sweeps(&Scenario::default(), &fit).unwrap();
    // The cost is 5 % of the runtime when it is a nineteenth of the rest.
    assert_near(sweeps.bandwidth.knee.unwrap().0, 20_000.0 / (203_000.0 / 19.0));
    assert_near(sweeps.latency.knee.unwrap().0, 210_000.0 / 19.0);
}
