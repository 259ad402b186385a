//! Paraver traces that `export` writes, read back in.

use rstest::rstest;

use crate::support::*;

/// What a trace's records decide, whatever format they came in.
const KEPT: [&str; 9] = [
    "runtime_ns",
    "useful_total_ns",
    "useful_max_ns",
    "useful_instructions",
    "useful_cycles",
    "load_balance",
    "mpi_parallel_efficiency",
    "omp_load_balance",
    "omp_serial_efficiency",
];

/// The metrics of the part of `input` that the flags name, and those of its export as a whole.
fn before_and_after(input: &str, part: &[&str]) -> [Metrics; 2] {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace(input)]);
    let (name, before) = sandbox.metrics(part).pop_first().unwrap();
    sandbox.ok(&[&["export", &name, "--format", "measured-prv", "--out", "out/t.prv"], part].concat());
    sandbox.ok(&["ingest", "out/t.prv", "--lake", "second"]);
    [before, sandbox.metrics(&["--lake", "second"]).remove("t").unwrap()]
}

fn assert_kept([before, after]: &[Metrics; 2], metrics: &[&str]) {
    assert!(value(before, "useful_total_ns") > 0.0);
    for metric in metrics {
        let known = |metrics: &Metrics| metrics.get(*metric).and_then(|(value, _)| *value);
        assert_eq!(known(after), known(before), "{metric}");
    }
}

#[rstest]
#[case("recorded/hybrid/hybrid_2x2.prv.gz")]
#[case("otf2/subcomm_6")]
#[case("otf2/nonblocking_4")]
#[case("otf2/hybrid_2x2")]
#[case("otf2/io_4")]
#[case("other/projections/ring.sts")]
fn a_whole_run_of_any_format_keeps_its_metrics(#[case] input: &str) {
    let metrics = before_and_after(input, &[]);
    assert_kept(&metrics, &KEPT);
    assert_kept(&metrics, &["ideal_runtime_ns", "io_efficiency"]);
}

#[rstest]
#[case("recorded/stencil_strong/stencil_strong_4.prv.gz")]
#[case("recorded/hybrid/hybrid_2x2.prv.gz")]
#[case("otf2/stencil_4")]
fn a_cut_has_the_metrics_of_its_window(#[case] input: &str) {
    assert_kept(&before_and_after(input, &["--mpi-phase"]), &KEPT);
}

#[test]
fn a_cut_counts_from_its_start_and_keeps_the_inner_end_of_a_call() {
    let sandbox = Sandbox::new();
    let file = barrier_trace(&sandbox, "t", [800, 400]);
    sandbox.ok(&["export", &file, "--from", "300ns", "--to", "600ns", "--out", "cut.prv"]);
    let cut = sandbox.read("cut.prv");
    assert!(cut.lines().next().unwrap().contains("):300_ns:"), "{cut}");
    let records: Vec<&str> = cut.lines().filter(|line| line.starts_with(['1', '2'])).collect();
    let entry = ["2:0:1:2:1:100:60000019:0", "2:0:1:2:1:100:50000002:8", "2:0:1:2:1:100:50100004:1"];
    let first = ["2:0:1:1:1:0:60000019:1", "1:0:1:1:1:0:300:1", "2:0:1:1:1:300:60000019:0"];
    let second = [&["2:0:1:2:1:0:60000019:1", "1:0:1:2:1:0:100:1"][..], &entry, &["1:0:1:2:1:100:300:13"]].concat();
    assert_eq!(records, [&first[..], &second].concat());
    sandbox.fails(&["export", &file, "--from", "300ns", "--format", "ideal-prv"], 2, &["exported whole"]);
}

#[test]
fn a_run_that_takes_several_sorts_is_exported_whole_under_a_memory_limit() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &looping_trace(&sandbox, "long", 130_000, 900)]);
    sandbox.ok(&["export", "long", "--format", "ideal-prv", "--out", "out/t.prv", "--memory-limit", "250MB"]);
    sandbox.ok(&["ingest", "out/t.prv"]);
    let metrics = sandbox.metrics(&[]);
    assert_eq!(value(&metrics["t"], "runtime_ns"), 130_000.0 * 900.0);
    assert_eq!(value(&metrics["t"], "useful_total_ns"), value(&metrics["long"], "useful_total_ns"));
}
