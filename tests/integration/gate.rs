//! What the gate must not let pass unjudged, and what it tells the engineer. `tests/deploy` plays a whole year.

use serde_json::{Value, json};

use crate::support::*;

/// One row for each night of January, with the commit `cDAY`. `more` are further columns and their cells.
fn backfill(sandbox: &Sandbox, runtimes_s: &[f64], more: &[(&str, &str)]) {
    let (names, cells): (String, String) =
        more.iter().map(|(name, cell)| (format!(",{name}"), format!(",{cell}"))).unzip();
    let rows = (1..).zip(runtimes_s).map(|(day, seconds)| format!("2025-01-{day:02},c{day},{seconds:.4}{cells}\n"));
    sandbox.write("past.csv", format!("time,commit,runtime_s{names}\n{}", rows.collect::<String>()));
    sandbox.ok(&["backfill", "past.csv", "--label", "app=solver"]);
}

const CALM: [f64; 12] = [10.0, 10.1, 9.9, 10.15, 9.85, 10.0, 10.2, 9.9, 10.05, 9.8, 10.1, 10.0];

fn after_calm(last: &[f64]) -> Vec<f64> {
    [&CALM, last].concat()
}

fn verdicts(sandbox: &Sandbox, flags: &[&str], status: i32) -> Value {
    let checked = sandbox.run(&[&["check", "--format", "json"], flags].concat());
    assert_eq!(checked.status, status, "{}{}", checked.stdout, checked.stderr);
    serde_json::from_str(&checked.stdout).unwrap()
}

#[test]
fn a_clear_step_is_red_at_once_and_a_borderline_one_when_it_is_confirmed() {
    let sandbox = Sandbox::new();
    backfill(&sandbox, &after_calm(&[11.2]), &[]);
    assert_eq!(verdicts(&sandbox, &[], 1)[0]["range"], "c12..c13");

    let sandbox = Sandbox::new();
    backfill(&sandbox, &after_calm(&[10.7]), &[]);
    assert_eq!(verdicts(&sandbox, &[], 0)[0]["suspect"], true);
    for format in ["text", "markdown", "junit"] {
        assert!(sandbox.ok(&["check", "--format", format]).contains("suspect"), "{format}");
    }
    backfill(&sandbox, &after_calm(&[10.7, 10.75]), &[]);
    assert_eq!(verdicts(&sandbox, &[], 1)[0]["range"], "c12..c13");
}

#[test]
fn three_lucky_nights_do_not_become_the_baseline() {
    let sandbox = Sandbox::new();
    backfill(&sandbox, &after_calm(&[9.0, 9.05, 8.95, 10.0, 10.1]), &[]);
    verdicts(&sandbox, &[], 0);
}

#[test]
fn a_benchmark_that_has_missed_a_night_is_warned_of_and_fails_max_age() {
    let sandbox = Sandbox::new();
    backfill(&sandbox, &CALM, &[("ranks", "4")]);
    backfill(&sandbox, &CALM[..11], &[("ranks", "8")]);
    sandbox.fails(&["check"], 0, &["warning", "MPI 8"]);
    let judged = verdicts(&sandbox, &["--max-age", "36500d"], 3);
    assert_eq!([&judged[0]["status"], &judged[1]["status"]], ["pass", "not_judged"]);
    sandbox.fails(&["check", "--by", "dekc"], 2, &["dekc"]);
}

#[test]
fn a_given_number_gates_and_is_accepted_by_itself() {
    let sandbox = Sandbox::new();
    let night = |day: i64, flags: &[&str]| {
        let input = barrier_trace(&sandbox, &format!("n{day}"), [1000 + day, 1000]);
        sandbox.ok(&[&["ingest", &input, "--time", &format!("2025-01-{day:02}")], flags].concat());
    };
    (1..=7).for_each(|day| night(day, &["--value", "energy_j = 100"]));
    night(8, &["--value", "energy_j=150"]);
    sandbox.fails(&["check", "--metric", "energy_j"], 0, &["warning", "energy_j", "better"]);
    sandbox.write("gates.toml", "[metrics.energy_j]\nbetter = \"lower\"\n");
    verdicts(&sandbox, &["--thresholds", "gates.toml"], 1);

    sandbox.fails(&["accept", "--run", "n8", "--metric", "energy"], 2, &["energy is no metric"]);
    sandbox.ok(&["accept", "--run", "n8", "--metric", "energy_j", "--reason", "a finer mesh"]);
    let judged = verdicts(&sandbox, &["--thresholds", "gates.toml"], 0);
    assert_eq!([&judged[0]["accepted"], &judged[1]["accepted"]["reason"]], [&Value::Null, &json!("a finer mesh")]);
    assert!(sandbox.ok(&["history", "--metric", "energy_j"]).contains("a finer mesh"));

    night(9, &[]);
    assert_eq!(verdicts(&sandbox, &["--thresholds", "gates.toml"], 3)[1]["obstacle"]["kind"], "metric_vanished");
}

