use super::*;
use crate::{Format, diff, full_tree, metrics_csv, metrics_json, tree};

#[test]
fn metrics_csv_has_whole_numbers_empty_values_and_safe_names() {
    let mut result = run("=a", 4);
    result.metrics.drain(2..4);
    result.metrics.push(measure("ipc", f64::NAN));
    let expected = "run,metric,value,note,run_id\n'=a,useful_total_ns,2600000000,,r4\n'=a,runtime_ns,1000000000,,r4\n\
                    '=a,load_balance,0.65,,r4\n'=a,transfer_efficiency,,\"no replay, as asked\",r4\n\
                    '=a,ipc,,not a finite number,r4\n";
    assert_eq!(metrics_csv(&study(vec![result])), expected);
}

#[test]
fn metrics_json_has_the_rows_of_the_csv() {
    let rows: serde_json::Value = serde_json::from_str(&metrics_json(&study(vec![run("=a", 4)]))).unwrap();
    let unknown = serde_json::json!({
        "run": "=a", "metric": "transfer_efficiency", "value": null, "note": "no replay, as asked", "run_id": "r4"
    });
    assert_eq!((&rows[4]["value"], &rows[5]), (&0.65.into(), &unknown));
}

#[test]
fn the_tree_nests_factors_and_marks_what_is_missing() {
    let mut second = run("b", 8);
    second.metrics.pop();
    let expected = "\
Run                           a            b
Model                       MPI          MPI
Configuration                 4            8
Runtime                  1.00 s       1.00 s

Application efficiency
  Parallel              52.00 %      52.00 %
    Communication       80.00 %      80.00 %
      Transfer              n/a [1]        -
    Balance             65.00 %      65.00 %

[1] no replay, as asked

Findings for b
  This run is healthy: no cause takes a notable share of its time.
";
    assert_eq!(tree(&study(vec![run("a", 4), second]), false, 80), expected);
}

#[test]
fn wide_trees_wrap_into_blocks() {
    let text = tree(&study((1..=7).map(|ranks| run("a", ranks)).collect()), false, 64);
    assert_eq!(text.matches("Configuration").count(), 3);
    assert!(text.lines().all(|line| line.chars().count() <= 64));
    assert_eq!(text.matches("65.00 %").count(), 7);
}

#[test]
fn only_the_full_tree_has_raw_sums_and_io_volumes() {
    let mut result = run("a", 4);
    result.metrics.push(measure("io_read_bytes", 5e6));
    let study = study(vec![result]);
    for text in ["2.60 s", "5.00 MB"] {
        assert!(full_tree(&study, false, 80).contains(text) && !tree(&study, false, 80).contains(text));
    }
}

#[test]
fn colour_follows_the_grade_and_never_comes_from_a_name() {
    let study = study(vec![run(HOSTILE, 4)]);
    assert!(!tree(&study, false, 80).contains('\x1b'));
    let coloured = tree(&study, true, 80);
    let line = |label| coloured.lines().find(|line| line.contains(label)).unwrap();
    assert!(line("Parallel").contains("\x1b[1;31m") && line("Balance").contains("\x1b[33m"));
    assert!(!coloured.contains("\x1b[2J"));
}

#[test]
fn a_diff_lists_factors_first_and_cuts_long_tables_in_text_only() {
    let change = |name: &str, before_ns: f64, after_ns: f64| Change {
        name: name.into(),
        before_ns,
        after_ns,
        change_ns: after_ns - before_ns,
    };
    let tables = [("call", vec![change("MPI_Wait", 2e6, 1e6); 20]), ("factor", vec![change("Balance", 1e8, 3e8)])];
    let result = Diff {
        before: run("a", 4).run,
        after: run("b", 8).run,
        runtime: change("runtime", 1e9, 1.2e9),
        tables: tables.map(|(name, rows)| (name.into(), rows)).into(),
        is_per_iteration: false,
    };
    let text = diff(&result, Format::Text);
    let start = "\
Before:  a (MPI 4, r4)
After:   b (MPI 8, r8)
Runtime: 1.00 s to 1.20 s, +200 ms (+20.0 %)

Factor   Before   After   Change  Of runtime
Balance  100 ms  300 ms  +200 ms     +20.0 %
";
    assert!(text.starts_with(start), "{text}");
    assert!(text.contains("The 15 largest of 20"));
    assert_eq!(diff(&result, Format::Csv).matches("call,MPI_Wait,2000000,1000000,-1000000\n").count(), 20);
    assert!(diff(&result, Format::Markdown).contains("| MPI\\_Wait | 2.00 ms | 1.00 ms | -1.00 ms | -0.1 % |"));
}
