//! The operator against DataFusion's own joins, on random tables.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, Int64Array, RecordBatch, StringViewArray};
use arrow::util::display::array_value_to_string;
use datafusion::datasource::MemTable;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::physical_plan::{ExecutionPlan, collect, displayable};
use datafusion::prelude::{SessionConfig, SessionContext};
use fastrand::Rng;

const RANGES: [&str; 10] = [
    "b.end_ns > a.start_ns AND a.end_ns > b.start_ns",
    "a.start_ns <= b.end_ns AND b.start_ns <= a.end_ns",
    "a.start_ns <= b.start_ns AND b.end_ns < a.end_ns",
    "a.start_ns BETWEEN b.start_ns AND b.end_ns",
    "b.start_ns >= a.start_ns AND b.start_ns < a.end_ns",
    "a.start_ns - 5 < b.end_ns AND b.start_ns < a.end_ns + 7",
    "a.task < b.task AND b.end_ns > a.start_ns AND a.end_ns > b.start_ns",
    "b.end_ns > a.start_ns * 0.5 AND a.end_ns + 1e1 > b.start_ns",
    "CAST(a.start_ns AS DECIMAL(30, 2)) < b.end_ns AND b.start_ns <= CAST(a.end_ns AS DECIMAL(30, 2))",
    "to_timestamp_nanos(a.start_ns) < to_timestamp_nanos(b.end_ns) AND a.task > b.task",
];
const OTHER_TERMS: [&str; 6] = [
    "",
    "AND a.task = b.task",
    "AND a.run = b.run AND a.task = b.task + 1",
    "AND a.task IS NOT DISTINCT FROM b.task",
    "AND a.run = b.run AND a.task <> b.task",
    "AND (a.id + b.id) % 3 = 0",
];
const QUERIES: [&str; 8] = [
    "SELECT * FROM a JOIN b ON $",
    "SELECT count(*) FROM a, b WHERE $",
    "SELECT b.run, a.id, b.id FROM a LEFT JOIN b ON $",
    "SELECT a.id, b.id FROM a RIGHT JOIN b ON $",
    "SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b WHERE $)",
    "SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE $)",
    "SELECT b.id FROM a RIGHT SEMI JOIN b ON $",
    "SELECT b.id FROM a RIGHT ANTI JOIN b ON $",
];

/// Mostly short spans, with some that are long, backward, NULL or at the ends of the integers.
fn table(chance: &mut Rng, rows: usize) -> Arc<MemTable> {
    let mut odd = chance.fork();
    let mut spoil = |time: i64| match odd.u8(..60) {
        0 => None,
        1 => Some(i64::MIN),
        2 => Some(i64::MAX),
        _ => Some(time),
    };
    let starts: Vec<i64> = (0..rows).map(|_| chance.i64(-50..300)).collect();
    let mut length = || if chance.u8(..40) == 0 { chance.i64(0..400) } else { chance.i64(-2..8) };
    let ends: Int64Array = starts.iter().map(|start| spoil(start + length())).collect();
    let starts: Int64Array = starts.into_iter().map(spoil).collect();
    let tasks: Int32Array = (0..rows).map(|_| Some(chance.i32(0..5)).filter(|task| *task > 0)).collect();
    let runs: StringViewArray = (0..rows).map(|_| chance.choice(["one", "a name too long to be inlined"])).collect();
    let columns: [(&str, ArrayRef); 5] = [
        ("id", Arc::new(Int64Array::from_iter_values(0..rows as i64))),
        ("run", Arc::new(runs)),
        ("task", Arc::new(tasks)),
        ("start_ns", Arc::new(starts)),
        ("end_ns", Arc::new(ends)),
    ];
    let whole = RecordBatch::try_from_iter(columns).unwrap();
    let mut partitions = vec![Vec::new(); 3];
    for first in (0..rows).step_by(64) {
        partitions[chance.usize(..3)].push(whole.slice(first, 64.min(rows - first)));
    }
    Arc::new(MemTable::try_new(whole.schema(), partitions).unwrap())
}

struct Case {
    tables: [Arc<MemTable>; 2],
    sql: String,
}

