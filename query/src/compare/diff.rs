//! What changed between two sets of named times.

use polars::prelude::*;
use poplake_lake::Entry;
use poplake_results::Change;

use super::frames;
use crate::Result;
use crate::select::value;

/// Nanoseconds by name. A name that comes several times counts with its median.
pub type Times = Vec<(String, f64)>;

/// The POP factors' parts of the runtime, as medians over each side's runs. For single runs they sum to it.
pub fn factors(before: &[&Entry], after: &[&Entry]) -> Result<Vec<Change>> {
    let all_replayed = before.iter().chain(after).all(|entry| value(entry, "transfer_lost_ns").is_some());
    let times = |runs: &[&Entry]| runs.iter().flat_map(|entry| factor_times(entry, all_replayed)).collect();
    changes(times(before), times(after))
}

fn factor_times(entry: &Entry, splits_communication: bool) -> Times {
    let serialization = value(entry, "serialization_lost_ns");
    let transfer = value(entry, "transfer_lost_ns");
    let mut parts =
        vec![("computation", value(entry, "useful_avg_ns")), ("load balance", value(entry, "load_balance_lost_ns"))];
    if splits_communication {
        parts.extend([("serialization", serialization), ("transfer", transfer)]);
    } else {
        let both = serialization.zip(transfer).map(|(serialization, transfer)| serialization + transfer);
        parts.push(("communication", value(entry, "communication_lost_ns").or(both)));
    }
    parts.push(("inner runtime", value(entry, "inner_lost_ns")));

    let mut times: Times = parts.into_iter().filter_map(|(name, ns)| Some((name.to_owned(), ns?))).collect();
    let rest = value(entry, "runtime_ns").unwrap_or(0.0) - times.iter().map(|(_, ns)| ns).sum::<f64>();
    if rest.abs() >= 1.0 {
        times.push(("unexplained".to_owned(), rest));
    }
    times
}

/// Joins two sides by name, largest change first. A name that one side lacks has no time there.
pub fn changes(before: Times, after: Times) -> Result<Vec<Change>> {
    if before.is_empty() && after.is_empty() {
        return Ok(Vec::new());
    }
    let all_names = JoinArgs::new(JoinType::Full).with_coalesce(JoinCoalesce::CoalesceColumns);
    let frame = medians(&before, "before")?
        .join(medians(&after, "after")?, [col("name")], [col("name")], all_names)
        .with_columns([col("before").fill_null(lit(0.0)), col("after").fill_null(lit(0.0))])
        .with_column((col("after") - col("before")).alias("change"))
        .sort_by_exprs([lit(0.0) - col("change").abs(), col("name")], SortMultipleOptions::default())
        .collect()?;
    let before = frames::read(&frame, "before")?;
    let after = frames::read(&frame, "after")?;
    let change = frames::read(&frame, "change")?;
    let row = |(row, name): (usize, String)| {
        Some(Change { name, before_ns: before[row]?, after_ns: after[row]?, change_ns: change[row]? })
    };
    Ok(frames::read_texts(&frame, "name")?.into_iter().enumerate().filter_map(row).collect())
}

fn medians(times: &Times, column: &str) -> Result<LazyFrame> {
    let names = frames::texts("name", times.iter().map(|(name, _)| name));
    let values = frames::reals(column, times.iter().map(|(_, ns)| Some(*ns)));
    Ok(frames::lazy(vec![names, values])?.group_by([col("name")]).agg([col(column).median()]))
}
