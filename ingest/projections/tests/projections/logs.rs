use std::fmt::Write;
use std::fs;

use poplake_model::{Activity, Reader, Role, Severity};
use poplake_projections::Projections;

use crate::support::{copy, diagnostic, edit, fixture, kinds};
use crate::{Read, read};

const EXCHANGE: &str = "Tile<unsigned int, 2>::exchange(int side, const std::vector<unsigned int> &edge)";

fn quirk(name: &str) -> Read {
    read(&fixture(&format!("quirks/projections-{name}/run.sts")))
}

fn parts(read: &Read) -> [i64; 3] {
    [Activity::Useful, Activity::Idle, Activity::Overhead].map(|state| read.state_us(state)[0])
}

#[test]
fn names_keep_their_spaces_and_commas() {
    let read = quirk("names");
    assert_eq!((read.span_us(), parts(&read)), (500, [330, 50, 120]));
    assert_eq!((read.calls_us(EXCHANGE), read.calls_us("Main::done()")), (vec![300], vec![30]));
    assert_eq!(read.us(|it| it.region_path.as_deref() == Some(EXCHANGE)), 300);
}

#[test]
fn idle_inside_an_entry_method_is_not_useful() {
    let read = quirk("idle-in-entry");
    assert_eq!((read.span_us(), parts(&read)), (500, [200, 100, 200]));
    assert_eq!(diagnostic(&read.run, "idle_in_entry").unwrap().severity, Severity::Warning);
}

#[test]
fn a_flush_is_taken_out_of_its_entry_method() {
    let read = quirk("flush");
    assert_eq!((read.span_us(), parts(&read)), (1000, [350, 200, 200]));
    assert_eq!((read.calls_us(EXCHANGE), read.calls_us("Log flush")), (vec![600], vec![250]));
    assert_eq!(read.us(|it| it.context.flushing && it.context.is(Activity::Io)), 250);
    assert!(diagnostic(&read.run, "log_flush").unwrap().message.contains("+logsize 9 "));
}

#[test]
fn a_resumed_thread_has_no_message() {
    let read = quirk("threaded");
    assert_eq!((read.span_us(), parts(&read)), (200, [37, 0, 158]));
    assert_eq!(read.calls_us("Main::done()"), [40]);
    assert_eq!(
        read.us(|it| it.call.as_deref() == Some("Pack") && it.region_path.as_deref() == Some("Main::done()")),
        5
    );
    assert_eq!(read.calls_us("dummy_thread_chare::dummy_thread_ep"), [1, 1]);
    assert!(read.rows.messages.is_empty());
}

#[test]
fn two_pes_with_counters_and_a_message() {
    let read = read(&fixture("other/projections/ring.sts"));
    assert_eq!((read.run.name.as_str(), read.span_us(), read.run.facts.ranks), ("ring", 1000, 2));
    assert_eq!(read.run.facts.recorded.unwrap().to_rfc3339(), "2024-05-06T07:08:09+00:00");
    assert_eq!((read.state_us(Activity::Useful), read.state_us(Activity::NotCreated)), (vec![300, 300], vec![0, 200]));
    assert_eq!(kinds(&read.run), ["migration"]);

    let counted = read.rows.intervals.iter().filter(|it| it.row.counters.iter().any(|count| *count > 0));
    let counters: Vec<_> = counted.map(|it| (it.row.counters, it.context.prorated)).collect();
    assert_eq!(counters, [([400, 200], 3), ([400, 200], 3), ([400, 200], 0), ([400, 200], 0), ([800, 400], 0)]);

    let [message] = read.rows.messages[..] else { panic!("one send reaches two objects, but is one message") };
    assert_eq!((message.sender, message.receiver, message.bytes), (0, 1, 64));
    assert_eq!((message.send_ns, message.sent_ns, message.receive_ns), (150_000, 155_000, 600_000));
}

#[test]
fn marks_and_migrations_are_labelled_events() {
    let Read { run, rows } = read(&fixture("other/projections/ring.sts"));
    let label = |event_type, value| run.event_labels.iter().find(|it| (it.event_type, it.value) == (event_type, value));
    let describe = |event: &poplake_model::Event| {
        let value = label(event.event_type, Some(event.value)).map_or(event.value.to_string(), |it| it.label.clone());
        format!("{} {} {}: {value}", event.thread, event.time_ns / 1000, label(event.event_type, None).unwrap().label)
    };
    let expected = [
        "0 260 User event: Checkpoint, résumé",
        "0 450 residual: 250000",
        "0 460 User note: 2 of them",
        "1 650 User value (negated): 2",
        "1 600 Object arrives from task: 1",
    ];
    assert_eq!(rows.events.iter().map(describe).collect::<Vec<_>>(), expected);
    assert_eq!(label(rows.events[1].event_type, None).unwrap().precision, Some(6));
    assert_eq!(label(rows.events[4].event_type, None).unwrap().meaning.as_deref(), Some("migration"));
}

