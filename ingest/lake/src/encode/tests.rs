//! What our encoder writes, the parquet crate must read back: every column of every table, with its statistics.

use std::sync::Arc;

use arrow::array::{Array, RecordBatch};
use arrow::compute::{SortOptions, sort};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::file::writer::SerializedFileWriter;
use poplake_model::*;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, RngSeed, TestRng};
use serde_json::{Value, json};

use crate::schema::{CALLS, CRITICAL_PATH, INTERVALS, IO_CALLS, MESSAGES, OTHER_EVENTS, REPLAY_STEPS, STREAMED, Table};

/// Random values in one of the shapes that the encoder treats differently.
#[derive(Debug)]
struct Draw {
    random: TestRng,
    rows: usize,
    /// Numbers have this many bits fewer than 64.
    shift: u32,
    /// How many values a keyed column has at most.
    variety: u32,
    percent_null: u32,
}

fn draws() -> impl Strategy<Value = Draw> {
    let rows = prop_oneof![1..400usize, Just(1), Just(128), Just(129), Just(257)];
    let variety = prop::sample::select(vec![1, 2, 300]);
    let percent_null = prop::sample::select(vec![0, 2, 50, 100]);
    (any::<[u8; 32]>(), rows, 0..64u32, variety, percent_null).prop_map(|(seed, rows, shift, variety, percent_null)| {
        Draw { random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed), rows, shift, variety, percent_null }
    })
}

impl Draw {
    fn number(&mut self) -> i64 {
        (self.random.next_u64() as i64) >> self.shift
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.random.next_u32() % limit
    }

    fn key(&mut self) -> u32 {
        self.below(self.variety)
    }

    fn flag(&mut self) -> bool {
        self.key() % 2 == 1
    }

    fn maybe<T>(&mut self, value: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.below(100) >= self.percent_null).then(|| value(self))
    }

    fn number_or_absent(&mut self) -> i64 {
        self.maybe(Self::number).unwrap_or(ABSENT)
    }

    fn text(&mut self) -> String {
        format!("näme {}", self.key())
    }

    fn name(&mut self, dictionary: &mut Dictionary) -> Name {
        self.maybe(Self::text).map(|text| dictionary.name(&text)).unwrap_or_default()
    }

    fn region(&mut self, dictionary: &mut Dictionary) -> Region {
        let names = [self.name(dictionary), self.name(dictionary)];
        let entered = names.into_iter().filter(|name| *name != Name::default());
        entered.fold(Region::default(), |outer, name| dictionary.enter(outer, name))
    }

    fn places(&mut self) -> Vec<Place> {
        let place = |draw: &mut Self| Place {
            call: draw.maybe(Self::text),
            region_path: draw.maybe(|draw| format!("outer\n{}", draw.text())),
        };
        (0..self.variety).map(|_| place(self)).collect()
    }

    fn wait(&mut self) -> Option<Wait> {
        let cause = if self.flag() { Cause::LateSender } else { Cause::Collective };
        self.maybe(|draw| Wait { cause, blamed_task: draw.key(), ns: draw.number() })
    }

    fn many<T>(&mut self, mut row: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rows).map(|_| row(self)).collect()
    }
}

const THREADS: u32 = 6;

fn thread(index: u32) -> Thread {
    let device = (index == 1).then(|| "GPU 0".to_owned());
    Thread { app: 1 + index / 4, device, ..Thread::host(1 + index / 2, 1 + index % 2, String::new()) }
}

fn present(number: i64) -> Option<i64> {
    (number != ABSENT).then_some(number)
}

/// Encodes the batch, and compares what comes back with `expected`, whose keys must be the table's columns.
fn check(table: &Table, batch: Batch, expected: &[Value]) {
    let threads: Vec<Thread> = (0..THREADS).map(thread).collect();
    let mut file = SerializedFileWriter::new(Vec::new(), table.parquet().root_schema_ptr(), Arc::default()).unwrap();
    super::row_group("r1", &threads, batch).unwrap().append_to(&mut file).unwrap();
    let reader = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(file.into_inner().unwrap())).unwrap();
    let metadata = Arc::clone(reader.metadata());
    let read: RecordBatch = reader.build().unwrap().next().unwrap().unwrap();

    assert_eq!(expected[0].as_object().unwrap().len() + 1, table.columns().count(), "a column is not tested");
    let (_, expected) = table.batch("r1", expected).unwrap();
    let schema = table.arrow();
    for name in table.columns().map(|column| column.name) {
        assert_eq!(&read[name], &expected[name], "{name}");
        let statistics = StatisticsConverter::try_new(name, &schema, table.parquet()).unwrap();
        let groups = metadata.row_groups();
        assert_eq!(statistics.row_group_null_counts(groups).unwrap().value(0), read[name].null_count() as u64);
        for (bound, descending) in
            [(statistics.row_group_mins(groups), false), (statistics.row_group_maxes(groups), true)]
        {
            let bound = bound.unwrap();
            let sorted = sort(&read[name], Some(SortOptions { descending, nulls_first: false })).unwrap();
            // Unsigned values from 2^63 up have no bounds.
            if bound.is_valid(0) || name != "value" {
                assert_eq!(&bound, &sorted.slice(0, 1), "a bound of {name}");
            }
        }
    }
}

