//! Iterations, phases and findings, from the lake. `query/structure` tests them on planted causes.

use rstest::rstest;
use serde_json::{Value, json};

use crate::support::*;

fn count(sandbox: &Sandbox, source: &str) -> i64 {
    sandbox.sql(&format!("SELECT count(*) AS rows FROM {source}"))[0]["rows"].as_i64().unwrap()
}

fn causes(sandbox: &Sandbox, flags: &[&str]) -> Vec<Value> {
    let findings = sandbox.json(&[&["findings"], flags].concat());
    findings.as_array().unwrap().iter().map(|finding| finding["cause"].clone()).collect()
}

#[rstest]
#[case("lulesh/lulesh_8.prv.gz", 10)]
#[case("lulesh_hybrid", 2)]
#[case("stencil_strong", 20)]
fn iterations_are_counted_and_leave_no_gaps(#[case] input: &str, #[case] iterations: i64) {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace(&format!("recorded/{input}"))]);
    assert_eq!(count(&sandbox, "iterations"), iterations * count(&sandbox, "runs"));
    let neighbours = "iterations a JOIN iterations b ON a.run_id = b.run_id AND a.iteration + 1 = b.iteration";
    assert_eq!(count(&sandbox, &format!("{neighbours} WHERE a.end_ns <> b.start_ns")), 0);
    for metrics in sandbox.metrics(&[]).values() {
        assert_eq!(value(metrics, "iterations"), iterations as f64);
    }
}

#[test]
fn a_run_without_a_loop_says_why() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "once", [100, 900])]);
    assert_eq!(count(&sandbox, "iterations"), 0);
    assert!(sandbox.metrics(&[])["once"]["iterations"].1.starts_with("no main loop: "));
    sandbox.fails(&["metrics", "--iterations"], 2, &["once", "no main loop"]);
    assert_eq!(causes(&sandbox, &[]), ["uneven_work"]);
}

#[test]
fn a_named_marker_replaces_the_loop_of_a_stored_run() {
    let sandbox = Sandbox::new();
    let input = trace("recorded/lulesh/lulesh_8.prv.gz");
    sandbox.ok(&["ingest", &input]);
    sandbox.ok(&["ingest", &input, "--loop-marker", "mpi_waitall"]);
    let marked = count(&sandbox, "iterations");
    assert!((29..=31).contains(&marked), "three exchanges in each of 10 steps, not {marked}");
    sandbox.ok(&["recompute", "--force"]);
    assert_eq!(count(&sandbox, "iterations"), marked);
    sandbox.ok(&["ingest", &input, "--loop-marker", "absent"]);
    assert!(sandbox.metrics(&[])["lulesh_8"]["iterations"].1.contains("absent comes less than twice"));
}

#[rstest]
fn bursts_are_those_of_the_intervals(#[values("lulesh_hybrid", "no_counters", "user_events", "cut")] input: &str) {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace(&format!("recorded/{input}"))]);
    let columns = "run_id, app, task, thread, start_ns, end_ns, region";
    for (one, other) in [("bursts", "_bursts"), ("_bursts", "bursts")] {
        assert_eq!(count(&sandbox, &format!("(SELECT {columns} FROM {one} EXCEPT SELECT {columns} FROM {other})")), 0);
    }
    let instructions = |source: &str| sandbox.sql(&format!("SELECT sum(instructions) AS all FROM {source}"));
    assert_eq!(instructions("bursts"), instructions("intervals WHERE state = 'Running'"));
}

#[test]
fn a_phase_is_a_region() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("recorded/lulesh/lulesh_8.prv.gz")]);
    let phase = &sandbox.sql("SELECT name, time_ns FROM phases ORDER BY time_ns DESC")[0];
    let metrics = &sandbox.metrics(&["--region", phase["name"].as_str().unwrap(), "--iterations"])["lulesh_8"];
    assert_eq!(value(metrics, "useful_total_ns"), phase["time_ns"].as_f64().unwrap());
}

#[rstest]
#[case("pipeline", "dependences")]
#[case("shutdown", "untraced")]
fn the_first_finding_in_the_loop_is_what_the_program_was_written_to_show(#[case] input: &str, #[case] cause: &str) {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace(&format!("recorded/{input}"))]);
    assert_eq!(causes(&sandbox, &[]).iter().find(|cause| *cause != "start_up").unwrap(), cause);
}

#[test]
fn findings_name_ranks_and_not_the_bars_that_show_them() {
    let sandbox = Sandbox::new();
    let ranks = 1024;
    let mut text = format!("#Paraver (01/01/2025 at 00:00):1000_ns:0:1:{ranks}({})\n", vec!["1:1"; ranks].join(","));
    for task in 1..=ranks {
        text += &format!("1:0:1:{task}:1:0:{}:1\n", if task == 701 { 1000 } else { 500 });
    }
    sandbox.ok(&["ingest", &sandbox.write("wide.prv", text)]);
    let first = &sandbox.json(&["findings"])[0];
    assert_eq!((&first["cause"], &first["place"]["ranks"]), (&json!("uneven_work"), &json!([700])));
}

#[test]
fn the_report_has_the_new_columns_after_the_old() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["analyze", &trace("recorded/pipeline")]);
    let header = sandbox.read("report/findings.csv").lines().next().unwrap().to_owned();
    assert!(header.ends_with("headline,evidence,cause,location,gain_ns"), "{header}");
}

#[test]
fn recompute_gives_a_lake_of_release_1_its_structure() {
    let sandbox = Sandbox::new();
    let copied = outcome(sandbox.program("cp").arg("-R").arg(root().join("tests/lakes/format-1")).arg(&sandbox.lake));
    assert_eq!(copied.status, 0);
    assert_eq!(count(&sandbox, "phases"), 0);
    sandbox.ok(&["recompute"]);
    assert_eq!(count(&sandbox, "(SELECT DISTINCT run_id FROM phases)"), count(&sandbox, "runs WHERE has_intervals"));
}
