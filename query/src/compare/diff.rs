//! Why one run takes longer than another.

use polars::prelude::*;
use poplake_lake::Entry;
use poplake_results::{Change, Detail, Diff};

use super::frames;
use crate::engine::Engine;
use crate::measure::load_detail;
use crate::select::{summary, value};
use crate::{Error, Result};

/// A region nested in another explains a change better, if it has this much of the largest growth.
const INNER_SHARE: f64 = 0.7;

type Times = Vec<(String, f64)>;

pub async fn diff(engine: &Engine, before: &Entry, after: &Entry) -> Result<Diff> {
    let runtime = |entry: &Entry| {
        value(entry, "runtime_ns").ok_or_else(|| Error::Unusable(format!("{} has no runtime", entry.manifest.name)))
    };
    let (before_ns, after_ns) = (runtime(before)?, runtime(after)?);
    let (old, new) = (load_detail(&engine.lake, before).await?, load_detail(&engine.lake, after).await?);
    let calls = |detail: &Detail, entry: &Entry| -> Times {
        let mpi = detail.calls.iter().filter(|call| call.kind.starts_with("mpi"));
        mpi.map(|call| (call.name.clone(), call.total_ns as f64 / f64::from(entry.manifest.facts.ranks.max(1))))
            .collect()
    };
    let tables = [
        ("factor", factors(&[before], &[after])?),
        ("region", changes(stored(engine, before, REGIONS).await?, stored(engine, after, REGIONS).await?)?),
        ("call", changes(calls(&old, before), calls(&new, after))?),
        ("rank", changes(stored(engine, before, RANKS).await?, stored(engine, after, RANKS).await?)?),
    ];
    Ok(Diff {
        before: summary(before),
        after: summary(after),
        runtime: Change { name: "runtime".to_owned(), before_ns, after_ns, change_ns: after_ns - before_ns },
        tables: tables
            .into_iter()
            .filter(|(_, rows)| !rows.is_empty())
            .map(|(name, rows)| (name.to_owned(), rows))
            .collect(),
    })
}

const REGIONS: &str = "SELECT region AS name, value AS ns FROM region_metrics WHERE metric = 'runtime_ns'";
const RANKS: &str =
    "SELECT concat('rank ', task - 1) AS name, CAST(max(useful_ns) AS DOUBLE) AS ns FROM thread_times GROUP BY task";

async fn stored(engine: &Engine, entry: &Entry, sql: &str) -> Result<Times> {
    #[derive(serde::Deserialize)]
    struct Row {
        name: String,
        ns: f64,
    }
    Ok(engine
        .local_session([entry.clone()])?
        .rows::<Row>(sql)
        .await?
        .into_iter()
        .map(|row| (row.name, row.ns))
        .collect())
}

/// The POP factors' parts of the runtime, as medians over each side's runs. For single runs they sum to it.
pub fn factors(before: &[&Entry], after: &[&Entry]) -> Result<Vec<Change>> {
    let all_replayed = before.iter().chain(after).all(|entry| value(entry, "transfer_lost_ns").is_some());
    let parts = |entry: &&Entry| {
        let lost = |metric| value(entry, metric);
        let network = lost("serialization_lost_ns")
            .zip(lost("transfer_lost_ns"))
            .map(|(serialization, transfer)| serialization + transfer);
        let parts = [
            ("computation", lost("useful_avg_ns")),
            ("load balance", lost("load_balance_lost_ns")),
            ("serialization", lost("serialization_lost_ns").filter(|_| all_replayed)),
            ("transfer", lost("transfer_lost_ns").filter(|_| all_replayed)),
            ("communication", lost("communication_lost_ns").or(network).filter(|_| !all_replayed)),
            ("inner runtime", lost("inner_lost_ns")),
        ];
        let mut times: Times = parts.into_iter().filter_map(|(name, ns)| Some((name.to_owned(), ns?))).collect();
        let rest = lost("runtime_ns").unwrap_or(0.0) - times.iter().map(|(_, ns)| ns).sum::<f64>();
        times.extend((rest.abs() >= 1.0).then(|| ("unexplained".to_owned(), rest)));
        times
    };
    changes(before.iter().flat_map(parts).collect(), after.iter().flat_map(parts).collect())
}

/// The innermost region that accounts for most of a growth in runtime.
pub fn grown_region(before: &Detail, after: &Detail) -> Result<Option<String>> {
    let runtimes = |detail: &Detail| -> Times {
        let runtime = |region: &poplake_results::RegionResult| {
            region.metrics.iter().find(|measure| measure.metric == "runtime_ns")?.value
        };
        detail.regions.iter().filter_map(|region| Some((region.name.clone(), runtime(region)?))).collect()
    };
    let changes = changes(runtimes(before), runtimes(after))?;
    let largest = changes.iter().map(|change| change.change_ns).fold(0.0, f64::max);
    let candidates = changes.into_iter().filter(|change| largest > 0.0 && change.change_ns >= INNER_SHARE * largest);
    Ok(candidates.min_by(|a, b| a.after_ns.total_cmp(&b.after_ns)).map(|change| change.name))
}

/// Joins two sides by name, largest change first. A name that one side lacks has no time there.
fn changes(before: Times, after: Times) -> Result<Vec<Change>> {
    if before.is_empty() && after.is_empty() {
        return Ok(Vec::new());
    }
    let side = |times: Times, column: &str| -> Result<LazyFrame> {
        let columns = vec![
            frames::texts("name", times.iter().map(|(name, _)| name)),
            frames::reals(column, times.iter().map(|(_, ns)| Some(*ns))),
        ];
        Ok(frames::lazy(columns)?.group_by([col("name")]).agg([col(column).median()]))
    };
    let joined = JoinArgs::new(JoinType::Full).with_coalesce(JoinCoalesce::CoalesceColumns);
    let frame = side(before, "before")?
        .join(side(after, "after")?, [col("name")], [col("name")], joined)
        .with_columns([col("before").fill_null(lit(0.0)), col("after").fill_null(lit(0.0))])
        .with_column((col("after") - col("before")).alias("change"))
        .sort_by_exprs([lit(0.0) - col("change").abs(), col("name")], SortMultipleOptions::default())
        .collect()?;
    let [before, after, change] =
        [frames::read(&frame, "before")?, frames::read(&frame, "after")?, frames::read(&frame, "change")?];
    let row = |(row, name): (usize, String)| {
        Some(Change { name, before_ns: before[row]?, after_ns: after[row]?, change_ns: change[row]? })
    };
    Ok(frames::read_texts(&frame, "name")?.into_iter().enumerate().filter_map(row).collect())
}