#[test]
fn each_streamed_table_has_its_test_below() {
    let tested = ["intervals", "calls", "other_events", "messages", "io_calls", "replay_steps", "critical_path"];
    assert_eq!(STREAMED.map(|table| table.name)[..], tested);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn intervals_survive(draw in draws()) { intervals(draw) }
    #[test]
    fn calls_survive(draw in draws()) { calls(draw) }
    #[test]
    fn events_survive(draw in draws()) { events(draw) }
    #[test]
    fn messages_survive(draw in draws()) { messages(draw) }
    #[test]
    fn io_calls_survive(draw in draws()) { io_calls(draw) }
    #[test]
    fn replay_steps_survive(draw in draws()) { replay_steps(draw) }
    #[test]
    fn the_critical_path_survives(draw in draws()) { critical_path(draw) }
}

fn intervals(mut draw: Draw) {
    let mut dictionary = Dictionary::default();
    let mut rows = draw.many(|draw| {
        let context = Context {
            state: draw.key(),
            call: draw.name(&mut dictionary),
            region: draw.region(&mut dictionary),
            counter_set: draw.key(),
            call_kind: draw.maybe(|_| CallKind::Mpi).unwrap_or_default(),
            in_posix_io: draw.flag(),
            flushing: draw.flag(),
            task_in_mpi: draw.flag(),
            prorated: draw.key() as u8 % 4,
        };
        Interval {
            counters: [draw.number_or_absent(), draw.number_or_absent()],
            parallel_region: draw.number_or_absent(),
            burst_ns: draw.number_or_absent(),
            ..Interval::new(draw.below(THREADS), dictionary.contexts.intern(&context), draw.number(), draw.number())
        }
    });
    let given = rows.clone();
    rows.sort_by_key(|row| row.thread);
    let expected = |row: &Interval| {
        let owner = thread(row.thread);
        let context = dictionary.contexts[row.context];
        json!({
            "app": owner.app, "task": owner.task, "thread": owner.thread, "device": owner.device,
            "start_ns": row.start_ns, "end_ns": row.end_ns, "burst_ns": present(row.burst_ns),
            "state": dictionary.state_name(context.state), "state_id": context.state,
            "call": dictionary.text(context.call), "call_kind": context.call_kind.label(),
            "region": dictionary.innermost(context.region), "region_path": dictionary.path(context.region),
            "parallel_region": present(row.parallel_region),
            "instructions": present(row.counters[0]), "cycles": present(row.counters[1]),
            "prorated": context.prorated, "counter_set": context.counter_set,
            "in_posix_io": context.in_posix_io, "flushing": context.flushing, "task_in_mpi": context.task_in_mpi,
        })
    };
    check(&INTERVALS, Batch::Intervals(&given, &dictionary), &Vec::from_iter(rows.iter().map(expected)));
}

fn calls(mut draw: Draw) {
    let mut dictionary = Dictionary::default();
    let mut rows = draw.many(|draw| {
        let site = Site {
            event_type: u32::MAX - draw.key(),
            value: draw.number() as u64,
            name: dictionary.name(&draw.text()),
            kind: if draw.flag() { CallKind::Kernel } else { CallKind::Region },
            region: draw.region(&mut dictionary),
            ending: if draw.flag() { Ending::Open } else { Ending::Exit },
        };
        Call {
            bytes: draw.number_or_absent(),
            received_bytes: draw.number_or_absent(),
            communicator: draw.number_or_absent(),
            is_root: draw.flag(),
            ..Call::new(
                draw.below(THREADS),
                dictionary.sites.intern(&site),
                draw.number(),
                draw.number(),
                draw.number(),
            )
        }
    });
    let given = rows.clone();
    rows.sort_by_key(|row| row.thread);
    let expected = |row: &Call| {
        let owner = thread(row.thread);
        let site = dictionary.sites[row.site];
        json!({
            "app": owner.app, "task": owner.task, "thread": owner.thread,
            "start_ns": row.start_ns, "end_ns": row.end_ns, "sequence": row.sequence,
            "name": dictionary.text(site.name), "kind": site.kind.label(), "ending": site.ending.label(),
            "event_type": site.event_type, "value": site.value, "region": dictionary.innermost(site.region),
            "bytes": present(row.bytes), "received_bytes": present(row.received_bytes),
            "communicator": present(row.communicator), "is_root": row.is_root,
        })
    };
    check(&CALLS, Batch::Calls(&given, &dictionary), &Vec::from_iter(rows.iter().map(expected)));
}

