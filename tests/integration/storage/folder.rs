//! A lake in a folder that people and other programs share.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Stdio;

use crate::support::*;

const SETGID: u32 = 0o2000;

#[test]
fn everything_written_follows_the_umask_and_the_setgid_bit() {
    for (umask, file_mode, folder_mode) in [("002", 0o664, 0o775), ("027", 0o640, 0o750)] {
        let sandbox = Sandbox::new();
        let shared = sandbox.path("shared");
        fs::create_dir(&shared).unwrap();
        fs::set_permissions(&shared, Permissions::from_mode(SETGID | folder_mode)).unwrap();
        let trace = barrier_trace(&sandbox, "t", [1, 2]);
        let script = format!(
            "umask {umask} && export POPLAKE_LAKE=shared/lake && \"$0\" analyze {trace} --out shared/report && \
             \"$0\" label --all a=b && \"$0\" compact && \"$0\" push shared/copy && \"$0\" gc"
        );
        let ran = outcome(sandbox.program("sh").args(["-c", &script, BINARY]));
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        let files = sandbox.files("shared");
        assert!(files.len() > 20);
        for file in files {
            let mode = |path: &std::path::Path| path.metadata().unwrap().mode() & 0o7777;
            assert_eq!(mode(&file), file_mode, "{file:?}");
            for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(&shared)) {
                assert_eq!(mode(folder), SETGID | folder_mode, "{folder:?}");
            }
        }
    }
}

#[test]
fn a_lost_manifest_fails_verify_survives_gc_and_is_repaired() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "t", [1, 2])]);
    let metrics = sandbox.metrics(&["--to", "50ns"]);
    fs::remove_dir_all(sandbox.path("lake/_manifests")).unwrap();
    fs::remove_dir_all(sandbox.path("lake/_claims")).unwrap();
    sandbox.fails(&["verify"], 3, &["_manifests/", "missing", "--repair"]);
    assert!(sandbox.ok(&["gc", "--grace", "0"]).contains("deleted 0 files"));
    sandbox.ok(&["verify", "--repair"]);
    assert_eq!(sandbox.metrics(&["--to", "50ns"]), metrics);
}

#[test]
fn strays_and_a_broken_manifest_stop_neither_rm_nor_gc() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "t", [1, 2])]);
    let key = sandbox.files("lake/_manifests")[0].file_stem().unwrap().to_str().unwrap().to_owned();
    for stray in ["_manifests/.DS_Store", &format!("_edits/{key}/.DS_Store"), "_manifests/abc-0.json"] {
        sandbox.write(&format!("lake/{stray}"), b"\0\0\0\x01Bud1");
    }
    sandbox.ok(&["rm", "t"]);
    sandbox.ok(&["gc", "--grace", "0"]);
    assert!(sandbox.files("lake/intervals").is_empty());
}

#[test]
fn reading_many_records_and_files_takes_few_threads() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &barrier_trace(&sandbox, "t", [1, 2])]);
    let manifest = fs::read(&sandbox.files("lake/_manifests")[0]).unwrap();
    for number in 0..300 {
        sandbox.write(&format!("lake/_manifests/{number:032x}-0.json"), &manifest);
    }
    let mut verify = Background(sandbox.command(&["verify"]).stdout(Stdio::null()).spawn().unwrap());
    let tasks = format!("/proc/{}/task", verify.0.id());
    let mut most_threads = 0;
    let status = eventually(|| {
        most_threads = most_threads.max(fs::read_dir(&tasks).map_or(0, Iterator::count));
        verify.0.try_wait().unwrap()
    });
    assert!(status.success());
    // A worker of each pool for each core, and the threads that block.
    let limit = 4 * std::thread::available_parallelism().unwrap().get() + 20;
    assert!((1..=limit).contains(&most_threads), "{most_threads} threads");
}
