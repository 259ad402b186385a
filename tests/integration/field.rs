//! Files as users' tools really write them.

use serde_json::json;

use crate::support::*;

/// Ingests a case, and returns its warnings.
fn ingest(sandbox: &Sandbox, case: &str) -> String {
    let outcome = sandbox.run(&["ingest", &trace(&format!("field/{case}"))]);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    outcome.stderr
}

/// The metrics and warnings of a case with one run.
fn analyse(case: &str) -> (Metrics, String) {
    let sandbox = Sandbox::new();
    let warnings = ingest(&sandbox, case);
    (sandbox.metrics(&[]).pop_first().unwrap().1, warnings)
}

#[test]
fn compss_is_useful_only_in_tasks_and_on_the_threads_that_run_them() {
    let (metrics, _) = analyse("compss-task-events");
    assert_close(value(&metrics, "parallel_efficiency"), 0.15);
}

#[test]
fn tasks_simulated_on_few_cpus_scale_with_the_cpus() {
    let sandbox = Sandbox::new();
    ingest(&sandbox, "dimemas-tasks-on-few-cpus");
    assert_eq!(sandbox.sql("SELECT threads FROM runs ORDER BY name"), [json!({"threads": 1}), json!({"threads": 2})]);
    let metrics = sandbox.metrics(&[]);
    assert_close(value(&metrics["one"], "parallel_efficiency"), 1.0);
    assert_close(value(&metrics["two"], "parallel_efficiency"), 1.0);
    assert_close(value(&metrics["two"], "speedup"), 2.0);
    assert_close(value(&metrics["two"], "scaling_efficiency"), 1.0);
}

#[test]
fn overlapping_ranges_keep_their_own_ends() {
    let sandbox = Sandbox::new();
    ingest(&sandbox, "nsys2prv-overlapping-ranges");
    for (region, length_ns) in [("load", 400.0), ("solve", 600.0)] {
        assert_eq!(value(&sandbox.metrics(&["--region", region])["trace"], "runtime_ns"), length_ns);
    }
}

#[test]
fn tasks_that_name_one_device_get_a_warning() {
    let (metrics, warnings) = analyse("nsys2prv-two-nodes");
    assert!(warnings.contains("several tasks name one device"), "{warnings}");
    assert_close(value(&metrics, "device_parallel_efficiency"), 0.8);
}

#[test]
fn a_file_that_is_no_trace_gets_advice() {
    let sandbox = Sandbox::new();
    sandbox.fails(&["ingest", &trace("field/git-lfs-pointer/trace.prv")], 3, &["LFS pointer", "git lfs pull"]);
    for (name, advice) in [("tauprofile.xml", "paraprof"), ("run.ppk", "paraprof"), ("run.dim", "Dimemas")] {
        sandbox.fails(&["ingest", &sandbox.write(name, "something else\n")], 3, &[name, advice]);
    }
}
