//! `--memory-limit` is kept. What cannot fit is refused at once, with the limit that would do.

use serde_json::json;

use crate::support::*;

/// The output of a command that must succeed, and not pass the limit.
fn within(sandbox: &Sandbox, limit: &str, arguments: &[&str]) -> String {
    let outcome = sandbox.run(&[arguments, &["--memory-limit", limit]].concat());
    assert!(outcome.status == 0 && !outcome.stderr.contains("although the limit"), "{}", outcome.stderr);
    outcome.stdout
}

#[test]
fn threads_that_cannot_fit_are_refused_before_any_record() {
    let sandbox = Sandbox::new();
    let header = "#Paraver (01/01/2025 at 00:00):1000_ns:0:1:1(500000:1)\n";
    let advice = "wide.prv: its 500000 threads need --memory-limit 900MB, and the limit is 500 MB";
    sandbox.fails(&["ingest", &sandbox.write("wide.prv", header), "--memory-limit", "500MB"], 3, &[advice]);
    assert!(!sandbox.path("lake").exists());
}

#[test]
fn names_that_cannot_fit_are_refused_and_the_advised_limit_is_kept() {
    let sandbox = Sandbox::new();
    let trace = barrier_trace(&sandbox, "a", [100, 300]);
    let functions: String = (1..=500_000).map(|value| format!("{value} f{value}\n")).collect();
    sandbox.write("a.pcf", format!("EVENT_TYPE\n0 60000019 User function\nVALUES\n{functions}"));
    sandbox.fails(&["ingest", &trace, "--memory-limit", "250MB"], 3, &["a.prv", "names need --memory-limit 330MB"]);
    within(&sandbox, "330MB", &["ingest", &trace]);
}

#[test]
fn the_threads_of_a_stored_run_count_where_it_is_measured_again() {
    let sandbox = Sandbox::new();
    let text = "#Paraver (01/01/2025 at 00:00):1000_ns:0:1:1(20000:1)\n1:1:1:1:1:0:1000:1\n";
    sandbox.ok(&["ingest", &sandbox.write("wide.prv", text)]);
    let advice = "wide: its 20000 threads need --memory-limit 230MB";
    sandbox.fails(&["metrics", "--from", "100ns", "--memory-limit", "210MB"], 3, &[advice]);
    assert_close(value(&sandbox.metrics(&["--memory-limit", "210MB"])["wide"], "runtime_ns"), 1000.0);
}

#[test]
fn windows_that_cannot_fit_are_refused_with_the_limit_that_would_do() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "a", [1_000_000, 3_000_000])]);
    let advice = "a: its 500000 windows of 2 threads need --memory-limit 1410MB";
    sandbox.fails(&["windows", "--windows", "500000", "--memory-limit", "500MB"], 3, &[advice]);
    let few = sandbox.json(&["windows", "--windows", "5", "--memory-limit", "500MB"]);
    assert_eq!(few.as_array().unwrap().len(), 5);
}

#[test]
fn the_members_of_communicators_count() {
    let sandbox = Sandbox::new();
    let tasks: String = (1..=1000).map(|task| format!(":{task}")).collect();
    let communicators: String = (1..=2000).map(|id| format!("c:1:{id}:1000{tasks}\n")).collect();
    let header = format!("#Paraver (01/01/2025 at 00:00):1000_ns:0:1:1000({}),2000", ["1:1"; 1000].join(","));
    let trace = sandbox.write("split.prv", format!("{header}\n{communicators}1:1:1:1:1:0:1000:1\n"));
    let advice = "split.prv: its 2000000 members of communicators need --memory-limit 370MB";
    sandbox.fails(&["ingest", &trace, "--memory-limit", "250MB"], 3, &[advice]);
    within(&sandbox, "370MB", &["ingest", &trace]);
}

#[test]
fn a_loop_of_a_million_iterations_and_a_remedy_for_each_keep_the_limit() {
    let sandbox = Sandbox::new();
    within(&sandbox, "330MB", &["ingest", &looping_trace(&sandbox, "long", 1_200_000, 1000)]);
    let stored = sandbox.sql("SELECT count(DISTINCT iteration) AS count, max(end_ns) AS end_ns FROM iterations");
    assert_eq!(stored, [json!({"count": 1_200_000, "end_ns": 1_320_000_000})]);
    assert_close(value(&sandbox.metrics(&[])["long"], "iteration_ns"), 1100.0);

    let phase = sandbox.sql("SELECT name FROM phases")[0]["name"].as_str().unwrap().to_owned();
    let faster = within(&sandbox, "330MB", &["replay", "long", "--faster", &format!("{phase}=2"), "--format", "csv"]);
    assert!(faster.contains(",720000000,"), "{faster}");
}

#[test]
fn the_spans_of_events_are_labelled_without_being_held() {
    let sandbox = Sandbox::new();
    let marks: String = (0..2_000_000).map(|time| format!("2:1:1:1:1:{time}:1000:{}\n", time + 1)).collect();
    let head = "#Paraver (01/01/2025 at 00:00):2000000_ns:0:1:1(1:1)\n1:1:1:1:1:0:2000000:1\n";
    sandbox.ok(&["ingest", &sandbox.write("marked.prv", format!("{head}{marks}"))]);
    let query = "SELECT count(name) AS named, sum(end_ns - start_ns) AS ns FROM event_spans";
    assert_eq!(within(&sandbox, "300MB", &["sql", query, "--format", "csv"]), "named,ns\n0,2000000\n");
}

#[test]
fn a_file_for_each_step_keeps_the_limit_up_to_the_report() {
    const STEPS: i64 = 200_000;
    let sandbox = Sandbox::new();
    let names: String = (1..=STEPS).map(|file| format!("{file} /scratch/out/step{file}.h5\n")).collect();
    sandbox.write("dumps.pcf", format!("EVENT_TYPE\n0 40000059 Filename\nVALUES\n{names}"));
    let mut text = format!("#Paraver (01/01/2025 at 00:00):{}_ns:0:1:2(1:1,1:1)\n", STEPS * 9000);
    for (file, at) in (1..=STEPS).flat_map(|file| [(file, "0:1:1:1"), (file, "0:1:2:1")]) {
        let [start, open, opened, write, end] = [0, 3000, 4000, 5000, 9000].map(|ns| (file - 1) * 9000 + ns);
        text += &format!("1:{at}:{start}:{open}:1\n1:{at}:{open}:{end}:12\n");
        text += &format!("2:{at}:{open}:40000004:11:40000010:3:40000059:{file}\n2:{at}:{opened}:40000004:0\n");
        text += &format!("2:{at}:{write}:40000004:2:40000010:3:40000011:4096\n2:{at}:{end}:40000004:0\n");
    }
    within(&sandbox, "400MB", &["analyze", &sandbox.write("dumps.prv", text), "--lake", "lake"]);
    assert_close(value(&sandbox.metrics(&[])["dumps"], "io_files"), STEPS as f64);
}