#[test]
fn a_region_gates_and_the_verdict_names_its_phase() {
    let sandbox = Sandbox::new();
    let mut table = "Trace;Date;Commit\n".to_owned();
    for day in 1..=8 {
        let work = if day == 8 { 30_000 } else { 20_000 + day };
        table += &format!("{};2025-01-{day:02};c{day}\n", barrier_trace(&sandbox, &format!("n{day}"), [work, work]));
    }
    sandbox.ok(&["backfill", &sandbox.write("traces.csv", table)]);
    let judged = verdicts(&sandbox, &["--metric", "runtime_ns@solve"], 1);
    assert_eq!([&judged[0]["region"], &judged[0]["phase"]], ["solve", "solve: before MPI_Barrier"]);
    assert_eq!((&judged[1]["status"], &judged[1]["value"]), (&json!("regression"), &json!(30_000.0)));
    assert_eq!(verdicts(&sandbox, &["--region", "solve"], 1)[0]["value"], 30_000.0);
    sandbox.fails(&["check", "--metric", "runtime_ns@solv"], 2, &["nearest are solve"]);
}

#[test]
fn two_releases_are_compared_over_all_benchmarks() {
    let sandbox = Sandbox::new();
    backfill(&sandbox, &after_calm(&[13.0]), &[("ranks", "4")]);
    backfill(&sandbox, &after_calm(&[10.0]), &[("ranks", "8")]);
    let comparison = sandbox.json(&["compare", "c1", "commit=c13"]);
    let rows = comparison["rows"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| &row["outcome"]).collect::<Vec<_>>(), ["worse", "same"]);
    assert_close(comparison["runtime_change"].as_f64().unwrap(), 1.3_f64.sqrt() - 1.0);
    sandbox.fails(&["compare", "c1", "v9"], 3, &["v9"]);
}

#[test]
fn a_table_of_results_is_read_as_spreadsheets_save_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "past.csv",
        "Nightly results\r\n\r\nDate ; Commit;Runtime s;Compiler\r\n2025/01/02;0012345;1,25;gcc\r\n;;;\r\n",
    );
    sandbox.ok(&["backfill", "past.csv"]);
    let run = &sandbox.sql("SELECT commit, labels, value FROM runs JOIN run_metrics USING (run_id)")[0];
    assert_eq!((&run["commit"], &run["value"]), (&json!("0012345"), &json!(1.25e9)));
    assert!(run["labels"].as_str().unwrap().contains("gcc"));
    sandbox.ok(&["verify"]);
    sandbox.ok(&["report"]);

    sandbox.write("typo.csv", "time,energy\n2025-01-02,5\n2025-01-03,5x\n");
    sandbox.fails(&["backfill", "typo.csv"], 3, &["typo.csv, line 3", "column energy", "5x"]);
    sandbox.write("bare.csv", "time,runtime\n2025-01-02,5\n");
    sandbox.fails(&["backfill", "bare.csv"], 3, &["no unit"]);
}

#[test]
fn the_pages_of_an_application_that_has_gone_are_removed() {
    let sandbox = Sandbox::new();
    backfill(&sandbox, &CALM, &[]);
    backfill(&sandbox, &CALM, &[("app", "mesher")]);
    sandbox.ok(&["history", "--out", "site"]);
    sandbox.write("site/app-notes.html", "ours");
    sandbox.ok(&["history", "--out", "site", "--where", "app=solver"]);
    let is_there = |name: &str| sandbox.path("site").join(name).exists();
    assert_eq!(["app-solver.html", "app-mesher.html", "app-notes.html"].map(is_there), [true, false, true]);
}
