//! The two routes to a run's results agree: the reader's tallies, and the scan of its stored tables.

use std::collections::HashMap;
use std::path::Path;

use poplake_lake::{Entry, Lake, Manifest};
use poplake_model::{ReadOptions, Reader};
use poplake_query::engine::Engine;
use poplake_query::library::Library;
use poplake_query::measure::{Depth, Measured, Measurement, Scope, measure};
use rstest::rstest;
use serde_json::{Value, json};

use crate::slt::block_on;
use crate::support::*;

/// The tallies' route is not given the intervals, so it cannot fall back on the SQL unnoticed.
#[rstest]
#[case::hybrid("recorded/hybrid/hybrid_2x2.prv.gz")]
#[case::counter_sets("recorded/counter_sets/counter_sets_4.prv.gz")]
#[case::flushes("recorded/flush/flush_4.prv.gz")]
#[case::mpi_io("recorded/mpi_io/mpi_io_4.prv.gz")]
#[case::posix_io("recorded/posix_io/posix_io_4.prv.gz")]
#[case::no_counters("recorded/no_counters/no_counters_4.prv.gz")]
#[case::regions("recorded/user_events/user_events_4.prv.gz")]
fn the_readers_tallies_are_what_the_sql_computes(#[case] input: &'static str) {
    block_on(async move {
        let sandbox = Sandbox::new();
        let engine = Engine::new(Lake::open_or_new(&sandbox.lake).await.unwrap(), Library::builtin(), None).unwrap();
        let staging = engine.lake.stage();
        let read = move || {
            (poplake_paraver::Paraver.read(Path::new(&trace(input)), &ReadOptions::default(), &staging), staging)
        };
        let (runs, staging) = tokio::task::spawn_blocking(read).await.unwrap();
        let mut run = runs.unwrap().remove(0);
        poplake_replay::skip(&mut run);
        let run_id = staging.run_id.clone();
        let files = staging.finish_run(&run).await.unwrap();
        let entry = Entry::new(
            String::new(),
            Manifest { run_id: run_id.clone(), facts: run.facts, files, ..Manifest::default() },
        );

        let scanned = measure(&engine, std::slice::from_ref(&entry), &Scope::default(), Depth::Detail).await.unwrap();

        let mut bare = entry;
        // OpenMP's imbalance is no tally, and needs the intervals.
        let keeps_intervals = bare.manifest.facts.has_parallel_functions;
        bare.manifest.files.retain(|file| keeps_intervals || file.table() != "intervals");
        let measurement = Measurement::new(&engine, &[bare], &Scope::default(), Depth::Detail).await.unwrap();
        assert!(measurement.use_tallies(&HashMap::from([(run_id.clone(), run.tallies.unwrap())])).unwrap());
        let tallied = measurement.run(Depth::Detail).await.unwrap();

        assert_eq!(sums(tallied[&run_id].as_ref().unwrap()), sums(scanned[&run_id].as_ref().unwrap()));
    });
}

/// All that rests on the tallies.
fn sums(measured: &Measured) -> Value {
    let Measured { results, detail, regions, thread_times, .. } = measured;
    assert!(!detail.calls.is_empty() && !detail.bursts.is_empty() && detail.timeline.is_some());
    let pictures = json!([detail.timeline, detail.usage, detail.windows, detail.calls, detail.matrix, detail.bursts]);
    json!([results.quantities, results.metrics, regions, thread_times, pictures])
}
