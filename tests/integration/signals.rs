//! A command that is told to end leaves no scratch files.

use rstest::rstest;

use crate::support::*;

const ENDLESS: &str = "SELECT count(*) FROM range(9000000000000) WHERE value % 7 = 8";

/// Starts an endless query on a scratch lake, under a shell that may ignore signals first.
fn endless_query(sandbox: &Sandbox, prelude: &str) -> Background {
    let input = barrier_trace(sandbox, "a", [100, 300]);
    let mut shell = sandbox.program("sh");
    shell.args(["-c", &format!("{prelude} exec \"$@\""), "sh", BINARY, "sql", "--trace", &input, ENDLESS]);
    let process = Background(shell.spawn().unwrap());
    eventually(|| sandbox.path("tmp").read_dir().unwrap().next()).unwrap();
    process
}

#[rstest]
fn scratch_files_go(#[values(libc::SIGINT, libc::SIGTERM, libc::SIGHUP)] signal: i32) {
    let sandbox = Sandbox::new();
    assert_eq!(endless_query(&sandbox, "").stop(signal), Some(130));
    assert_eq!(sandbox.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn under_nohup_a_hangup_stays_ignored() {
    let sandbox = Sandbox::new();
    let query = endless_query(&sandbox, "trap '' HUP;");
    let status = std::fs::read_to_string(format!("/proc/{}/status", query.0.id())).unwrap();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
    assert_eq!(u64::from_str_radix(ignored.trim(), 16).unwrap() >> (libc::SIGHUP - 1) & 1, 1);
}

#[test]
fn ctrl_c_is_how_view_ends_and_no_error() {
    let sandbox = Sandbox::new();
    let input = barrier_trace(&sandbox, "a", [100, 300]);
    let mut view = sandbox.start("view.log", &["view", &input]);
    eventually(|| sandbox.read("view.log").contains("Ctrl-C stops").then_some(()));
    assert_eq!(view.stop(libc::SIGINT), Some(0));
    assert!(!sandbox.read("view.log").contains("error"));
    assert_eq!(sandbox.path("tmp").read_dir().unwrap().count(), 0);
}
