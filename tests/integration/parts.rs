//! Regions, windows, replays and exports.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

#[test]
fn a_region_is_inclusive_and_agrees_with_the_region_table() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("quirks/same-value-two-types")]);
    let solve = &sandbox.metrics(&["--region", "solve"])["trace"];
    assert_eq!(
        ["runtime_ns", "useful_total_ns", "useful_max_ns"].map(|metric| value(solve, metric)),
        [800.0, 1230.0, 640.0]
    );
    let listed = &sandbox.json(&["regions"])[0];
    for metric in ["runtime_ns", "ideal_runtime_ns", "load_balance", "transfer_efficiency"] {
        assert_eq!(listed[metric].as_f64(), Some(value(solve, metric)), "{metric}");
    }
    assert_eq!(sandbox.metrics(&["--region", "60000019=8"])["trace"], *solve);
    assert_eq!(value(&sandbox.metrics(&["--region", "MPI_Barrier"])["trace"], "runtime_ns"), 210.0);
    sandbox.fails(&["metrics", "--region", "solv'e"], 2, &["nearest names are \"solve\""]);
    sandbox.fails(&["metrics", "--from", "5ns", "--to", "5ns"], 2, &["window is empty"]);
    sandbox.fails(&["metrics", "--from", "1s"], 2, &["window is empty", "1000 ns"]);
    sandbox.fails(&["windows", "--windows", "99999999999"], 2, &["limit"]);
}

#[test]
fn any_event_value_is_a_region_and_is_cut_exactly() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("quirks/events-only")]);
    let lasts = |region, window: &[&str]| {
        value(&sandbox.metrics(&[&["--region", region], window].concat())["trace"], "runtime_ns")
    };
    assert_eq!(["70=4", "70=51", "70=9"].map(|region| lasts(region, &[])), [299.0, 1.0, 200.0]);
    assert_eq!(
        ["70=4", "70=51", "70=9"].map(|region| lasts(region, &["--from", "50ns", "--to", "350ns"])),
        [249.0, 1.0, 50.0]
    );
}

#[test]
fn replaying_from_the_lake_repeats_the_ingest_and_exports_as_a_trace() {
    let sandbox = Sandbox::new();
    let names = [
        "cut/cut_4",
        "mpi_io/mpi_io_4",
        "hybrid/hybrid_2x2",
        "subcomm_rooted/subcomm_rooted_6",
        "coll_nonblocking/coll_nonblocking_4",
    ];
    let paths = names.map(|name| trace(&format!("recorded/{name}.prv.gz")));
    sandbox.ok(&[vec!["ingest"], paths.iter().map(String::as_str).collect()].concat());
    let stored = sandbox.metrics(&[]);
    for (name, metrics) in &stored {
        let (ideal, replay) = (value(metrics, "ideal_runtime_ns"), sandbox.json(&["replay", name]));
        assert_eq!(replay["summary"][0]["ideal_runtime_ns"].as_f64(), Some(ideal), "{name}");
        assert_eq!(
            replay["critical_path"]
                .as_array()
                .unwrap()
                .iter()
                .map(|rank| rank["ideal_ns"].as_f64().unwrap())
                .sum::<f64>(),
            ideal
        );
        sandbox.ok(&["export", name, "--out", &format!("ideal/{name}.prv")]);
    }
    sandbox.ok(&["ingest", "ideal", "--lake", "second"]);
    for (name, again) in sandbox.metrics(&["--lake", "second"]) {
        assert_eq!(value(&again, "runtime_ns"), value(&stored[&name], "ideal_runtime_ns"), "{name}");
    }
}

