//! Bad input and a hostile machine: a clear message, and nothing lost.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_bad_input_is_named_stops_no_other_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.fails(&["ingest", &sandbox.write("empty.prv", "")], 3, &["empty.prv: the file is empty"]);
    assert!(!sandbox.path("lake").exists());
    sandbox.fails(&["metrics"], 3, &["there is no lake"]);
    let bad =
        [sandbox.write("text.prv", "hello\n"), sandbox.write("huge.prv", "#Paraver (x):9_ns:1(1):1:1(4000000000:1)\n")];
    let good = barrier_trace(&sandbox, "good", [1, 2]);
    let said = sandbox.fails(
        &["ingest", &bad[0], "missing.prv", &good, &bad[1]],
        3,
        &["text.prv, line 1: not a Paraver trace", "missing.prv: No such file", "limit"],
    );
    assert_eq!(said.matches("error:").count(), 3);
    let before = sandbox.files("lake");
    sandbox.fails(&["ingest", "--strict", &trace("quirks/unmatched-message")], 3, &["--strict", "no message record"]);
    assert_eq!(sandbox.files("lake"), before);
    assert_eq!(sandbox.metrics(&[]).len(), 1);
}

#[test]
fn a_cut_off_gzip_file_is_partial_everywhere_and_never_checked() {
    let sandbox = Sandbox::new();
    let whole = std::fs::read(trace("recorded/stencil_strong/stencil_strong_4.prv.gz")).unwrap();
    sandbox.write("cut.prv.gz", &whole[..whole.len() / 2]);
    sandbox.fails(&["ingest", "cut.prv.gz"], 3, &["cut.prv.gz, line ", "--allow-partial"]);
    sandbox.ok(&["analyze", "cut.prv.gz", "--allow-partial"]);
    assert!(sandbox.metrics(&[])["cut"]["load_balance"].1.contains("partial"));
    assert!(sandbox.ok(&["runs"]).contains("partial") && sandbox.read("report/report.html").contains("cut off"));
    sandbox.fails(&["check"], 3, &["nothing to check"]);
    sandbox.fails(&["check", "--run", "cut"], 3, &["cut cannot be checked: it is partial"]);
    assert_eq!(sandbox.sql("SELECT partial FROM efficiency_table"), [json!({"partial": true})]);
    for arguments in [["windows", "--run=cut"], ["regions", "--run=cut"], ["replay", "cut"], ["export", "cut"]] {
        sandbox.fails(&arguments, 0, &["cut is partial"]);
    }
    for arguments in
        [&["replay", "cut.prv.gz"][..], &["export", "cut.prv.gz"], &["sql", "--trace=cut.prv.gz", "SELECT 1"]]
    {
        sandbox.fails(arguments, 3, &["--allow-partial"]);
        sandbox.fails(&[arguments, &["--allow-partial"]].concat(), 0, &["cut off"]);
    }
}

#[test]
fn a_partial_run_is_the_reference_only_on_request_and_then_marks_the_others() {
    let sandbox = Sandbox::new();
    let stencil = |ranks| trace(&format!("recorded/stencil_strong/stencil_strong_{ranks}.prv.gz"));
    let smallest = std::fs::read(stencil(2)).unwrap();
    let cut = sandbox.write("cut.prv.gz", &smallest[..smallest.len() / 2]);
    sandbox.ok(&["ingest", &cut, &stencil(4), &stencil(8), "--allow-partial"]);
    let metrics = sandbox.metrics(&[]);
    assert_eq!(metrics["stencil_strong_4"]["speedup"], (Some(1.0), String::new()));
    assert!(metrics["cut"]["speedup"].1.contains("partial"));
    assert!(
        sandbox.metrics(&["--reference", "cut"])["stencil_strong_8"]["speedup"]
            .1
            .contains("reference run's input was cut off")
    );
    let study: Value = serde_json::from_str(&sandbox.ok(&["report", "--study-json"])).unwrap();
    let plotted = study["series"][0]["points"].as_array().unwrap().iter().map(|point| point["processes"].as_u64());
    assert_eq!(plotted.min(), Some(Some(4)));
}

