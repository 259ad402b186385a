//! Replays on other machines, and of a changed program.

use std::fmt::Write;

use rstest::rstest;
use serde_json::Value;

use crate::support::{Sandbox, root, trace};

const STENCIL: &str = "recorded/stencil_weak/stencil_weak_8.prv.gz";
const LABELS: &str = "EVENT_TYPE\n0 60000019 User function\nVALUES\n0 End\n1 solve\n";

fn machine(name: &str) -> String {
    root().join("tests/machines").join(name).to_str().unwrap().to_owned()
}

fn what_ifs(sandbox: &Sandbox, run: &str, flags: &[&str]) -> Vec<Value> {
    sandbox.json(&[&["replay", run, "--table", "what-if"], flags].concat()).as_array().unwrap().clone()
}

fn runtimes_ns(sandbox: &Sandbox, run: &str, flags: &[&str]) -> Vec<i64> {
    what_ifs(sandbox, run, flags).iter().map(|row| row["predicted_runtime_ns"].as_i64().unwrap()).collect()
}

/// Each round, two ranks spend the given times in `solve`, 50 ns outside it, and then meet in a call that costs 30 ns.
fn solver(rounds: &[[i64; 2]]) -> (String, i64) {
    let mut records = String::new();
    let mut start = 0;
    for lengths in rounds {
        let exit = start + lengths.iter().max().unwrap() + 50 + 30;
        for (task, length) in (1..).zip(lengths) {
            let thread = format!("{task}:1:{task}:1");
            let solved = start + length;
            let entry = solved + 50;
            writeln!(records, "1:{thread}:{start}:{entry}:1").unwrap();
            writeln!(records, "2:{thread}:{start}:60000019:1\n2:{thread}:{solved}:60000019:0").unwrap();
            writeln!(records, "1:{thread}:{entry}:{exit}:13").unwrap();
            writeln!(records, "2:{thread}:{entry}:50000002:10:50100004:1\n2:{thread}:{exit}:50000002:0").unwrap();
        }
        start = exit;
    }
    (format!("#Paraver (01/01/2025 at 00:00):{start}_ns:1(2):1:2(1:1,1:1),1\nc:1:1:2:1:2\n{records}"), start)
}

fn measured_solver(sandbox: &Sandbox) -> String {
    sandbox.write("solver.pcf", LABELS);
    sandbox.write("solver.prv", solver(&[[100, 300], [900, 300], [100, 300]]).0)
}

#[rstest]
#[case(&["--faster", "solve=2"], [[50, 150], [450, 150], [50, 150]])]
#[case(&["--balance", "solve"], [[200, 200], [600, 600], [200, 200]])]
#[case(&["--denoise", "solve"], [[100, 300]; 3])]
#[case(&["--faster", "solve = 2x", "--balance", "solve", "--denoise", "solve"], [[100, 100]; 3])]
fn a_better_program_has_the_runtime_that_was_predicted(#[case] flags: &[&str], #[case] better: [[i64; 2]; 3]) {
    let sandbox = Sandbox::new();
    assert_eq!(runtimes_ns(&sandbox, &measured_solver(&sandbox), flags), [solver(&better).1]);
}

#[test]
fn flags_override_a_machine_file_and_take_lists() {
    let sandbox = Sandbox::new();
    let ethernet = machine("ethernet.cfg");
    let flags = ["--machine", &ethernet, "--latency", "5us", "--bandwidth", "50MiB/s", "--buses", "2,0"];
    let runtimes_ns = runtimes_ns(&sandbox, &trace(STENCIL), &flags);
    // With two buses this is two-buses.cfg, on which Dimemas takes 263,929,735 ns.
    assert!((runtimes_ns[0] - 263_929_735).abs() < 1000, "{runtimes_ns:?}");
    assert!(runtimes_ns[1] < 200_000_000, "{runtimes_ns:?}");
}

#[test]
fn latency_and_bandwidth_alone_keep_their_columns() {
    let sandbox = Sandbox::new();
    let csv = sandbox.ok(&["replay", &measured_solver(&sandbox), "--latency", "10ns", "--format", "csv"]);
    assert!(csv.starts_with("latency_ns,bandwidth,cpu_speed,predicted_runtime_ns,speedup\n10,,1,1680,"), "{csv}");
}

#[test]
fn the_fit_finds_what_a_call_costs_and_a_sweep_its_knee() {
    let sandbox = Sandbox::new();
    let tables = sandbox.json(&["replay", &measured_solver(&sandbox), "--sweep"]);
    let fit = &tables["fit"][0];
    assert_eq!(fit["latency_ns"], 30);
    assert_eq!(fit["predicted_runtime_ns"], fit["runtime_ns"]);
    let mut sweep = tables["sweep"].as_array().unwrap().iter();
    let knee = sweep.find(|row| row["varied"] == "latency" && row["note"] == "knee").unwrap();
    // Three calls of 28 ns add 5 % to the other 1650 ns.
    assert_eq!(knee["latency_ns"], 28);
}

#[test]
fn a_predicted_run_is_stored_queried_compared_and_exported() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &measured_solver(&sandbox)]);
    let predicted_ns = runtimes_ns(&sandbox, "solver", &["--balance", "solve", "--store", "balanced"])[0];
    let metrics = &sandbox.metrics(&[])["balanced"];
    assert_eq!(metrics["runtime_ns"].0, Some(predicted_ns as f64));
    assert_eq!(metrics["load_balance"].0, Some(1.0));
    assert!(sandbox.ok(&["runs", "--where", "app=solver (predicted)"]).contains("balanced"));
    assert!(sandbox.ok(&["diff", "solver", "balanced"]).contains("load balance    100 ns     0 ns"));
    sandbox.ok(&["export", "balanced", "--format", "measured-prv", "--out", "out.prv"]);
    assert!(sandbox.read("out.prv").contains(&format!(":{predicted_ns}_ns:")));
}

#[rstest]
#[case(&["--faster", "solve"], 2, "expected NAME=FACTOR")]
#[case(&["--faster", "solve=0"], 2, "--faster")]
#[case(&["--balance", "slove"], 2, "\"solve\"")]
#[case(&["--balance", "MPI_Allreduce"], 2, "no time between MPI calls")]
#[case(&["--latency", "1us,2us", "--store", "two"], 2, "these options make 2")]
#[case(&["--latency", "1us", "--store", "../up"], 2, "takes a name")]
#[case(&["--fit", "--links", "1,2"], 2, "one machine")]
#[case(&["--machine", "absent.cfg"], 3, "absent.cfg")]
fn a_question_that_cannot_be_answered_says_why(#[case] flags: &[&str], #[case] status: i32, #[case] says: &str) {
    let sandbox = Sandbox::new();
    sandbox.fails(&[&["replay", &measured_solver(&sandbox)], flags].concat(), status, &[says]);
}
