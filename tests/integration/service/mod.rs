//! `serve`, through real clients.

mod inbox;
mod server;
mod timeline;
mod uploads;

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use server::{Server, TOKEN};

use crate::support::*;

const ENDLESS: &str = "SELECT count(*) FROM range(9000000000000) WHERE value % 7 = 8";
const GREEDY: &str = "SELECT max(n) FROM (SELECT count(*) OVER () + length(t) AS n FROM (SELECT repeat(value::text, 2000) AS t FROM range(900000000)))";

#[test]
fn http_serves_every_described_route_to_holders_of_the_token_only() {
    if !has_tool("curl") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.fails(&["serve", "--listen", "0.0.0.0:0"], 2, &["needs a token"]);
    let mut server = Server::start(&sandbox, &["--max-upload", "10k", "--max-rows", "100"]);
    assert_eq!(server.upload("a", 100).0, 201);
    let description: Value = serde_json::from_str(&server.ask("/openapi.json", &[]).1).unwrap();
    for (route, _) in
        description["paths"].as_object().unwrap().iter().filter(|(_, methods)| methods.get("get").is_some())
    {
        let required = match route.as_str() {
            "/api/diff" => "?before=a&after=a",
            "/api/timeline/moment" => "?row=0&time=5ns",
            "/api/timeline/find" => "?name=solve",
            "/api/timeline/stretch" => "?from=0&to=50ns",
            _ => "",
        };
        let route = route.replace("{id}", "1").replace("{file}", "badge.svg") + required;
        assert_eq!(server.ask(&route, &[]).0, 200, "{route}");
        assert_eq!(server.curl(&route, &["-u", "x:wrong"]).0, if route == "/health" { 200 } else { 401 }, "{route}");
    }
    assert_eq!(
        server.ask("/api/metrics?format=csv&region=solve&where=app%3Dup", &[]).1,
        sandbox.ok(&["metrics", "--format", "csv", "--region", "solve"])
    );
    assert_eq!(server.ask("/api/runs", &["-H", "Origin: https://elsewhere.example"]).0, 403);
    for forbidden in [
        "COPY (SELECT 1) TO 'out.csv'",
        "CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'token'",
        "SELECT * FROM 'token'",
    ] {
        assert_eq!(server.sql(forbidden).0, 400, "{forbidden}");
    }
    assert!(server.sql("SELECT * FROM range(101)").1.contains("limit of 100 rows"));
    assert_eq!(server.ask("/api/runs", &["-F", &format!("file=@{}", trace("recorded/lulesh/lulesh_8.prv.gz"))]).0, 413);
    sandbox.write("bad.prv", "no trace");
    assert!(
        matches!(server.ask("/api/runs?wait", &["-F", "file=@bad.prv"]), (422, job) if job.contains("\"bad.prv, line 1"))
    );
    assert_eq!(server.process.stop(libc::SIGTERM), Some(0));
    assert_eq!(sandbox.files("tmp"), Vec::<std::path::PathBuf>::new());
}

#[test]
fn psql_reads_the_lake_as_it_grows_and_can_change_nothing() {
    if !has_tool("psql") {
        return;
    }
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let ingest = format!("\\! '{BINARY}' ingest {} >/dev/null", barrier_trace(&sandbox, "a", [100, 300]));
    let largest = "SELECT value::bigint FROM run_metrics WHERE metric = 'useful_max_ns'";
    assert_eq!(server.psql(TOKEN, &["SELECT count(*) FROM runs", &ingest, largest]), "0\n400\n");
    assert!(server.psql("wrong", &["SELECT 1"]).contains("authentication failed"));
    for forbidden in [
        "COPY (SELECT 1) TO 'out.csv'",
        "CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'token'",
        "SET datafusion.runtime.memory_limit = '9G'",
    ] {
        assert!(server.psql(TOKEN, &[forbidden]).contains("ERROR"), "{forbidden}");
    }
    assert!(!sandbox.path("out.csv").exists());
}

#[test]
fn a_runaway_query_is_stopped_and_the_service_goes_on() {
    if !has_tool("curl") || !has_tool("psql") {
        return;
    }
    let sandbox = Sandbox::new();
    for (query, flags, says) in [
        (ENDLESS, ["--query-timeout", "3s"], "--query-timeout"),
        (GREEDY, ["--memory-limit", "50MB"], "--memory-limit"),
    ] {
        let server = Server::start(&sandbox, &flags);
        let answers = [server.sql(query).1, server.psql(TOKEN, &[query])];
        assert!(answers.iter().all(|answer| answer.contains(says)), "{answers:?}");
        assert_eq!(server.ask("/api/runs", &[]).0, 200);
    }
}

#[test]
fn sixteen_clients_see_only_whole_runs_during_uploads() {
    if !has_tool("curl") {
        return;
    }
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let end = Instant::now() + Duration::from_secs(30);
    let broken = "SELECT count(*) AS n FROM runs LEFT JOIN (SELECT run_id, count(*) AS n FROM intervals GROUP BY 1) i USING (run_id) WHERE i.n IS DISTINCT FROM 6";
    let uploads = std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| {
                while Instant::now() < end {
                    assert_eq!(server.sql(broken), (200, "[{\"n\":0}]\n".to_owned()));
                }
            });
        }
        (1..)
            .take_while(|_| Instant::now() < end)
            .inspect(|work| assert_eq!(server.upload(&format!("u{work}"), *work).0, 201))
            .count()
    });
    assert_eq!(sandbox.sql("SELECT count(*) AS n FROM runs"), [json!({"n": uploads})]);
}

#[test]
fn parameters_are_checked_as_flags_are_and_warnings_reach_the_client() {
    if !has_tool("curl") {
        return;
    }
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    server.upload("a", 100);
    for (query, says) in [("last=none", "for last"), ("from=5", "with a unit"), ("colour=red", "unexpected parameter")]
    {
        assert!(matches!(server.ask(&format!("/api/metrics?{query}"), &[]), (400, body) if body.contains(says)));
    }
    assert!(server.ask("/api/runs?where=ap%3Dup", &["-i"]).1.contains("poplake-warnings: no%20run%20has%20the%20key"));
    let twins = "SELECT a.name, b.name FROM runs a, runs b";
    assert_eq!(
        server.ask("/api/sql?format=lines", &["--data-binary", twins]).1,
        "[\"name\",\"name\"]\n[\"a\",\"a\"]\n"
    );
}