#[test]
fn odd_characters_and_windows_files_change_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.lake = "a lake, +%20#=*[x]".to_owned();
    let clean = sandbox.read(&barrier_trace(&sandbox, "clean", [100, 300]));
    let name = "a b,c+%41#=*";
    sandbox.write(&format!("{name}.PRV"), format!("\u{feff}{}", clean.replace('\n', " \r\n\r\n")));
    sandbox
        .write(&format!("{name}.PCF"), b"EVENT_TYPE\r\n0 60000019 User function\r\nVALUES\r\n1 r\xe9soudre '=1'\r\n");
    sandbox.ok(&["ingest", "clean.prv", &format!("{name}.PRV"), "--label", &format!("app={name}")]);
    let metrics = sandbox.metrics(&["--where", &format!("app={name}")]);
    assert_eq!(metrics[name], metrics["clean"]);
    assert_eq!(value(&sandbox.metrics(&["--region", "résoudre '=1'"])[name], "runtime_ns"), 300.0);
}

#[test]
fn a_damaged_file_is_named_and_other_runs_stay_usable() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "hurt", [100, 300])]);
    let (intervals, calls) = (sandbox.files("lake/intervals").remove(0), sandbox.files("lake/calls").remove(0));
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "whole", [200, 300])]);
    let bytes = std::fs::read(&intervals).unwrap();
    std::fs::write(&intervals, &bytes[..bytes.len() - 9]).unwrap();
    std::fs::remove_file(calls).unwrap();
    sandbox.fails(&["verify"], 3, &["checksum", "missing"]);
    for table in ["intervals", "calls"] {
        sandbox.fails(&["sql", &format!("SELECT max(end_ns) FROM {table}")], 3, &["poplake verify"]);
        sandbox.ok(&["sql", "--run", "whole", &format!("SELECT max(end_ns) FROM {table}")]);
    }
    assert_eq!(sandbox.fails(&["windows", "--run", "hurt"], 3, &[]).matches("cannot be read").count(), 1);
    for arguments in
        [&["verify"][..], &["recompute", "--force"], &["push", "other"], &["ingest", "whole.prv", "absent.prv"]]
    {
        assert_eq!(into_closed_pipe(&sandbox, arguments).status, 3, "{arguments:?}");
    }
    assert_eq!(sandbox.metrics(&[]).len(), 2);
    sandbox.write("lake/_poplake.json", "{\"format_version\": 99}");
    sandbox.fails(&["runs"], 3, &["format version 99"]);
}

#[test]
fn a_failed_write_loses_nothing_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["analyze", &barrier_trace(&sandbox, "first", [100, 300])]);
    let (files, report) = (sandbox.files(""), sandbox.read("report/report.html"));
    for arguments in [vec!["ingest", &trace("recorded/lulesh")], vec!["report"]] {
        let limited = on_full_disk(&sandbox, &arguments);
        assert!(limited.status == 3 && limited.stderr.contains("File too large"), "{}", limited.stderr);
    }
    assert_eq!((sandbox.files(""), sandbox.read("report/report.html")), (files, report));
}

#[test]
fn ctrl_c_removes_what_was_staged() {
    let sandbox = Sandbox::new();
    let states: String =
        (0..1_500_000).map(|time| format!("1:1:1:1:1:{time}:{}:{}\n", time + 1, time % 2 + 1)).collect();
    sandbox.write("long.prv", format!("#Paraver (x):1500000_ns:1(1):1:1(1:1)\n{states}"));
    let mut ingest = sandbox.start("log", &["ingest", "long.prv"]);
    eventually(|| sandbox.path("lake/_poplake.json").exists().then_some(()));
    // If the commit won the race, the run must be whole.
    let status = ingest.stop(libc::SIGINT);
    assert!(matches!(status, Some(0 | 130)), "{status:?}");
    assert!(sandbox.ok(&["gc", "--grace", "0", "--dry-run"]).contains("would delete 0 files"));
    sandbox.ok(&["verify"]);
}

