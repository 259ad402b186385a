//! One focus for every command.

use serde_json::json;

use crate::support::*;

fn stencils() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("recorded/stencil_strong")]);
    sandbox
}

#[test]
fn a_phase_covers_no_bursts_of_a_further_application() {
    let sandbox = Sandbox::new();
    let (steps, work_ns) = (10, 99_900);
    looping_trace(&sandbox, "coupled", steps, work_ns);
    let mut text = sandbox.read("coupled.prv").replace(":1:2(1:1,1:1),1\n", ":2:2(1:1,1:1),1(1:1),1\n");
    // Its bursts are like the first one's, but cover that one's collectives.
    for start in (0..steps - 1).map(|step| step * (work_ns + 100) + work_ns / 2) {
        let (met, end) = (start + work_ns, start + work_ns + 100);
        text += &format!("1:1:2:1:1:{start}:{met}:1\n1:1:2:1:1:{met}:{end}:13\n");
        text += &format!("2:1:2:1:1:{met}:50000002:10\n2:1:2:1:1:{end}:50000002:0\n");
    }
    sandbox.ok(&["ingest", &sandbox.write("coupled.prv", text)]);
    assert_eq!(sandbox.sql("SELECT count(*) AS bursts FROM bursts WHERE app = 2")[0]["bursts"], steps - 1);

    let phase = &sandbox.sql("SELECT name, time_ns FROM phases ORDER BY time_ns DESC")[0];
    let metrics = &sandbox.metrics(&["--region", phase["name"].as_str().unwrap(), "--iterations"])["coupled"];
    assert_eq!(value(metrics, "useful_total_ns"), phase["time_ns"].as_f64().unwrap());
    assert_close(value(metrics, "parallel_efficiency"), 1.0);
}

#[test]
fn every_command_takes_the_same_iterations() {
    let sandbox = stencils();
    let run = ["--run", "stencil_strong_4"];
    let edges = "SELECT max(end_ns) - min(start_ns) AS ns FROM";
    let length = sandbox.json(&["sql", &format!("{edges} iterations WHERE iteration BETWEEN 3 AND 7"), run[0], run[1]]);
    let length_ns = length[0]["ns"].as_f64().unwrap();
    let focused = |command: &[&str]| sandbox.json(&[command, &run, &["--iterations=3..7"]].concat());

    assert_eq!(value(&sandbox.metrics(&["--iterations=3..7"])[run[1]], "runtime_ns"), length_ns);
    assert_eq!(focused(&["sql", &format!("{edges} intervals")]), length);
    assert_eq!(focused(&["windows", "--windows=1"])[0]["runtime_ns"], length_ns);
    assert_eq!(focused(&["history"])[0]["trends"][0]["median"][0], length_ns);
    assert_eq!(focused(&["check"])[0]["value"], length_ns);
    assert_eq!(focused(&["findings"])[0]["of_ns"], length_ns);
    assert_eq!(
        sandbox.json(&["diff", run[1], "stencil_strong_8", "--iterations=3..7"])["runtime"]["before_ns"],
        length_ns
    );

    sandbox.ok(&["export", run[1], "--iterations=3..7", "--out", "cut.prv"]);
    sandbox.ok(&["ingest", "cut.prv"]);
    assert_eq!(value(&sandbox.metrics(&["--run", "cut"])["cut"], "runtime_ns"), length_ns);
    sandbox.fails(&["metrics", "--iterations=3..70", run[0], run[1]], 2, &["only 20 iterations"]);
}

#[test]
fn runs_with_different_numbers_of_iterations_are_compared_per_iteration() {
    let sandbox = Sandbox::new();
    sandbox.ok(&[
        "ingest",
        &looping_trace(&sandbox, "short", 10, 99_900),
        &looping_trace(&sandbox, "long", 30, 49_900),
    ]);
    let (speedup, note) = &sandbox.metrics(&["--iterations"])["long"]["speedup"];
    assert_eq!((*speedup, note.starts_with("per iteration")), (Some(2.0), true));
    let diff = sandbox.json(&["diff", "short", "long", "--iterations"]);
    assert_eq!(diff["runtime"]["change_ns"], -50_000.0);
    assert_eq!(diff["tables"]["phase"][0]["change_ns"], -50_000.0);
}

#[test]
fn a_fixed_window_has_no_series_metrics() {
    let metrics = &stencils().metrics(&["--from", "10ms", "--to", "40ms"])["stencil_strong_4"];
    for metric in ["speedup", "computation_scalability", "global_efficiency"] {
        assert_eq!((metrics[metric].0, metrics[metric].1.contains("fixed window")), (None, true), "{metric}");
    }
}

#[test]
fn a_diff_lists_only_the_ranks_that_both_runs_have() {
    let diff = stencils().json(&["diff", "stencil_strong_2", "stencil_strong_8"]);
    let mut ranks: Vec<_> =
        diff["tables"]["rank"].as_array().unwrap().iter().map(|row| row["name"].to_string()).collect();
    ranks.sort();
    assert_eq!(ranks, ["\"rank 0\"", "\"rank 1\""]);
}

#[test]
fn windows_share_the_bytes_of_a_call_that_they_cut() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("recorded/posix_io")]);
    let call = "SELECT (start_ns + end_ns) / 2 AS ns FROM io_calls WHERE operation = 'write' ORDER BY bytes DESC";
    let middle = format!("{}ns", sandbox.sql(call)[0]["ns"]);
    let written = |flags: &[&str]| value(sandbox.metrics(flags).values().next().unwrap(), "io_write_bytes");
    assert_eq!(written(&["--to", &middle]) + written(&["--from", &middle]), written(&[]));
}

#[test]
fn the_openmp_tree_shows_what_it_leaves_out() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("recorded/lulesh_hybrid")]);
    let metrics = sandbox.metrics(&[]).into_values().next().unwrap();
    let covered = "omp_work_ns + omp_serial_ns + omp_imbalance_ns + omp_scheduling_ns";
    let sums = &sandbox.sql(&format!("SELECT {covered} AS covered, host_threads * runtime_ns AS all FROM _basis"))[0];
    assert_close(
        value(&metrics, "omp_other_loss_share"),
        1.0 - sums["covered"].as_f64().unwrap() / sums["all"].as_f64().unwrap(),
    );
    assert!(metrics["omp_other_loss_share"].1.contains("the trees differ"));
}

#[test]
fn rotating_counter_sets_do_not_pass_for_more_instructions() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("field/counter-sets-scaling")]);
    assert_close(value(&sandbox.metrics(&[])["four"], "instruction_scalability"), 1.0);
}

#[test]
fn an_exchange_has_the_bytes_of_its_message() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("recorded/sendrecv")]);
    let sizes = sandbox.sql(
        "SELECT sum(bytes) AS bytes, count(*) - count(bytes) AS unknown FROM calls WHERE name LIKE 'MPI_Sendrecv%'",
    );
    assert_eq!(
        sizes,
        [json!({"bytes": sandbox.sql("SELECT sum(bytes) AS all FROM messages")[0]["all"], "unknown": 0})]
    );
}
