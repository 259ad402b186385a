//! The same cases on a folder and on a real S3 server.

mod bucket;
mod folder;
mod network;

use std::time::Duration;

use serde_json::json;

use crate::support::*;
use bucket::{SECRET, keys, with_bucket};

macro_rules! on_folder_and_s3 {
    ($($case:ident),*) => {$(
        mod $case {
            #[test]
            fn on_a_folder() {
                super::$case(&crate::support::Sandbox::new());
            }

            #[test]
            fn on_s3() {
                if let Some((sandbox, _server)) = super::with_bucket() {
                    super::$case(&sandbox);
                }
            }
        }
    )*};
}
on_folder_and_s3!(racing_writers, killed_writers, a_runs_life, a_second_push);

/// Each run that a reader sees has all its intervals and its metrics.
fn whole_runs(sandbox: &Sandbox) -> Vec<String> {
    let rows = sandbox.sql(
        "SELECT name, (SELECT count(*) FROM intervals i WHERE i.run_id = r.run_id) AS intervals, \
        (SELECT count(*) FROM run_metrics m WHERE m.run_id = r.run_id) > 10 AS has_metrics FROM runs r ORDER BY name",
    );
    assert!(rows.iter().all(|row| row["intervals"] == 6 && row["has_metrics"] == true), "{rows:?}");
    rows.iter().map(|row| row["name"].as_str().unwrap().to_owned()).collect()
}

