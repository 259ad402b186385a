//! TALP, TAU and MAQAO files from the field, as a user sees them. The readers' own tests have the variations.

use serde_json::json;

use crate::support::*;

fn ingested(case: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&["ingest", &trace(&format!("field/{case}"))]);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    (sandbox, outcome.stderr)
}

#[test]
fn what_a_profile_cannot_show_is_a_warning() {
    let cases = [
        ("maqao-wall-time-in-lua", "sampled for 1.00 s of the run's 5.00 s"),
        ("tau-leftover-files", "2 profiles are left over from an earlier run"),
        ("tau-throttled-mpi", "TAU stopped timing MPI_Wait"),
        ("tau-negative-counter", "a negative or an empty counter"),
        ("tau-no-mpi-timers", "MPI was not measured"),
    ];
    for (case, warning) in cases {
        let (_, warnings) = ingested(case);
        assert!(warnings.contains(warning), "{case}: {warnings}");
    }
}

#[test]
fn a_folder_of_profiles_does_not_hide_its_subfolders() {
    let metrics = ingested("tau-folder-hides-subfolders").0.metrics(&[]);
    assert_eq!(metrics.len(), 2);
    assert_close(value(&metrics["tau-folder-hides-subfolders"], "parallel_efficiency"), 0.9);
    assert_close(value(&metrics["spawn-1"], "parallel_efficiency"), 0.7);
}

#[test]
fn a_stray_openmp_sample_does_not_split_a_series() {
    let metrics = ingested("maqao-stray-openmp-sample").0.metrics(&[]);
    for (metric, wanted) in [("computation_scalability", 0.95), ("speedup", 1.6), ("scaling_efficiency", 0.8)] {
        assert_close(value(&metrics["maqao-stray-openmp-sample_run_1"], metric), wanted);
    }
}

#[test]
fn partial_reports_give_one_run_with_each_ranks_times() {
    let (sandbox, _) = ingested("talp-partial-output");
    assert_eq!(
        sandbox.sql("SELECT task, useful_ns, mpi_ns FROM thread_times ORDER BY task"),
        [json!({"task": 1, "useful_ns": 600, "mpi_ns": 400}), json!({"task": 2, "useful_ns": 800, "mpi_ns": 200})]
    );
}

#[test]
fn talps_git_fields_label_and_place_a_run_unless_the_user_does() {
    let sandbox = Sandbox::new();
    let report = std::fs::read_to_string(trace("other/talp/mpi.json")).unwrap();
    let fields = r#"{"metadata": {"gitCommit": "c0ffee", "gitBranch": "main", "gitTimestamp": "2024-05-01T08:00:00"},"#;
    sandbox.ok(&["ingest", &sandbox.write("t.json", report.replacen('{', fields, 1)), "--label", "branch=mine"]);
    assert_eq!(
        sandbox.sql("SELECT commit, branch, to_char(time, '%F %R') AS time FROM runs"),
        [json!({"commit": "c0ffee", "branch": "mine", "time": "2024-05-01 08:00"})]
    );
}
