//! What our encoders write, the parquet crate must read back.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{Int32Type, Int64Type};
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::file::writer::SerializedFileWriter;
use poplake_model::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::schema::INTERVALS;

fn round_trip(threads: &[Thread], batch: Batch) -> RecordBatch {
    let mut file =
        SerializedFileWriter::new(Vec::new(), INTERVALS.parquet().root_schema_ptr(), Arc::default()).unwrap();
    super::row_group("r1", threads, batch).unwrap().append_to(&mut file).unwrap();
    let bytes = bytes::Bytes::from(file.into_inner().unwrap());
    ParquetRecordBatchReader::try_new(bytes, 1 << 20).unwrap().next().unwrap().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn columns_survive_any_width_and_any_pattern_of_nulls(
        rows in prop::collection::vec((0..3u32, any::<i64>(), prop::option::of(0..1i64 << 40), 0..300u32), 1..600),
        shift in 0..64u32,
        variety in prop_oneof![Just(1u32), Just(2), Just(300)],
    ) {
        let threads: Vec<_> = (1..=3).map(|task| Thread::host(task, 1, String::new())).collect();
        let mut dictionary = Dictionary::default();
        let mut rows: Vec<_> = rows.into_iter().map(|(thread, start, count, call)| (thread, start >> shift, count, call % variety)).collect();
        let name = |call: u32| (call > 0).then(|| format!("call {call}"));
        let interval = |&(thread, start, count, call): &(u32, i64, Option<i64>, u32)| {
            let context = Context { call: name(call).map(|name| dictionary.name(&name)).unwrap_or_default(), flushing: call % 2 == 1, ..Context::default() };
            Interval { counters: [count.unwrap_or(ABSENT), ABSENT], ..Interval::new(thread, dictionary.contexts.intern(&context), start, 0) }
        };
        let intervals: Vec<_> = rows.iter().map(interval).collect();
        let read = round_trip(&threads, Batch::Intervals(&intervals, &dictionary));
        rows.sort_by_key(|row| row.0);
        for (index, (thread, start, count, call)) in rows.into_iter().enumerate() {
            prop_assert_eq!(read["run_id"].as_string::<i32>().value(index), "r1");
            prop_assert_eq!(read["task"].as_primitive::<Int32Type>().value(index), thread as i32 + 1);
            prop_assert_eq!(read["start_ns"].as_primitive::<Int64Type>().value(index), start);
            prop_assert_eq!(read["instructions"].as_primitive::<Int64Type>().iter().nth(index).unwrap(), count);
            prop_assert_eq!(read["call"].as_string::<i32>().iter().nth(index).unwrap().map(str::to_owned), name(call));
            prop_assert_eq!(read["flushing"].as_boolean().value(index), call % 2 == 1);
            prop_assert!(read["cycles"].is_null(index) && read["region"].is_null(index));
        }
    }
}
