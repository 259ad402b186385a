//! The same trace, read in another way.

use rstest::rstest;
use serde_json::json;

use crate::support::*;

const EAGER: &str = "recorded/eager_limit/eager_limit_32769.prv.gz";

#[rstest]
#[case::eager_limit(&["--eager-limit", "1M"], "with --eager-limit 32768, not --eager-limit 1048576")]
#[case::time(&["--time", "2020-01-01"], "not --time 2020-01-01T00:00:00Z")]
#[case::event_map(&["--event-map", "map.txt"], "without the event map")]
fn another_reading_is_not_silently_the_old_run(#[case] flags: &[&str], #[case] difference: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("map.txt", "kernel = 7\n");
    let input = trace(EAGER);
    sandbox.ok(&["ingest", &input]);
    assert_eq!(sandbox.run(&["ingest", &input]).stderr, "");
    sandbox.fails(&[&["ingest", &input], flags].concat(), 0, &["already ingested", difference, "--replace"]);
    assert!(sandbox.ok(&[&["ingest", &input, "--replace"], flags].concat()).contains("replaced"));
    assert_eq!(sandbox.run(&[&["ingest", &input], flags].concat()).stderr, "");
    assert_eq!(sandbox.sql("SELECT count(*) AS n FROM runs"), [json!({"n": 1})]);
}

#[test]
fn a_forgotten_pcf_is_added_later_and_the_run_keeps_its_labels_and_marks() {
    let sandbox = Sandbox::new();
    let input = barrier_trace(&sandbox, "a", [100, 300]);
    std::fs::rename(sandbox.path("a.pcf"), sandbox.path("aside")).unwrap();
    let old_id =
        sandbox.json(&["ingest", &input, "--label", "app=solver", "--time", "2020-01-01"])[0]["run_id"].clone();
    sandbox.ok(&["exclude", "--all"]);
    std::fs::rename(sandbox.path("aside"), sandbox.path("a.pcf")).unwrap();

    sandbox.fails(&["ingest", &input], 0, &["without the .pcf", "--replace"]);
    sandbox.ok(&["ingest", &input, "--replace", "--label", "note=again"]);
    assert_eq!(sandbox.sql("SELECT DISTINCT name FROM calls WHERE kind = 'region'"), [json!({"name": "solve"})]);
    let listed = sandbox.ok(&["runs", "--run", old_id.as_str().unwrap()]);
    assert!(["2020-01-01", "app=solver note=again", "excluded"].iter().all(|kept| listed.contains(kept)), "{listed}");
    sandbox.ok(&["gc", "--grace", "0s"]);
    sandbox.ok(&["verify"]);
}

#[test]
fn a_stored_run_is_replayed_with_the_limit_that_it_was_read_with() {
    let sandbox = Sandbox::new();
    let name = sandbox.json(&["ingest", &trace(EAGER), "--eager-limit", "1M"])[0]["name"].clone();
    let name = name.as_str().unwrap();
    let replayed = |flags: &[&str]| {
        sandbox.json(&[&["replay", name, "--table", "summary"], flags].concat())[0]["ideal_runtime_ns"].as_f64()
    };
    assert_eq!(replayed(&[]), Some(value(&sandbox.metrics(&[])[name], "ideal_runtime_ns")));
    assert_ne!(replayed(&[]), replayed(&["--eager-limit", "32k"]));
}
