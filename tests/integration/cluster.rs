//! A scheduler and two executors on loopback.

use crate::support::*;

#[test]
fn the_cluster_agrees_with_the_local_engine_and_survives_a_lost_executor() {
    let sandbox = Sandbox::new();
    let inputs =
        ["stencil_strong", "stencil_weak", "hybrid", "omp_loop"].map(|folder| trace(&format!("recorded/{folder}")));
    sandbox.ok(&["ingest", &inputs[0], &inputs[1], &inputs[2], &inputs[3]]);
    let local = sandbox.metrics(&[]);
    assert_eq!(local.len(), 12);

    let address = format!("127.0.0.1:{}", free_port());
    let url = format!("df://{address}");
    sandbox.fails(&["sql", "SELECT 1", "--cluster", &url], 3, &["no scheduler answers"]);
    let _scheduler = sandbox.start("scheduler", &["cluster", "scheduler", "--listen", &address]);
    eventually(|| std::net::TcpStream::connect(&address).ok());
    let mut executors: Vec<_> = ["first", "second"]
        .iter()
        .map(|log| sandbox.start(log, &["cluster", "executor", "--scheduler", &url]))
        .collect();
    eventually(|| (sandbox.run(&["sql", "SELECT count(*) FROM threads", "--cluster", &url]).status == 0).then_some(()));

    let queries = [
        "SELECT r.name, state, sum(end_ns - start_ns) AS ns FROM runs r JOIN intervals USING (run_id) GROUP BY 1, 2 ORDER BY 1, 2",
        "SELECT run_id, parallel_efficiency, load_balance FROM pop_metrics ORDER BY 1",
    ];
    for query in queries {
        assert_eq!(sandbox.ok(&["sql", query, "--cluster", &url]), sandbox.ok(&["sql", query]));
    }
    assert!(sandbox.ok(&["recompute", "--force", "--cluster", &url]).contains("recomputed 12 runs"));
    assert_eq!(sandbox.metrics(&[]), local);

    // A cluster that cannot find a file must not answer as if it were empty.
    let threads = sandbox.files("lake/threads").remove(0);
    std::fs::remove_file(threads).unwrap();
    sandbox.fails(&["sql", "SELECT count(*) FROM threads", "--cluster", &url], 3, &["cannot read"]);

    let mut query = sandbox.command(&["sql", queries[0], "--cluster", &url]);
    let (rows, complaints) = (sandbox.path("rows"), sandbox.path("complaints"));
    query.stdout(std::fs::File::create(rows).unwrap()).stderr(std::fs::File::create(complaints).unwrap());
    // The scheduler takes a killed executor for alive until it has been silent for 10 s, and goes on giving it tasks.
    executors.pop();
    let mut query = Background(query.spawn().unwrap());
    assert!(eventually(|| query.0.try_wait().unwrap()).success(), "{}", sandbox.read("complaints"));
    assert_eq!(sandbox.read("rows"), sandbox.ok(&["sql", queries[0]]));
}
