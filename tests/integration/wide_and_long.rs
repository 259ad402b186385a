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

const ITERATIONS: usize = 110_000;
const WORKS_NS: [i64; 4] = [1000, 3000, 1000, 1000];
const CALL_NS: i64 = 2;
/// Each with its state, and the events of its entry and its exit.
const SEND: (u32, &str, &str) = (4, "50000001:1", "50000001:0");
const RECEIVE: (u32, &str, &str) = (3, "50000001:2", "50000001:0");
const BARRIER: (u32, &str, &str) = (5, "50000002:8:50100004:1", "50000002:0");

/// Lines of a trace, each with its time.
#[derive(Default)]
struct Records(Vec<(i64, String)>);

impl Records {
    fn work(&mut self, task: usize, from: i64, to: i64) {
        self.0.push((from, format!("1:{task}:1:{task}:1:{from}:{to}:1")));
    }

    fn call(&mut self, task: usize, from: i64, to: i64, (state, entry, exit): (u32, &str, &str)) {
        self.0.push((from, format!("1:{task}:1:{task}:1:{from}:{to}:{state}")));
        self.0.push((from, format!("2:{task}:1:{task}:1:{from}:{entry}")));
        self.0.push((to, format!("2:{task}:1:{task}:1:{to}:{exit}")));
    }

    /// The ranks work and then meet. In a chain, each begins when the one before has sent its result. Returns the end.
    fn iterate(&mut self, start: i64, is_chain: bool) -> i64 {
        let mut arrivals = Vec::new();
        let mut sent = None;
        for (task, work_ns) in (1..).zip(WORKS_NS) {
            let (posted, sender) = (start + 1, task - 1);
            let mut now = start;
            if let Some(sent) = sent {
                now = sent + CALL_NS;
                self.work(task, start, posted);
                self.call(task, posted, now, RECEIVE);
                self.0.push((
                    sent,
                    format!("3:{sender}:1:{sender}:1:{sent}:{sent}:{task}:1:{task}:1:{posted}:{now}:8:0"),
                ));
            }
            self.work(task, now, now + work_ns);
            now += work_ns;
            if is_chain && task < WORKS_NS.len() {
                sent = Some(now);
                self.call(task, now, now + CALL_NS, SEND);
                self.work(task, now + CALL_NS, now + 2 * CALL_NS);
                now += 2 * CALL_NS;
            }
            arrivals.push(now);
        }
        let end = arrivals.iter().max().unwrap() + CALL_NS;
        (1..).zip(arrivals).for_each(|(task, arrival)| self.call(task, arrival, end, BARRIER));
        end
    }
}

fn long_loop(is_chain: bool) -> String {
    let mut records = Records::default();
    let end_ns = (0..ITERATIONS).fold(0, |start, _| records.iterate(start, is_chain));
    records.0.sort_by_key(|(time, _)| *time);
    let lines: Vec<String> = records.0.into_iter().map(|(_, line)| line).collect();
    let header = format!("#Paraver (01/01/2025 at 00:00):{end_ns}_ns:1(4):1:4(1:1,1:1,1:1,1:1),1");
    format!("{header}\nc:1:1:4:1:2:3:4\n{}\n", lines.join("\n"))
}

/// Balancing saves half of the free loop. It saves nothing of the chain, which would take half as long unchained.
#[rstest]
#[case::free(false, "uneven_work", 0.5)]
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

#[test]
fn a_long_loop_has_the_same_structure_whether_one_core_surveys_it_or_several() {
    let text = long_loop(true);
    let [alone, side_by_side] = ["1", "4"].map(|cores| {
        let mut sandbox = Sandbox::new();
        sandbox.environment.extend(["TOKIO_WORKER_THREADS", "RAYON_NUM_THREADS"].map(|pool| (pool, cores.to_owned())));
        sandbox.ok(&["ingest", &sandbox.write("long.prv", &text)]);
        ["phases", "iterations"].map(|table| sandbox.sql(&format!("SELECT * EXCLUDE (run_id) FROM {table} ORDER BY 1")))
    });
    assert!(alone.iter().all(|rows| !rows.is_empty()));
    assert!(alone == side_by_side);
}
