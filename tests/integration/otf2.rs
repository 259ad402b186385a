//! OTF2 archives through the whole program. The reader's own rules are tested in its crate.

use std::process::Command;

use crate::support::*;

fn archive(name: &str) -> String {
    trace(&format!("otf2/{name}"))
}

#[test]
fn every_answer_holds() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("otf2")]);
    let runs = sandbox.metrics(&[]);
    for answer in csv::Reader::from_path(archive("answers.csv")).unwrap().records().map(Result::unwrap) {
        let (name, _anchor) = answer[0].split_once('/').unwrap();
        let wanted: f64 = answer[2].parse().unwrap();
        let tolerance: f64 = answer[3].parse().unwrap();
        let got = value(&runs[name], &answer[1]);
        assert!((got - wanted).abs() <= tolerance * wanted, "{answer:?}: {got}");
    }
}

#[test]
fn an_anchor_and_its_folder_are_one_run() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &archive("pipeline_4")]);
    let mut from_inside = sandbox.command(&["ingest", "traces.otf2"]);
    assert_eq!(outcome(from_inside.current_dir(archive("pipeline_4"))).status, 0);
    let runs = sandbox.sql("SELECT name, format FROM runs");
    assert_eq!(runs, [serde_json::json!({"name": "pipeline_4", "format": "otf2"})]);
}

#[test]
fn a_folder_without_a_usable_trace_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("profiled/profile.cubex", "");
    sandbox.fails(&["ingest", "profiled"], 3, &["profiled", "SCOREP_ENABLE_TRACING=true"]);
    assert!(
        Command::new("cp").arg("-r").arg(archive("stencil_2")).arg(sandbox.path("cut")).status().unwrap().success()
    );
    let events = std::fs::read(sandbox.path("cut/traces/1.evt")).unwrap();
    sandbox.write("cut/traces/1.evt", &events[..events.len() / 2]);
    sandbox.fails(&["ingest", "cut"], 3, &["cut/traces/1.evt", "cut off"]);
    sandbox.ok(&["ingest", "cut", "--allow-partial"]);
    assert_eq!(sandbox.sql("SELECT count FROM diagnostics WHERE kind = 'cut_off'")[0]["count"], 1);
}

#[test]
fn an_anchors_url_brings_the_whole_archive() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &format!("file://{}", archive("hybrid_2x2/traces.otf2"))]);
    assert_eq!(sandbox.sql("SELECT name, ranks FROM runs"), [serde_json::json!({"name": "hybrid_2x2", "ranks": 2})]);
}

#[test]
fn more_locations_than_open_files_are_read_within_a_memory_limit() {
    if !has_tool("python3") {
        return;
    }
    let sandbox = Sandbox::new();
    let generator = root().join("tests/bench/otf2_halo.py");
    assert_eq!(outcome(sandbox.program("python3").arg(generator).args(["halo", "300", "25200"])).status, 0);
    let script = "ulimit -n 64 && exec \"$0\" ingest halo --strict --memory-limit 400MB";
    let limited = outcome(sandbox.program("sh").env("RAYON_NUM_THREADS", "2").args(["-c", script, BINARY]));
    assert_eq!(limited.status, 0, "{}", limited.stderr);
    // Two steps, in each of which every rank sends to four neighbours.
    assert_eq!(sandbox.sql("SELECT count(*) AS messages FROM messages")[0]["messages"], 2 * 300 * 4);
}
