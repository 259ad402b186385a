//! A change to what is stored must come with a new version of the definitions, or old runs would never be recomputed.

use poplake_query::DEFINITIONS_VERSION;

use crate::support::*;

const INPUTS: [&str; 7] = [
    "recorded/lulesh_hybrid",
    "recorded/user_events",
    "recorded/posix_io",
    "recorded/mpi_io",
    "recorded/burst",
    "field/gpu-ranks-round-robin",
    "field/talp-offload-with-openmp",
];

/// One line for each run and stored number. Six digits leave room for the order of additions.
const RESULTS: &str = "
    WITH results AS (
        SELECT run_id, metric AS key, value FROM run_metrics
        UNION ALL SELECT run_id, 'regions ' || metric, sum(value) FROM region_metrics GROUP BY run_id, metric
        UNION ALL SELECT run_id, 'thread times', sum(useful_ns + 2 * mpi_ns) FROM thread_times GROUP BY run_id
        UNION ALL SELECT run_id, 'phases', sum(max_ns) FROM phases GROUP BY run_id
    )
    SELECT name, key, round(value / power(10.0, floor(log10(abs(value)))), 5) AS digits
    FROM runs JOIN results USING (run_id) WHERE value <> 0 ORDER BY name, key";

#[test]
fn stored_results_are_those_of_their_version() {
    let sandbox = Sandbox::new();
    let inputs = INPUTS.map(trace);
    sandbox.ok(&[&["ingest"], &inputs.each_ref().map(String::as_str)[..]].concat());
    let results = sandbox.ok(&["sql", RESULTS, "--format", "csv"]);
    let recorded = root().join(format!("tests/definitions/{DEFINITIONS_VERSION}.csv"));
    if !recorded.exists() {
        std::fs::write(&recorded, &results).unwrap();
        panic!("{} is new; commit it", recorded.display());
    }
    let expected = std::fs::read_to_string(recorded).unwrap();
    let changed: Vec<_> = results.lines().zip(expected.lines()).filter(|(now, then)| now != then).take(5).collect();
    assert!(results == expected, "stored results have changed, so raise DEFINITIONS_VERSION: {changed:?}");
}
