use poplake_model::{ABSENT, Activity, MemorySink, ReadOptions, Result, Run, Stored};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::anomalies::BACKWARD_STATE;
use crate::header::Header;
use crate::layout::Layout;
use crate::parse::{PADDING, Parsed, Portable};
use crate::{Buffers, read_with};

const ONE_THREAD: &str = "#Paraver (01/01/2025 at 00:00):40_ns:1(1):1:1(1:1)";
const TWO_THREADS: &str = "#Paraver (01/01/2025 at 00:00):100_ns:1(2):1:1(2:1)";

/// Each space-separated word of `body` is a line.
fn lines(header: &str, body: &str) -> String {
    format!("{header}\n{}\n", body.split_whitespace().collect::<Vec<_>>().join("\n"))
}

fn try_read(trace: &str, labels: &str, buffers: Buffers, allow_partial: bool) -> Result<(Run, Stored)> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("t.prv"), trace).unwrap();
    std::fs::write(folder.path().join("t.pcf"), labels).unwrap();
    let sink = MemorySink::default();
    let options = ReadOptions { allow_partial, ..ReadOptions::default() };
    let run = read_with(buffers, &folder.path().join("t.prv"), &options, &sink)?;
    Ok((run, sink.into_rows()))
}

fn flatten(header: &str, body: &str) -> (Run, Stored) {
    try_read(&lines(header, body), "", Buffers::default(), false).unwrap()
}

fn states(stored: &Stored) -> Vec<(i64, i64, u32)> {
    stored
        .intervals
        .iter()
        .map(|interval| (interval.row.start_ns, interval.row.end_ns, interval.context.state))
        .collect()
}

fn useful_instructions(stored: &Stored) -> i64 {
    let useful = stored.intervals.iter().filter(|interval| interval.context.is(Activity::Useful));
    useful.map(|interval| interval.row.counters[0]).filter(|count| *count != ABSENT).sum()
}

#[test]
fn headers_of_every_writer_are_understood() {
    let shape = |line| {
        Header::parse(line).map(|header| (header.end_ns, header.applications.iter().map(Vec::len).collect::<Vec<_>>()))
    };
    assert_eq!(shape("#Paraver (03/02/2025 at 09:30):5200_ns:2(2,2):1:4(1:1,1:1,1:2,1:2),5"), Ok((5200, vec![4])));
    assert_eq!(shape("#Paraver (3/2/25 at 9:30):88:0:2:1(4:1),2(1:1,1:1)"), Ok((88_000, vec![1, 2])));
    assert_eq!(
        shape("#PARAVER (12/03/2018 at 16:11:35.68):1.5_ms:0():2:1(1:0):1(1:0)\r\n"),
        Ok((1_500_000, vec![1, 1]))
    );
    assert_eq!(shape("#Paraver (19/01/38 at 03:14):00000000000000000007_ns:0:1:2:(2:1,2:1)"), Ok((7, vec![2])));
    assert!(shape("#Paraver (x):9_ns:1(1):1:2(1:1,0:0)").unwrap_err().contains("task 2 no threads"));
    assert!(shape("#Paraver (x):9_ns:1(1):1:1(4000000000:1)").unwrap_err().contains("limit"));
    assert!(shape("#Paraver (x):9_ns:1(1):1:4000000000(1:1)").unwrap_err().contains("expected ','"));
}

#[test]
fn an_overlapped_state_resumes_and_a_backward_one_is_dropped() {
    let (run, stored) = flatten(ONE_THREAD, "1:1:1:1:1:0:30:1 1:1:1:1:1:10:20:12 1:1:1:1:1:25:5:3");
    assert_eq!(states(&stored), [(0, 10, 1), (10, 20, 12), (20, 30, 1), (30, 40, 0)]);
    assert_eq!(run.diagnostics.count(&BACKWARD_STATE), 1);
}

#[test]
fn a_reading_counts_once_however_many_useful_states_it_spans() {
    let body = "1:1:1:1:1:0:10:1 1:1:1:1:1:10:20:12 1:1:1:1:1:20:30:1 1:1:1:1:1:30:40:13 \
        2:1:1:1:1:30:42000050:500:42000050:9 2:1:1:1:1:40:42000050:70";
    let (_, stored) = flatten(ONE_THREAD, body);
    assert_eq!(stored.intervals.iter().map(|interval| interval.row.counters[0]).collect::<Vec<_>>(), [250, 0, 250, 70]);
    assert_eq!(stored.events.iter().map(|event| event.value).collect::<Vec<_>>(), [500, 9]);
}

