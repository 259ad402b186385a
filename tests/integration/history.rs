//! Histories, the regression gate and diffs.

use serde_json::json;

use crate::support::*;

fn nightly(sandbox: &Sandbox, day: u32, branch: &str, work: [i64; 2]) {
    let (commit, branch, time) = (format!("commit=c{day}"), format!("branch={branch}"), format!("2025-01-{day:02}"));
    let file = barrier_trace(sandbox, &format!("n{day}"), work);
    sandbox.ok(&["ingest", &file, "--label", "app=solver", "--label", &commit, "--label", &branch, "--time", &time]);
}

#[test]
fn a_regression_stays_red_until_it_is_accepted_and_a_branch_never_joins() {
    let sandbox = Sandbox::new();
    (1..=3).for_each(|day| nightly(&sandbox, day, "main", [1000 + i64::from(day), 1000]));
    assert!(sandbox.ok(&["check"]).contains("Too little history"));
    (4..=6).for_each(|day| nightly(&sandbox, day, "main", [1000 + i64::from(day), 1000]));
    nightly(&sandbox, 7, "topic", [1500, 1500]);
    sandbox.ok(&["check"]);
    sandbox.fails(&["check", "--where", "branch=topic", "--baseline", "branch=main"], 1, &["commit c7", "computation"]);

    (8..=11).for_each(|day| nightly(&sandbox, day, "main", [1400, 600]));
    let before = sandbox.files("lake");
    sandbox.fails(&["check", "--where", "branch=main"], 1, &["since commit c8", "load balance", "region solve"]);
    sandbox.fails(&["check", "--format", "junit"], 1, &["<failure"]);
    assert_eq!(sandbox.files("lake"), before);
    let changes = sandbox.sql("SELECT commit FROM history_points WHERE metric = 'runtime_ns' AND is_change_point");
    assert_eq!(changes, [json!({"commit": "c8"})]);

    sandbox.write("lenient.toml", "[apps.solver]\nmin_effect = 0.5\n");
    sandbox.ok(&["check", "--thresholds", "lenient.toml"]);
    sandbox.write("typo.toml", "\nmin_efect = 0.5\n");
    sandbox.fails(&["check", "--thresholds", "typo.toml"], 3, &["typo.toml, line 2", "min_efect"]);
    sandbox.ok(&["accept", "--where", "commit=c8"]);
    sandbox.ok(&["check"]);

    nightly(&sandbox, 12, "main", [9000, 9000]);
    sandbox.fails(&["check"], 1, &["c12"]);
    sandbox.ok(&["exclude", "--run", "n12"]);
    sandbox.ok(&["check"]);
    sandbox.fails(&["check", "--max-age", "36h"], 3, &["--max-age"]);
    sandbox.fails(&["check", "--where", "app=other"], 3, &["nothing to check"]);
}

#[test]
fn the_factors_of_a_diff_sum_to_the_change() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "a", [100, 100]), &barrier_trace(&sandbox, "b", [300, 100])]);
    let diff = sandbox.json(&["diff", "a", "b"]);
    let changes = |table: &str| {
        diff["tables"][table]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| (row["name"].as_str().unwrap(), row["change_ns"].as_f64().unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        changes("factor"),
        [("computation", 100.0), ("load balance", 100.0), ("serialization", 0.0), ("transfer", 0.0)]
    );
    assert_eq!(
        (changes("region")[0], changes("call")[0], changes("rank")[0]),
        (("solve", 200.0), ("MPI_Barrier", 100.0), ("rank 0", 200.0))
    );
}

#[test]
fn labels_come_from_ci_and_repeats_of_a_commit_are_one_point() {
    let mut sandbox = Sandbox::new();
    let variables = [
        ("CI_COMMIT_SHA", "abc"),
        ("CI_COMMIT_REF_NAME", "main"),
        ("CI_COMMIT_TIMESTAMP", "2025-02-03T04:05:06+01:00"),
    ];
    sandbox.environment.extend(variables.map(|(name, value)| (name, value.to_owned())));
    let files = [100, 200, 900].map(|work| barrier_trace(&sandbox, &format!("r{work}"), [work, work]));
    sandbox.ok(&["ingest", "--auto-labels", &files[0], &files[1], &files[2]]);
    let points =
        sandbox.sql("SELECT commit, branch, time, repeats, median FROM history_points WHERE metric = 'runtime_ns'");
    assert_eq!(
        points,
        [json!({"commit": "abc", "branch": "main", "time": "2025-02-03T03:05:06Z", "repeats": 3, "median": 310.0})]
    );
}

#[test]
fn a_users_metric_appears_everywhere() {
    let mut sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "a", [100, 300])]);
    sandbox.write("views/own.sql", "CREATE VIEW own_metrics AS\nSELECT run_id, count(*) AS mpi_calls FROM calls WHERE kind = 'mpi' GROUP BY run_id;\n");
    sandbox.environment.push(("POPLAKE_SQL_DIR", "views".to_owned()));
    assert_eq!(value(&sandbox.metrics(&[])["a"], "mpi_calls"), 2.0);
    for command in ["history", "check"] {
        assert!(sandbox.ok(&[command, "--metric", "mpi_calls", "--format", "json"]).contains("mpi_calls"));
    }
    sandbox.ok(&["report"]);
    assert!(sandbox.read("report/report.html").contains("mpi_calls"));
    sandbox.write("views/loop.sql", "CREATE VIEW again AS SELECT * FROM again;\n");
    sandbox.fails(&["sql", "SELECT * FROM again"], 2, &["loop.sql", "in terms of itself"]);
}