fn events(mut draw: Draw) {
    let mut rows = draw.many(|draw| Event {
        thread: draw.below(THREADS),
        event_type: u32::MAX - draw.key(),
        time_ns: draw.number(),
        value: draw.number() as u64,
        sequence: draw.number(),
    });
    let given = rows.clone();
    // By type, in the order in which types first appear thread by thread, and then by thread.
    rows.sort_by_key(|row| row.thread);
    let types: Vec<u32> = rows.iter().map(|row| row.event_type).collect();
    rows.sort_by_cached_key(|row| types.iter().position(|first| *first == row.event_type));
    let expected = |row: &Event| {
        let owner = thread(row.thread);
        json!({
            "app": owner.app, "task": owner.task, "thread": owner.thread,
            "time_ns": row.time_ns, "event_type": row.event_type, "value": row.value, "sequence": row.sequence,
        })
    };
    check(&OTHER_EVENTS, Batch::Events(&given), &Vec::from_iter(rows.iter().map(expected)));
}

fn messages(mut draw: Draw) {
    let mut rows = draw.many(|draw| Message {
        sender: draw.below(THREADS),
        receiver: draw.key() % THREADS,
        send_ns: draw.number(),
        sent_ns: draw.number(),
        post_ns: draw.number(),
        receive_ns: draw.number(),
        bytes: draw.number(),
        tag: draw.number(),
    });
    let given = rows.clone();
    rows.sort_by_key(|row| row.sender);
    let expected = |row: &Message| {
        let [sender, receiver] = [row.sender, row.receiver].map(thread);
        json!({
            "sender_app": sender.app, "sender_task": sender.task, "sender_thread": sender.thread,
            "receiver_app": receiver.app, "receiver_task": receiver.task, "receiver_thread": receiver.thread,
            "send_ns": row.send_ns, "sent_ns": row.sent_ns, "post_ns": row.post_ns, "receive_ns": row.receive_ns,
            "bytes": row.bytes, "tag": row.tag,
        })
    };
    check(&MESSAGES, Batch::Messages(&given), &Vec::from_iter(rows.iter().map(expected)));
}

fn io_calls(mut draw: Draw) {
    let rows = draw.many(|draw| IoCall {
        app: draw.key(),
        task: draw.key(),
        thread: draw.key(),
        start_ns: draw.number(),
        end_ns: draw.number(),
        api: if draw.flag() { "mpi" } else { "posix" },
        name: draw.text(),
        operation: if draw.flag() { "read" } else { "seek" },
        continues: draw.flag(),
        inside_mpi_io: draw.flag(),
        bytes: draw.maybe(Draw::number),
        descriptor: draw.maybe(Draw::number),
        file: draw.maybe(Draw::text),
        is_file: draw.flag(),
        position: draw.maybe(Draw::number),
        previous_position: draw.maybe(Draw::number),
    });
    check(&IO_CALLS, Batch::IoCalls(&rows), &Vec::from_iter(rows.iter().map(|row| json!(row))));
}

fn replay_steps(mut draw: Draw) {
    let places = draw.places();
    let rows = draw.many(|draw| ReplayStep {
        task: draw.key(),
        place: draw.key(),
        start_ns: draw.number(),
        end_ns: draw.number(),
        ideal_start_ns: draw.number(),
        ideal: draw.wait(),
        observed: draw.wait(),
    });
    let expected = |row: &ReplayStep| {
        let place = &places[row.place as usize];
        let mut columns = json!({
            "task": row.task, "start_ns": row.start_ns, "end_ns": row.end_ns, "ideal_start_ns": row.ideal_start_ns,
            "call": place.call, "region": place.region(), "region_path": place.region_path,
        });
        for (prefix, wait) in [("ideal", row.ideal), ("observed", row.observed)] {
            columns[format!("{prefix}_cause")] = json!(wait.map(|wait| wait.cause.label()));
            columns[format!("{prefix}_blamed_task")] =
                json!(wait.map(|wait| wait.blamed_task).filter(|task| *task > 0));
            columns[format!("{prefix}_ns")] = json!(wait.map_or(0, |wait| wait.ns));
        }
        columns
    };
    check(&REPLAY_STEPS, Batch::ReplaySteps(&rows, &places), &Vec::from_iter(rows.iter().map(expected)));
}

fn critical_path(mut draw: Draw) {
    let places = draw.places();
    let rows = draw.many(|draw| PathPiece {
        task: draw.key(),
        place: draw.key(),
        start_ns: draw.number(),
        end_ns: draw.number(),
        ideal_start_ns: draw.number(),
        ideal_end_ns: draw.number(),
    });
    let expected = |row: &PathPiece| {
        let place = &places[row.place as usize];
        json!({
            "task": row.task, "start_ns": row.start_ns, "end_ns": row.end_ns,
            "call": place.call, "region": place.region(), "region_path": place.region_path,
            "ideal_start_ns": row.ideal_start_ns, "ideal_end_ns": row.ideal_end_ns,
        })
    };
    check(&CRITICAL_PATH, Batch::CriticalPath(&rows, &places), &Vec::from_iter(rows.iter().map(expected)));
}
