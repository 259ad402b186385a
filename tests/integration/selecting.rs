//! Selectors and ages as people type them. A slip here must never remove a run.

use rstest::rstest;

use crate::support::{Sandbox, trace};

/// A lake with `eager` on main, ingested as of now, and `ssend` on a branch, as of 2020.
fn two_branches() -> Sandbox {
    let sandbox = Sandbox::new();
    let now = chrono::Utc::now().to_rfc3339();
    sandbox.ok(&["ingest", &trace("recorded/eager"), "--label", "branch = main", "--time", &now]);
    sandbox.ok(&["ingest", &trace("recorded/ssend"), "--label", "branch=topic", "--time", "2020-01-01"]);
    sandbox
}

fn names(sandbox: &Sandbox) -> Vec<String> {
    let runs = sandbox.json(&["runs"]);
    runs.as_array().unwrap().iter().map(|run| run["name"].as_str().unwrap().to_owned()).collect()
}

#[rstest]
#[case::spaces_around_an_operator("--where", "branch != main")]
#[case::spaces_around_equals("--where", " branch = topic ")]
#[case::months("--older-than", "6mo")]
#[case::minutes("--older-than", "600m")]
fn rm_removes_only_what_was_meant(#[case] flag: &str, #[case] value: &str) {
    let sandbox = two_branches();
    sandbox.ok(&["rm", flag, value]);
    assert_eq!(names(&sandbox), ["eager_4"]);
}

#[test]
fn a_key_that_no_run_has_stops_a_change_and_warns_a_reader() {
    let sandbox = two_branches();
    for command in [&["rm"][..], &["accept"], &["exclude"], &["recompute"], &["label", "a=b"]] {
        sandbox.fails(&[command, &["--where", "brnach!=main"]].concat(), 2, &["\"brnach\"", "nearest are branch"]);
    }
    assert_eq!(names(&sandbox), ["ssend_4", "eager_4"]);
    let listed = sandbox.run(&["runs", "--where", "brnach!=main"]);
    assert_eq!(listed.status, 0);
    assert!(listed.stderr.starts_with("warning: no run has the key \"brnach\"; the nearest are branch"));
}

#[test]
fn a_capital_m_is_neither_months_nor_minutes() {
    two_branches().fails(&["rm", "--older-than", "6M"], 2, &["ambiguous", "`mo`"]);
}

#[rstest]
#[case::a_time_after_a_space(&["--since", "2020-01-01 12:10"], &["eager_4"])]
#[case::a_date_with_slashes(&["--since", "2019/12/31"], &["ssend_4", "eager_4"])]
#[case::a_comparison(&["--where", "ranks>=2", "--where", "branch = main"], &["eager_4"])]
fn selectors_are_read_as_typed(#[case] flags: &[&str], #[case] selected: &[&str]) {
    let runs = two_branches().json(&[&["runs"], flags].concat());
    assert_eq!(runs.as_array().unwrap().iter().map(|run| &run["name"]).collect::<Vec<_>>(), selected);
}

#[test]
fn a_bandwidth_in_bits_is_an_eighth_of_that_in_bytes() {
    let what_ifs = Sandbox::new().json(&[
        "replay",
        &trace("recorded/rendezvous/rendezvous_4.prv.gz"),
        "--bandwidth=8Gb/s,8Gbit/s,8Gbps,1GB/s",
        "--table=what-if",
    ]);
    assert_eq!(what_ifs.as_array().unwrap().iter().map(|row| &row["bandwidth"]).collect::<Vec<_>>(), [1e9; 4]);
}

#[test]
fn describing_a_table_follows_the_format() {
    let columns = two_branches().json(&["sql", "\\d calls"]);
    assert_eq!((&columns[0]["column"], &columns[0]["type"]), (&"run_id".into(), &"text".into()));
}