#[test]
fn equal_indices_of_two_arrays_are_no_migration() {
    let folder = copy("other/projections");
    edit(&folder.path().join("ring.1.log"), "2 4 2 1600", "2 4 1 1600");
    assert_eq!(kinds(&read(&folder.path().join("ring.sts")).run), ["migration_unknown"]);
}

#[test]
fn communication_threads_are_left_out_of_the_metrics() {
    let folder = copy("other/projections");
    edit(&folder.path().join("ring.sts"), "PROCESSORS 2", "PROCESSORS 2\nSMPMODE 1 1");
    let run = read(&folder.path().join("ring.sts")).run;
    assert_eq!((run.facts.ranks, run.threads[1].role), (1, Role::Ignored));
}

#[test]
fn untraced_time_is_not_overhead() {
    let folder = copy("quirks/projections-names");
    let log = "PROJECTIONS-RECORD\n6 0\n11 100\n2 4 1 150 -1 0\n12 200\n7 500\n";
    fs::write(folder.path().join("run.0.log"), log).unwrap();
    let read = read(&folder.path().join("run.sts"));
    assert_eq!((parts(&read), read.state_us(Activity::Untraced)), ([50, 0, 50], vec![400]));
}

/// One object hops to and fro with each message. PE 1 numbers its sends backwards.
#[test]
fn messages_and_migrations_are_found_through_the_scratch_files() {
    const HOPS: i64 = 70_000;
    let folder = copy("other/projections");
    let mut logs = [0, 1].map(|_| "PROJECTIONS-RECORD\n6 0\n".to_owned());
    let event = |hop: i64| if hop % 2 == 0 { hop } else { HOPS - hop };
    for hop in 0..HOPS {
        let (pe, t) = (hop % 2, 10 * hop);
        let records =
            format!("2 4 2 {t} {} {} 8 0 9\n1 4 2 {} {} {pe} {hop} 0", event(hop - 1), 1 - pe, t + 1, event(hop));
        writeln!(logs[pe as usize], "{records}\n3 0 2 {}", t + 5).unwrap();
    }
    for (pe, log) in logs.iter().enumerate() {
        fs::write(folder.path().join(format!("ring.{pe}.log")), format!("{log}7 {}\n", 10 * HOPS)).unwrap();
    }
    let Read { rows, .. } = read(&folder.path().join("ring.sts"));
    assert_eq!((rows.messages.len() as i64, rows.events.len() as i64), (HOPS - 1, HOPS - 1));
    assert!(
        rows.messages.iter().all(|it| it.send_ns == it.bytes * 10_000 + 1000 && it.receive_ns == it.send_ns + 9000)
    );
    assert!(rows.events.iter().all(|event| event.value == u64::from(2 - event.thread)));
}

#[test]
fn a_summary_gives_intervals_and_a_profile() {
    let read = read(&fixture("other/projections-summary/ring.sum.sts"));
    assert_eq!((read.run.name.as_str(), read.span_us()), ("ring", 8000));
    let states = [Activity::Useful, Activity::Overhead, Activity::Idle].map(|state| read.state_us(state));
    assert_eq!(states, [[5000, 2000], [500, 0], [2500, 6000]]);
    let profile: Vec<_> = read.run.profile.iter().map(|row| (row.task, row.name.as_str(), row.exclusive)).collect();
    assert_eq!(profile, [(1, "Main::start()", 4e6), (1, "Cell::step(int n)", 1e6), (2, "Cell::step(int n)", 2e6)]);
    assert!(diagnostic(&read.run, "summary_rebinned").unwrap().message.contains("+bincount 10 "));
}

#[test]
fn a_run_is_recognised_once() {
    assert!(Projections.recognises(&fixture("other/projections-summary/ring.sum.sts")));
    let folder = copy("other/projections");
    fs::copy(fixture("other/projections-summary/ring.sum.sts"), folder.path().join("ring.sum.sts")).unwrap();
    let found =
        ["ring.sts", "ring.sum.sts", "ring.0.log", ""].map(|name| Projections.recognises(&folder.path().join(name)));
    assert_eq!(found, [true, false, false, false]);
}