impl Case {
    fn new(chance: &mut Rng, rows: [usize; 2], query: &str) -> Self {
        let condition = format!("{} {}", chance.choice(RANGES).unwrap(), chance.choice(OTHER_TERMS).unwrap());
        Self { tables: rows.map(|rows| table(chance, rows)), sql: query.replace('$', &condition) }
    }

    /// The sorted rows, and the plan that gave them.
    async fn run(&self, state: SessionStateBuilder) -> (Vec<String>, Arc<dyn ExecutionPlan>) {
        let context = SessionContext::new_with_state(state.with_default_features().build());
        for (name, table) in ["a", "b"].into_iter().zip(&self.tables) {
            context.register_table(name, Arc::clone(table) as _).unwrap();
        }
        let plan = context.sql(&self.sql).await.unwrap().create_physical_plan().await.unwrap();
        let mut rows = Vec::new();
        for batch in collect(Arc::clone(&plan), context.task_ctx()).await.unwrap() {
            let cells = |row| batch.columns().iter().map(move |column| array_value_to_string(column, row).unwrap());
            rows.extend((0..batch.num_rows()).map(|row| cells(row).collect::<Vec<_>>().join("|")));
        }
        rows.sort();
        (rows, plan)
    }

    /// Returns the operator's number of scratch files, or `None` if it was not used.
    async fn compare(&self, state: SessionStateBuilder) -> Option<usize> {
        let (expected, _) = self.run(SessionStateBuilder::new()).await;
        let (rows, plan) = self.run(state.with_physical_optimizer_rules(crate::rules())).await;
        assert!(rows == expected, "{}\n{}", self.sql, displayable(&*plan).indent(false));
        spills(&plan)
    }
}

fn spills(plan: &Arc<dyn ExecutionPlan>) -> Option<usize> {
    match plan.name() {
        "OverlapJoinExec" => plan.metrics()?.spill_count(),
        _ => plan.children().into_iter().find_map(spills),
    }
}

fn settings(partitions: usize, batch_rows: usize) -> SessionStateBuilder {
    let config = SessionConfig::new().with_target_partitions(partitions).with_batch_size(batch_rows);
    SessionStateBuilder::new().with_config(config)
}

#[tokio::test(flavor = "multi_thread")]
async fn every_join_equals_the_nested_loop() {
    let mut chance = Rng::with_seed(19);
    for query in QUERIES.iter().cycle().take(160) {
        let rows = [(); 2].map(|()| chance.choice([0, 1, 40, 40, 150, 600]).unwrap());
        let case = Case::new(&mut chance, rows, query);
        let state = settings(chance.usize(1..5), chance.choice([7, 100, 8192]).unwrap());
        assert_eq!(case.compare(state).await, Some(0), "{}", case.sql);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn sides_that_do_not_fit_in_memory_give_the_same() {
    let mut chance = Rng::with_seed(20);
    // The count's aggregation would have to share the limit.
    for query in QUERIES.iter().filter(|query| !query.contains("count")).cycle().take(21) {
        let case = Case::new(&mut chance, [500, 500], query);
        let runtime = RuntimeEnvBuilder::new().with_memory_limit(chance.usize(1..40_000), 1.0).build_arc().unwrap();
        assert_eq!(case.compare(settings(1, 64).with_runtime_env(runtime)).await, Some(1), "{}", case.sql);
    }
}

#[tokio::test]
async fn other_joins_are_left_to_datafusion() {
    let mut chance = Rng::with_seed(21);
    for sql in [
        "SELECT * FROM a JOIN b ON a.start_ns < b.end_ns AND a.end_ns < b.start_ns",
        "SELECT * FROM a JOIN b ON a.start_ns < b.end_ns OR b.start_ns < a.end_ns",
        "SELECT * FROM a JOIN b ON a.start_ns < b.end_ns AND b.start_ns - a.start_ns < a.end_ns",
        "SELECT * FROM a JOIN b ON a.start_ns < b.end_ns AND a.run > b.run",
        "SELECT * FROM a JOIN b ON a.start_ns < b.end_ns AND b.start_ns < a.end_ns AND a.task * 0.5 = b.task",
        "SELECT * FROM a FULL JOIN b ON a.start_ns < b.end_ns AND b.start_ns < a.end_ns",
    ] {
        let case = Case::new(&mut chance, [40, 40], sql);
        assert_eq!(case.compare(settings(2, 100)).await, None, "{sql}");
    }
}
