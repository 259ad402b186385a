//! The inbox.

use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use super::server::Server;
use crate::support::*;

#[test]
fn the_inbox_waits_for_the_sidecar_and_sets_bad_traces_aside() {
    let sandbox = Sandbox::new();
    barrier_trace(&sandbox, "inbox/good", [100, 300]);
    barrier_trace(&sandbox, "inbox/late", [200, 300]);
    sandbox.write("inbox/bad.prv", "no trace");
    sandbox.write("inbox/bad.labels", "");
    sandbox.write("inbox/good.labels", "app = solver\n");
    let serve_until = |marker: &str| {
        let _server = Server::start(&sandbox, &["--inbox", "inbox", "--poll", "100ms"]);
        eventually(|| {
            (sandbox.path(&format!("inbox/{marker}.done")).exists()
                && !sandbox.path(&format!("inbox/{marker}.labels")).exists())
            .then_some(())
        });
    };
    serve_until("good");
    assert_eq!(sandbox.sql("SELECT name, app FROM runs"), [json!({"name": "good", "app": "solver"})]);
    // As if the service had been killed between the commit and the sidecar's renaming.
    sandbox.write("inbox/good.labels", "app=solver\n");
    sandbox.write("inbox/late.prv.labels", "");
    serve_until("late.prv");
    assert_eq!(sandbox.sql("SELECT count(*) AS n FROM runs"), [json!({"n": 2})]);
    assert!(sandbox.read("inbox/bad.failed").contains("not a Paraver trace"));
}

#[test]
fn odd_names_stop_nothing_and_failures_are_listed_as_jobs() {
    if !has_tool("curl") {
        return;
    }
    let sandbox = Sandbox::new();
    barrier_trace(&sandbox, "inbox/good", [100, 300]);
    std::os::unix::fs::symlink(".", sandbox.path("inbox/loop")).unwrap();
    std::fs::write(sandbox.path("inbox").join(std::ffi::OsStr::from_bytes(b"caf\xe9.txt")), "").unwrap();
    sandbox.write("inbox/good.labels", "");
    sandbox.write("inbox/lonely.labels", "");
    let server = Server::start(&sandbox, &["--inbox", "inbox", "--poll", "100ms"]);
    for receipt in ["inbox/good.done", "inbox/lonely.failed"] {
        eventually(|| sandbox.path(receipt).exists().then_some(()));
    }
    let jobs = server.json("/api/jobs");
    let lonely = jobs.as_array().unwrap().iter().find(|job| job["source"] == "lonely").unwrap();
    assert_eq!((&lonely["status"], &lonely["is_from_inbox"]), (&json!("failed"), &json!(true)));
    assert!(lonely["errors"][0].as_str().unwrap().contains("no trace or folder named lonely"));
}

#[test]
fn a_trace_that_exhausts_memory_fails_alone() {
    let sandbox = Sandbox::new();
    barrier_trace(&sandbox, "inbox/greedy", [100, 300]);
    // A file of labels is read whole. This one has no blocks on the disk.
    std::fs::File::create(sandbox.path("inbox/greedy.pcf")).unwrap().set_len(1 << 30).unwrap();
    sandbox.write("inbox/greedy.labels", "");
    let _server = Server::start(&sandbox, &["--inbox", "inbox", "--poll", "100ms", "--memory-limit", "50MB"]);
    eventually(|| sandbox.path("inbox/greedy.failed").exists().then_some(()));
    assert!(sandbox.read("inbox/greedy.failed").contains("memory"), "{}", sandbox.read("inbox/greedy.failed"));

    barrier_trace(&sandbox, "inbox/modest", [200, 300]);
    sandbox.write("inbox/modest.labels", "");
    eventually(|| sandbox.path("inbox/modest.done").exists().then_some(()));
}
