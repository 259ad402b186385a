//! The routes behind the explorer.

use rstest::rstest;
use serde_json::{Value, json};

use super::server::Server;
use crate::support::*;

fn exact_calls(picture: &Value) -> Vec<Value> {
    exact(picture, "calls")
}

fn exact(picture: &Value, track: &str) -> Vec<Value> {
    let lanes = picture["lanes"].as_array().unwrap();
    lanes.iter().flat_map(|lane| lane[track]["items"].as_array().unwrap().clone()).collect()
}

#[test]
fn every_call_of_a_pixel_or_more_has_its_edges_and_the_rest_are_counted() {
    if !has_tool("curl") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("recorded/lulesh/lulesh_8.prv.gz")]);
    let server = Server::start(&sandbox, &[]);
    let whole = server.json("/api/timeline?run=lulesh_8&width=500");
    let duration = whole["duration_ns"].as_i64().unwrap();
    let wait = sandbox.sql("SELECT min(end_ns) AS ns FROM calls WHERE name = 'MPI_Wait'")[0]["ns"].as_i64().unwrap();
    // The first two are painted from a sketch, and the last from the lake.
    for (from, to) in [(0, duration), (duration / 2, duration), (wait - 25_000, wait + 25_000)] {
        let picture = server.json(&format!("/api/timeline?run=lulesh_8&width=500&from={from}ns&to={to}ns"));
        let wide = sandbox.sql(&format!(
            "SELECT name, start_ns, end_ns FROM calls \
            WHERE end_ns >= {from} AND start_ns < {to} AND end_ns - start_ns >= {} \
            ORDER BY task, thread, start_ns, end_ns DESC",
            (to - from) / 500
        ));
        assert!(!wide.is_empty() && exact_calls(&picture) == wide, "from {from} to {to}");
    }
    let summaries = whole["lanes"].as_array().unwrap().iter().map(|lane| &lane["calls"]["summary"]["count"]);
    let summed: u64 = summaries.flat_map(|counts| counts.as_array().unwrap()).map(|n| n.as_u64().unwrap()).sum();
    let calls = sandbox.sql("SELECT count(*) AS n FROM calls");
    assert_eq!(json!(summed + exact_calls(&whole).len() as u64), calls[0]["n"]);
}

#[test]
fn rows_fold_and_each_can_be_reached_and_bad_requests_are_refused() {
    if !has_tool("curl") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace("recorded/hybrid/hybrid_4x2.prv.gz")]);
    let server = Server::start(&sandbox, &[]);
    let folded = server.json("/api/timeline?lanes=4");
    assert_eq!((&folded["lanes"][1]["label"], exact_calls(&folded).len()), (&json!("rank 1, 2 threads"), 0));
    assert_eq!(server.json("/api/timeline?first-row=3&rows=9")["lanes"][0]["label"], "rank 1 thread 1");
    for query in ["width=0", "from=2s&to=1s", "first-row=8", "colour=pink", "from=5"] {
        assert_eq!(server.ask(&format!("/api/timeline?{query}"), &[]).0, 400, "{query}");
    }
}

/// For each computed colouring, what it draws.
const COLOURINGS: [(&str, &str); 4] = [
    ("phase", "SELECT task, thread, start_ns, end_ns, phase AS name FROM bursts WHERE phase IS NOT NULL"),
    ("duration", "SELECT task, thread, start_ns, end_ns, end_ns - start_ns AS name FROM bursts"),
    (
        "ipc",
        "SELECT task, thread, start_ns, end_ns, CAST(instructions AS DOUBLE) / cycles AS name FROM intervals \
        WHERE state = 'Running' AND cycles > 0",
    ),
    (
        "ideal",
        "SELECT task, 1 AS thread, ideal_start_ns AS start_ns, ideal_start_ns + ideal_ns AS end_ns, \
        coalesce(call, ideal_cause) AS name FROM replay_steps WHERE ideal_ns > 0",
    ),
];

/// A level is drawn to the nearest step of its scale.
fn is_drawn_as(item: &Value, row: &Value) -> bool {
    let is_named = match (row["name"].as_f64(), item["name"].as_str().unwrap().parse::<f64>()) {
        (Some(level), Ok(step)) => (level - step).abs() <= f64::max(0.0101, 0.025 * level),
        _ => item["name"] == row["name"],
    };
    is_named && item["start_ns"] == row["start_ns"] && item["end_ns"] == row["end_ns"]
}

#[rstest]
#[case("recorded/lulesh/lulesh_8.prv.gz", &["ipc"])]
#[case("recorded/hybrid/hybrid_4x2.prv.gz", &[])]
#[case("field/nsys2prv-overlapping-kernels/trace.prv", &["ipc", "ideal"])]
fn computed_colourings_draw_what_sql_gives_at_any_zoom(#[case] path: &str, #[case] blank: &[&str]) {
    if !has_tool("curl") {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &trace(path)]);
    let server = Server::start(&sandbox, &[]);
    let duration = server.json("/api/timeline")["duration_ns"].as_i64().unwrap();
    for (colour, sql) in COLOURINGS {
        let rows = sandbox.sql(&format!("{sql} ORDER BY task, thread, start_ns"));
        assert_eq!(rows.is_empty(), blank.contains(&colour), "{colour}");
        let edges = |row: &Value| ["start_ns", "end_ns"].map(|edge| row[edge].as_i64().unwrap());
        let around = |row: &Value| [edges(row)[0] - 500, edges(row)[0] + 500];
        let narrow = rows.iter().step_by(rows.len() / 8 + 1).map(around);
        for [from, to] in narrow.chain([[0, duration]]).filter(|[from, _]| *from >= 0) {
            let picture = server.json(&format!("/api/timeline?width=500&colour={colour}&from={from}ns&to={to}ns"));
            let is_wide = |[start, end]: [i64; 2]| end >= from && start < to && end - start >= (to - from) / 500;
            let wide = Vec::from_iter(rows.iter().filter(|row| is_wide(edges(row))));
            let items = exact(&picture, "band");
            assert_eq!(items.len(), wide.len(), "{colour} from {from} to {to}");
            for (item, row) in items.iter().zip(wide) {
                assert!(is_drawn_as(item, row), "{colour}: {item} is not {row}");
            }
        }
    }
}