#[test]
fn what_if_runs_and_replay_options_give_their_check_values() {
    let sandbox = Sandbox::new();
    let body = "1:1:1:1:1:0:100:1 2:1:1:1:1:100:50000001:1 2:1:1:1:1:110:50000001:0 3:1:1:1:1:100:110:2:1:2:1:0:120:1000:7 \
        2:2:1:2:1:0:50000001:2 2:2:1:2:1:120:50000001:0";
    sandbox.write(
        "t.prv",
        format!("#Paraver (01/01/2025 at 00:00):120_ns:1(2):1:2(1:1,1:1)\n{}\n", body.replace(' ', "\n")),
    );
    let rows = sandbox.json(&["replay", "t.prv", "--latency", "0,200ns", "--bandwidth", "1GB/s", "--table", "what-if"]);
    assert_eq!([&rows[0]["predicted_runtime_ns"], &rows[1]["predicted_runtime_ns"]], [1100, 1300]);

    let summary = |file: &str, flags: &[&str]| {
        sandbox.json(&[&["replay", &trace(file), "--table", "summary"], flags].concat())[0].clone()
    };
    let ideal = |limit| {
        summary("recorded/rendezvous/rendezvous_4.prv.gz", &["--eager-limit", limit])["ideal_runtime_ns"].as_f64()
    };
    assert!(ideal("2MiB") < ideal("32k"));
    let useful = |flags| summary("recorded/shutdown/shutdown_4.prv.gz", flags)["useful_max_ns"].as_f64();
    assert!(useful(&["--ignore-events", "traceability"]) > useful(&[]));
}

#[test]
fn perfetto_slices_nest_calls_in_functions() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["export", &trace("quirks/same-value-two-types/trace.prv"), "--to", "700ns", "--out", "t.json"]);
    let exported: serde_json::Value = serde_json::from_str(&sandbox.read("t.json")).unwrap();
    let slices = exported["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["pid"] == 1 && event["ph"] == "X" && event["cat"] != "useful");
    let ends: Vec<_> = slices
        .map(|slice| {
            (slice["name"].clone(), (1e3 * (slice["ts"].as_f64().unwrap() + slice["dur"].as_f64().unwrap())).round())
        })
        .collect();
    assert_eq!(ends, [(json!("solve"), 700.0), (json!("MPI_Barrier"), 700.0)]);
}

#[test]
fn a_simulation_links_to_its_run_in_any_order_and_joins_no_series() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("recorded/ideal_network/pipeline_4.sim.prv.gz")]);
    assert!(sandbox.metrics(&[]).contains_key("pipeline_4.sim"));
    sandbox.ok(&["ingest", &trace("recorded/pipeline"), "--no-replay"]);
    let metrics = sandbox.metrics(&["--ideal", "dimemas"]);
    assert_eq!(metrics.keys().collect::<Vec<_>>(), ["pipeline_4"]);
    assert_eq!(value(&metrics["pipeline_4"], "ideal_runtime_ns"), 164_451_677.0);
    assert!(sandbox.metrics(&[])["pipeline_4"]["ideal_runtime_ns"].1.contains("--no-replay"));
}

#[test]
fn dimemas_is_run_with_a_time_limit_and_its_deadlocks_are_refused() {
    let mut sandbox = Sandbox::new();
    sandbox.environment.push(("PATH", format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap())));
    let install = |name: &str, script: &str| {
        let path = sandbox.path(&sandbox.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n")));
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    };
    let (measured, simulated) = (trace("recorded/pipeline"), trace("recorded/ideal_network/pipeline_4.sim.prv.gz"));
    install("prv2dim", "test -s \"$1\"");
    install("Dimemas", "exec sleep 60");
    sandbox.fails(&["ingest", &measured, "--dimemas", "--dimemas-timeout", "1s"], 3, &["did not finish"]);
    install("Dimemas", &format!("gzip -dc '{simulated}' | sed 's/:164451677_ns/:10000000000_ns/' > ideal.sim.prv"));
    sandbox.fails(&["ingest", &measured, "--dimemas"], 3, &["deadlock"]);
    install("Dimemas", &format!("gzip -dc '{simulated}' > ideal.sim.prv"));
    sandbox.ok(&["analyze", &measured, "--dimemas"]);
    assert_eq!(sandbox.sql("SELECT name FROM runs WHERE replay_of IS NOT NULL"), [json!({"name": "pipeline_4.sim"})]);
}