#[test]
fn a_reading_stays_useful_when_its_span_is_too_long_to_hold() {
    let waits: String = (1..10_000).map(|time| format!("1:1:1:1:1:{time}:{}:5 ", time + 1)).collect();
    let (_, stored) = flatten(ONE_THREAD, &format!("1:1:1:1:1:0:1:1 {waits} 2:1:1:1:1:10000:42000050:77"));
    assert_eq!((useful_instructions(&stored), stored.intervals.len()), (77, 10_000));
}

#[test]
fn workers_keep_the_regions_of_the_fork() {
    let body = "1:1:1:1:1:0:100:1 2:1:1:1:1:10:60000019:1 1:2:1:1:2:20:60:1 2:2:1:1:2:20:60000018:1 2:1:1:1:1:20:60000001:1 \
        2:1:1:1:1:30:60000019:2 2:1:1:1:1:40:60000019:0 2:2:1:1:2:60:60000018:0 2:1:1:1:1:70:60000001:0 2:1:1:1:1:80:60000019:0";
    let labels = "EVENT_TYPE\n0 60000019 User function\nVALUES\n1 solve\n2 inner\n";
    let (run, stored) = try_read(&lines(TWO_THREADS, body), labels, Buffers::default(), false).unwrap();
    let worker: Vec<_> =
        stored.intervals.iter().filter(|it| it.row.thread == 1 && it.context.is(Activity::Useful)).collect();
    assert_eq!(
        worker.iter().map(|it| (it.ns(), it.region_path.as_deref(), it.row.parallel_region)).collect::<Vec<_>>(),
        [(40, Some("solve"), 1)]
    );
    assert!(stored.intervals.iter().any(|it| it.region_path.as_deref() == Some("solve\ninner") && it.ns() == 10));
    assert_eq!(run.diagnostics.into_rows(), []);
}

#[test]
fn a_renumbered_type_is_found_by_its_label() {
    let labels = "EVENT_TYPE\n7 42000999 PAPI_TOT_INS [Instr completed]\n7 43000999 PAPI_TOT_INS [Instr completed]\n";
    let trace = lines(ONE_THREAD, "1:1:1:1:1:0:40:1 2:1:1:1:1:40:42000050:1:42000999:5:43000999:900");
    assert_eq!(useful_instructions(&try_read(&trace, labels, Buffers::default(), false).unwrap().1), 5);
}

#[test]
fn a_cut_off_trace_needs_permission() {
    let whole = lines(ONE_THREAD, "1:1:1:1:1:0:10:1 1:1:1:1:1:10:20:3 1:1:1:1:1:20:40:13");
    assert_eq!(try_read(whole.trim_end(), "", Buffers::default(), false).unwrap().0.facts.duration_ns, 40);
    let cut = &whole[..whole.len() - 5];
    let refusal = try_read(cut, "", Buffers::default(), false).unwrap_err().to_string();
    assert!(refusal.contains("line 4") && refusal.contains("--allow-partial"), "{refusal}");
    let (run, stored) = try_read(cut, "", Buffers::default(), true).unwrap();
    assert_eq!((run.facts.partial, states(&stored)), (true, vec![(0, 10, 1)]));
}

#[test]
fn tallies_are_kept_unless_the_records_outrun_the_header() {
    let tallies = |end| flatten(ONE_THREAD, &format!("1:1:1:1:1:0:{end}:1 2:1:1:1:1:{end}:42000050:77")).0.tallies;
    let kept = tallies(30).unwrap();
    let sums = || kept.parts.iter().flat_map(|(tally, _)| tally.activity.values());
    assert_eq!((sums().map(|sums| sums.ns).sum(), sums().filter_map(|sums| sums.counter(0)).sum()), (40, 77));
    assert!(tallies(41).is_none());
}