fn racing_writers(sandbox: &Sandbox) {
    let files: Vec<_> = (0..8).map(|index| barrier_trace(sandbox, &format!("t{index}"), [100 + index, 300])).collect();
    sandbox.ok(&["ingest", &barrier_trace(sandbox, "doomed", [1, 2]), &barrier_trace(sandbox, "kept", [3, 4])]);
    std::thread::scope(|scope| {
        let ingest = |writer: usize| {
            sandbox.ok(&[
                "ingest",
                &files[writer],
                &files[(writer + 1) % 8],
                &files[(writer + 3) % 8],
                "--label",
                &format!("by{writer}=yes"),
            ])
        };
        let writers: Vec<_> = (0..8).map(|writer| scope.spawn(move || ingest(writer))).collect();
        for chore in [&["label", "--run", "kept", "note=x"][..], &["rm", "doomed"], &["gc"], &["compact"], &["compact"]]
        {
            scope.spawn(move || sandbox.ok(chore));
        }
        while writers.iter().any(|writer| !writer.is_finished()) {
            whole_runs(sandbox);
            sandbox.ok(&["gc"]);
        }
    });
    assert_eq!(whole_runs(sandbox), ["kept", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7"]);
    assert_eq!(sandbox.sql("SELECT count(*) AS n FROM run_labels"), [json!({"n": 25})]);
    sandbox.ok(&["gc", "--grace", "0"]);
    sandbox.ok(&["verify"]);
    sandbox.ok(&["ingest", "doomed.prv"]);
    assert_eq!(whole_runs(sandbox).len(), 10);
}

fn killed_writers(sandbox: &Sandbox) {
    let started = std::time::Instant::now();
    sandbox.ok(&["ingest", &barrier_trace(sandbox, "first", [1, 2])]);
    // The kills are spread over the time that a whole ingest takes here.
    let whole: Duration = started.elapsed();
    for step in 1..=10 {
        let writer = sandbox.start("log", &["ingest", &barrier_trace(sandbox, &format!("batch/t{step}"), [step, 50])]);
        std::thread::sleep(whole * step as u32 / 10);
        drop(writer);
        sandbox.ok(&["verify"]);
    }
    whole_runs(sandbox);
    sandbox.ok(&["ingest", "batch"]);
    sandbox.ok(&["gc", "--grace", "0"]);
    sandbox.ok(&["verify"]);
    assert_eq!(whole_runs(sandbox).len(), 11);
}

fn a_runs_life(sandbox: &Sandbox) {
    let packed = trace("recorded/pipeline/pipeline_4.prv.gz");
    sandbox.ok(&["ingest", &packed, "--lake", "node", "--label", "app=a"]);
    sandbox.ok(&["push", &sandbox.lake, "--lake", "node"]);
    let metrics = sandbox.metrics(&["--lake", "node"]);
    assert_eq!(sandbox.metrics(&[]), metrics);

    sandbox.write("unpacked.prv", outcome(sandbox.program("gzip").args(["-dc", &packed])).stdout);
    let again = sandbox.run(&["ingest", "unpacked.prv", "--label", "app=b", "--label", "site=x"]);
    assert!(again.stdout.contains("already ingested") && again.stderr.contains("app=a"), "{}", again.stderr);
    assert_eq!(sandbox.json(&["runs"])[0]["labels"], json!({"app": "a", "site": "x"}));

    assert!(sandbox.ok(&["recompute", "--force"]).contains("recomputed 1 run"));
    sandbox.fails(&["rm"], 2, &["--all"]);
    sandbox.ok(&["rm", "--older-than", "0", "--intervals-only", "--all"]);
    sandbox.ok(&["compact"]);
    assert!(sandbox.ok(&["gc"]).contains("deleted 0 files"));
    assert!(sandbox.ok(&["gc", "--grace", "0", "--dry-run"]).contains("intervals/run="));
    sandbox.ok(&["gc", "--grace", "0"]);
    sandbox.ok(&["pull", &sandbox.lake, "--lake", "copy"]);
    assert_eq!(sandbox.metrics(&["--lake", "copy"]), metrics);
    sandbox.ok(&["report", "--lake", "copy"]);
    sandbox.fails(&["metrics", "--to", "1ms"], 2, &["intervals were dropped"]);
}

fn a_second_push(sandbox: &Sandbox) {
    let push = ["push", &sandbox.lake, "--lake", "node"];
    sandbox.ok(&["ingest", &barrier_trace(sandbox, "t", [1, 2]), "--lake", "node", "--label", "app=typo"]);
    sandbox.ok(&push);
    sandbox.ok(&["exclude", "--run", "t"]);
    sandbox.ok(&["accept", "--run", "t", "--lake", "node"]);
    sandbox.ok(&["label", "--run", "t", "app=solver", "--lake", "node"]);
    sandbox.ok(&push);
    let marks = sandbox.sql("SELECT app, accepted, excluded FROM runs");
    assert_eq!(marks, [json!({"app": "solver", "accepted": true, "excluded": true})]);
}

#[test]
fn a_store_that_cannot_be_used_gives_one_line_without_secrets() {
    let Some((mut sandbox, _server)) = with_bucket() else { return };
    let file = barrier_trace(&sandbox, "t", [1, 2]);
    let refused = |sandbox: &Sandbox, lake: &str, cause: &str| {
        let said = sandbox.fails(&["ingest", &file, "--lake", lake], 3, &[lake, cause]);
        assert!(said.lines().count() == 1 && !said.contains(SECRET) && !said.contains("wrong-secret"), "{said}");
    };
    refused(&sandbox, "s3://absent/lake", "NoSuchBucket");
    sandbox.environment[2].1 = "wrong-secret".to_owned();
    refused(&sandbox, "s3://bucket/lake", "SignatureDoesNotMatch");
    sandbox.environment = keys(free_port(), SECRET);
    refused(&sandbox, "s3://bucket/lake", "refused");
    // Should the check for keys ever fail, the client must still find only this machine to ask.
    let nowhere = sandbox.environment[0].1.clone();
    sandbox.environment = vec![("AWS_ENDPOINT", nowhere.clone()), ("AWS_METADATA_ENDPOINT", nowhere)];
    refused(&sandbox, "s3://bucket/lake", "no credentials");
}

#[test]
fn inputs_and_reports_may_be_urls() {
    let Some((sandbox, _server)) = with_bucket() else { return };
    sandbox.ok(&["analyze", &barrier_trace(&sandbox, "t", [1, 2]), "--out", "s3://bucket/site"]);
    assert!(sandbox.path("minio/bucket/site/report.html").exists());
    sandbox.fails(
        &["ingest", "s3://bucket/site/report.html"],
        3,
        &["s3://bucket/site/report.html, line 1: not a Paraver trace"],
    );
    sandbox.ok(&["ingest", &format!("file://{}", sandbox.path("t.prv").display()), "--lake", "local"]);
    assert_eq!(sandbox.json(&["regions", "--lake", "local"])[0]["region"], "solve");
}

#[test]
fn the_first_lake_format_still_opens() {
    let mut sandbox = Sandbox::new();
    sandbox.lake = root().join("tests/lakes/format-1").to_str().unwrap().to_owned();
    sandbox.ok(&["verify"]);
    sandbox.ok(&["report"]);
    assert_eq!(
        sandbox.sql("SELECT name, app, accepted FROM runs"),
        [json!({"name": "trace", "app": "fixture", "accepted": true})]
    );
    assert_eq!(value(&sandbox.metrics(&[])["trace"], "ideal_runtime_ns"), 990.0);
    assert_eq!(value(&sandbox.metrics(&["--region", "solve"])["trace"], "useful_total_ns"), 1230.0);
}
