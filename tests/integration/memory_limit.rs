//! What cannot fit into `--memory-limit` is refused at once, with the limit that would do.

use crate::support::*;

#[test]
fn threads_that_cannot_fit_are_refused_before_any_record() {
    let sandbox = Sandbox::new();
    let header = "#Paraver (01/01/2025 at 00:00):1000_ns:0:1:1(500000:1)\n";
    let advice = "wide.prv: its 500000 threads need --memory-limit 900MB, and the limit is 500 MB";
    sandbox.fails(&["ingest", &sandbox.write("wide.prv", header), "--memory-limit", "500MB"], 3, &[advice]);
    assert!(!sandbox.path("lake").exists());
}

#[test]
fn names_that_cannot_fit_are_refused_and_the_advised_limit_is_kept() {
    let sandbox = Sandbox::new();
    let trace = barrier_trace(&sandbox, "a", [100, 300]);
    let functions: String = (1..=500_000).map(|value| format!("{value} f{value}\n")).collect();
    sandbox.write("a.pcf", format!("EVENT_TYPE\n0 60000019 User function\nVALUES\n{functions}"));
    sandbox.fails(&["ingest", &trace, "--memory-limit", "250MB"], 3, &["a.prv", "names need --memory-limit 330MB"]);
    let advised = sandbox.run(&["ingest", &trace, "--memory-limit", "330MB"]);
    assert!(advised.status == 0 && !advised.stderr.contains("although the limit"), "{}", advised.stderr);
}

#[test]
fn the_threads_of_a_stored_run_count_where_it_is_measured_again() {
    let sandbox = Sandbox::new();
    let text = "#Paraver (01/01/2025 at 00:00):1000_ns:0:1:1(20000:1)\n1:1:1:1:1:0:1000:1\n";
    sandbox.ok(&["ingest", &sandbox.write("wide.prv", text)]);
    let advice = "wide: its 20000 threads need --memory-limit 230MB";
    sandbox.fails(&["metrics", "--from", "100ns", "--memory-limit", "210MB"], 3, &[advice]);
    assert_close(value(&sandbox.metrics(&["--memory-limit", "210MB"])["wide"], "runtime_ns"), 1000.0);
}

#[test]
fn windows_that_cannot_fit_are_refused_with_the_limit_that_would_do() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "a", [1_000_000, 3_000_000])]);
    let advice = "a: its 500000 windows of 2 threads need --memory-limit 1410MB";
    sandbox.fails(&["windows", "--windows", "500000", "--memory-limit", "500MB"], 3, &[advice]);
    let few = sandbox.json(&["windows", "--windows", "5", "--memory-limit", "500MB"]);
    assert_eq!(few.as_array().unwrap().len(), 5);
}
