//! `serve`, through real clients.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::*;

const TOKEN: &str = "open-sesame";
const ENDLESS: &str = "SELECT count(*) FROM range(9000000000000) WHERE value % 7 = 8";
const GREEDY: &str = "SELECT max(n) FROM (SELECT count(*) OVER () + length(t) AS n FROM (SELECT repeat(value::text, 2000) AS t FROM range(900000000)))";

struct Server<'a> {
    sandbox: &'a Sandbox,
    process: Background,
    http: String,
    postgres: String,
}

impl<'a> Server<'a> {
    fn start(sandbox: &'a Sandbox, flags: &[&str]) -> Self {
        let token = sandbox.write("token", TOKEN);
        let process = sandbox.start(
            "log",
            &[&["serve", "--listen", "127.0.0.1:0", "--postgres", "127.0.0.1:0", "--token-file", &token], flags]
                .concat(),
        );
        let address = |scheme: &str| {
            eventually(|| Some(sandbox.read("log").split_once(scheme)?.1.split_once('\n')?.0.to_owned()))
        };
        Self { sandbox, process, http: address("http://"), postgres: address("postgresql://") }
    }

    fn curl(&self, route: &str, flags: &[&str]) -> (u16, String) {
        let said = outcome(
            self.sandbox
                .program("curl")
                .args(["-sS", "-w", "%{http_code}", &format!("http://{}{route}", self.http)])
                .args(flags),
        )
        .stdout;
        let (body, status) = said.split_at(said.len() - 3);
        (status.parse().unwrap(), body.to_owned())
    }

    fn ask(&self, route: &str, flags: &[&str]) -> (u16, String) {
        self.curl(route, &[flags, &["-H", &format!("Authorization: Bearer {TOKEN}")]].concat())
    }

    fn sql(&self, query: &str) -> (u16, String) {
        self.ask("/api/sql", &["--data-binary", query])
    }

    fn upload(&self, name: &str, work: i64) -> (u16, String) {
        barrier_trace(self.sandbox, name, [work, 300]);
        self.ask(
            "/api/runs?wait",
            &["-F", &format!("file=@{name}.prv"), "-F", &format!("file=@{name}.pcf"), "-F", "label=app=up"],
        )
    }

    fn psql(&self, password: &str, commands: &[&str]) -> String {
        let mut psql = self.sandbox.program("psql");
        psql.args(["-XAt", &format!("postgresql://anyone:{password}@{}/lake", self.postgres)])
            .args(commands.iter().flat_map(|command| ["-c", command]));
        let ended = outcome(&mut psql);
        ended.stdout + &ended.stderr
    }
}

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
        let route = route.replace("{id}", "1").replace("{file}", "badge.svg");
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