#[test]
fn the_records_of_many_tasks_keep_their_order_while_they_wait() {
    // Enough for every shard to regroup, more than once.
    let (tasks, steps) = (300, 150);
    let header = format!("#Paraver (01/01/2025 at 00:00):{steps}_ns:1(1):1:{tasks}({})", vec!["1:1"; tasks].join(","));
    let step = |time: i64| (1..=tasks).map(move |task| format!("1:1:1:{task}:1:{time}:{}:{} ", time + 1, 1 + time % 3));
    let (run, stored) = try_read(
        &lines(&header, &(0..steps).flat_map(step).collect::<String>()),
        "",
        Buffers { shards: 2, waiting_bytes: 300_000, ..Buffers::default() },
        false,
    )
    .unwrap();
    let each = || (0..steps).map(|time| (time, time + 1, 1 + time as u32 % 3));
    assert!(states(&stored).into_iter().eq((0..tasks).flat_map(|_| each())));
    assert_eq!(run.diagnostics.into_rows(), []);
}

fn field() -> impl Strategy<Value = String> {
    prop_oneof![20 => "[1-2]", 10 => "[0-9]{1,9}", 3 => "[0-9]{10,21}", 1 => "[-#c \r\u{e9}0-9]{0,3}"]
}

fn random_line() -> impl Strategy<Value = String> {
    let shaped = |start: &'static str, counts| {
        prop::collection::vec(field(), counts).prop_map(move |fields| format!("{start}{}", fields.join(":")))
    };
    prop_oneof![
        20 => shaped("1:1:1:1:1:", 3..4),
        20 => shaped("2:0:1:1:2:", 2..12),
        20 => shaped("3:1:1:1:1:5:6:1:1:1:2:", 4..5),
        20 => shaped("", 0..16),
        // Eight such fields are more than two vectors hold.
        2 => "3:1:1:1:1(:0{13,15}[12]){10}",
        1 => "2:1:1:1:1:5:7:[0-9]{100,300}",
        // Around the length of a window.
        1 => (1015..1030usize).prop_map(|pairs| format!("2:1:1:1:1:5{}", ":7:8".repeat(pairs))),
        1 => (4090..4100usize).prop_map(|colons| ":".repeat(colons))
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn vector_portable_and_general_parsers_agree(lines in prop::collection::vec(random_line(), 1..300)) {
        let layout = Layout::new(&Header::parse(TWO_THREADS).unwrap(), &Default::default(), 1, 0);
        let text = [&[0; PADDING], (lines.join("\n") + "\n").as_bytes(), &[b'7'; PADDING]].concat();
        let [mut vector, mut portable, mut general] = [(); 3].map(|()| Parsed::default());
        vector.parse(&layout, &text, PADDING..text.len() - PADDING);
        portable.parse_with(Portable, &layout, &text, PADDING..text.len() - PADDING);
        general.reset(&layout);
        for line in &lines {
            general.survey.lines += 1;
            general.survey.last_line_is_bad = !general.general_line(&layout, line.as_bytes());
        }
        prop_assert_eq!(format!("{vector:?}"), format!("{general:?}"));
        prop_assert_eq!(format!("{portable:?}"), format!("{general:?}"));
        #[cfg(target_arch = "x86_64")]
        if let Some(narrower) = poplake_model::cpu::Avx2::detect() {
            vector.parse_with(narrower, &layout, &text, PADDING..text.len() - PADDING);
            prop_assert_eq!(format!("{vector:?}"), format!("{general:?}"));
        }
    }

    #[test]
    fn neither_order_nor_slab_size_nor_spilling_changes_the_rows(
        order in Just((0..40).collect::<Vec<i64>>()).prop_shuffle(),
        slab_bytes in 1..400usize,
    ) {
        let instant = |step: &i64| {
            let (thread, time, end, call) = (step % 2 + 1, step * 2, step * 2 + 3, step / 2 % 2 * 8);
            format!("1:1:1:1:{thread}:{time}:{end}:{} 2:1:1:1:{thread}:{time}:50000002:{call}:42000050:{step} ", call + 1)
        };
        let (_, expected) = flatten(TWO_THREADS, &(0..40).map(|step| instant(&step)).collect::<String>());
        let buffers = Buffers { slab_bytes, sort_bytes: 300, ..Buffers::default() };
        let (_, stored) = try_read(&lines(TWO_THREADS, &order.iter().map(instant).collect::<String>()), "", buffers, false).unwrap();
        prop_assert_eq!(stored.intervals, expected.intervals);
        prop_assert_eq!(stored.calls, expected.calls);
    }
}
