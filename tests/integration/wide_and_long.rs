//! Runs so wide or so long that they take routes of their own.

use std::fmt::Write;

use rstest::rstest;

use crate::support::*;

#[test]
fn a_run_of_very_many_threads_has_its_metrics_without_sums_by_activity() {
    const THREADS: usize = 40_000;
    let mut text = format!("#Paraver (01/01/2025 at 00:00):1000_ns:1({THREADS}):1:1({THREADS}:1)\n");
    for thread in 1..=THREADS {
        writeln!(text, "1:{thread}:1:1:{thread}:0:{}:1", if thread % 2 == 0 { 800 } else { 400 }).unwrap();
    }
    text += "2:1:1:1:1:1000:40000001:0\n";
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &sandbox.write("wide.prv", text)]);
    let metrics = &sandbox.metrics(&[])["wide"];
    assert_close(value(metrics, "load_balance"), 0.75);
    assert_close(value(metrics, "parallel_efficiency"), 0.6);
}

const ITERATIONS: i64 = 120_000;
const CALL_NS: i64 = 10;

/// Two ranks work for 1000 and 3000 ns and then meet. In a chain, the second begins when the first has sent its result.
fn long_loop(is_chain: bool) -> String {
    let period_ns = if is_chain { 4000 } else { 3000 } + 2 * CALL_NS;
    let header = format!("#Paraver (01/01/2025 at 00:00):{}_ns:1(2):1:2(1:1,1:1),1", ITERATIONS * period_ns);
    let mut records = Vec::new();
    for start in (0..ITERATIONS).map(|iteration| iteration * period_ns) {
        let mut part = |task: i64, from: i64, to: i64, call: Option<(i64, i64, i64)>| {
            let thread = format!("{task}:1:{task}:1");
            records.push((from, format!("1:{thread}:{from}:{to}:{}", call.map_or(1, |(state, ..)| state))));
            let Some((_, kind, routine)) = call else { return };
            let communicator = if kind == 50000002 { ":50100004:1" } else { "" };
            records.push((from, format!("2:{thread}:{from}:{kind}:{routine}{communicator}")));
            records.push((to, format!("2:{thread}:{to}:{kind}:0")));
        };
        let (send, receive, barrier) = (Some((4, 50000001, 1)), Some((3, 50000001, 2)), Some((5, 50000002, 8)));
        let (sent, end) = (start + 1000, start + period_ns);
        part(1, start, sent - 1, None);
        part(1, sent - 1, sent, send);
        part(1, sent, sent + 1, None);
        part(1, sent + 1, end, barrier);
        let received = if is_chain { sent + CALL_NS } else { start + 3000 + CALL_NS - 1 };
        let posted = if is_chain { start + 1 } else { start + 3000 };
        part(2, start, posted, None);
        part(2, posted, received, receive);
        part(2, received, end - CALL_NS, None);
        part(2, end - CALL_NS, end, barrier);
        records.push((sent - 1, format!("3:1:1:1:1:{}:{sent}:2:1:2:1:{posted}:{received}:8:0", sent - 1)));
    }
    records.sort_by_key(|(time, _)| *time);
    let lines: Vec<String> = records.into_iter().map(|(_, line)| line).collect();
    format!("{header}\nc:1:1:2:1:2\n{}\n", lines.join("\n"))
}

/// Balancing saves a third of the free loop. It saves nothing of the chain, half of which is waiting.
#[rstest]
#[case::free(false, "uneven_work", 1.0 / 3.0)]
#[case::chain(true, "dependences", 0.5)]
fn a_long_loop_takes_its_gains_from_a_stretch(#[case] is_chain: bool, #[case] cause: &str, #[case] share: f64) {
    let sandbox = Sandbox::new();
    sandbox.ok(&["ingest", &sandbox.write("long.prv", long_loop(is_chain))]);
    let findings = sandbox.json(&["findings"]);
    let [finding] = &findings.as_array().unwrap()[..] else { panic!("{findings}") };
    assert_eq!(finding["cause"], cause);
    let found = finding["gain_ns"].as_f64().unwrap() / finding["of_ns"].as_f64().unwrap();
    assert!((found - share).abs() < 0.01, "{finding}");
}