#[test]
fn a_closed_pipe_is_quiet_and_a_memory_limit_gives_advice() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "a", [100, 300])]);
    let ended = into_closed_pipe(&sandbox, &["sql", "SELECT * FROM range(1000000)", "--format", "csv"]);
    assert_eq!((ended.status, ended.stderr.as_str()), (0, ""));
    let join = "SELECT count(*) FROM range(3000000) a JOIN range(3000000) b ON a.value = b.value";
    sandbox.fails(&["sql", join, "--memory-limit", "1MB"], 3, &["--memory-limit"]);
}

#[test]
fn a_query_that_cannot_spill_gives_advice_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "a", [100, 300])]);
    let sort = "SELECT md5(CAST(value AS TEXT)) AS hash, value FROM range(1500000) ORDER BY hash";
    let limited = on_full_disk(&sandbox, &["sql", sort, "--memory-limit", "60MB", "--format", "csv"]);
    // With many cores, each one's share of the memory may run out before anything is spilled.
    assert!(limited.status == 3 && limited.stderr.contains("raise --memory-limit"), "{}", limited.stderr);
    assert_eq!(std::fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}

#[test]
fn what_would_overflow_the_stack_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "a", [100, 300])]);
    for link in [" + 1", " OR abs(1) = 1", " UNION SELECT 1, 2"] {
        sandbox.fails(&["sql", &format!("SELECT 1{}", link.repeat(5000))], 2, &["limit of 1000 operators"]);
    }
    let listed = sandbox.sql(&format!("SELECT count(*) AS n FROM (VALUES (0){})", ", (-1)".repeat(1500)));
    assert_eq!(listed, [json!({"n": 1501})]);
    let twice = "-- @metric a | A | custom | | share\n-- @metric a | A | custom | a | share\n";
    sandbox.write("views/a.sql", format!("{twice}CREATE VIEW own_metrics AS SELECT run_id, 1 AS a FROM runs;\n"));
    sandbox.fails(&["metrics", "--sql-dir", "views"], 2, &["a.sql: there is already a metric named a"]);
}

#[test]
fn output_never_lands_on_its_source_or_on_an_empty_name() {
    let sandbox = Sandbox::new();
    let file = barrier_trace(&sandbox, "a", [100, 300]);
    let before = sandbox.files("");
    sandbox.fails(&["export", &file, "--out", "./a.prv"], 2, &["would replace"]);
    sandbox.fails(&["export", &file, "--out", "b.prv.gz"], 2, &["must end in .prv"]);
    for flag in ["--out=", "--lake="] {
        sandbox.fails(&["analyze", &file, flag], 2, &["a value is required"]);
    }
    assert_eq!(sandbox.files(""), before);
}

/// A limit on the size of files fails writes as a full disk does.
fn on_full_disk(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    outcome(sandbox.program("sh").args(["-c", "trap '' XFSZ; ulimit -f 40; exec \"$@\"", "sh", BINARY]).args(arguments))
}

fn into_closed_pipe(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    outcome(sandbox.command(arguments).stdout(writer))
}

#[test]
fn a_sort_that_spills_leaves_room_for_the_sort_that_it_feeds() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "a", [100, 300])]);
    let sorts = "SELECT sum(b) AS total FROM (SELECT lag(a) OVER (PARTITION BY value % 5 ORDER BY a, value) AS b \
        FROM (SELECT value, lag(value) OVER (PARTITION BY value % 7 ORDER BY -value) % 1000 AS a FROM range(3000000)))";
    assert_eq!(sandbox.json(&["sql", sorts, "--memory-limit", "250MB"]), sandbox.json(&["sql", sorts]));
}
