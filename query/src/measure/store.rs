//! Keeps a run's results beside its intervals, so that reading them costs nothing per record.

use poplake_lake::schema::{REGION_METRICS, RUN_METRICS, THREAD_TIMES};
use poplake_lake::{Entry, Lake, Results, Staging};
use poplake_results::Detail;
use serde_json::json;

use super::Measured;
use crate::{Error, Result};

/// Stages the files of a run's results, and returns the results that list them.
pub async fn store_results(staging: &Staging, measured: Measured) -> Result<Results> {
    let Measured { mut results, detail, regions, thread_times } = measured;
    let metrics: Vec<_> = results
        .metrics
        .iter()
        .map(|(metric, value)| json!({"metric": metric, "value": value, "note": results.notes.get(metric)}))
        .collect();
    let of_regions = regions.iter().flat_map(|region| {
        region.metrics.iter().map(|measure| json!({"region": region.name, "metric": measure.metric, "value": measure.value, "note": measure.note}))
    });
    let tables = [
        RUN_METRICS.batch(&staging.run_id, &metrics)?,
        REGION_METRICS.batch(&staging.run_id, &of_regions.collect::<Vec<_>>())?,
        THREAD_TIMES.batch(&staging.run_id, &thread_times)?,
    ];
    for (table, batch) in &tables {
        results.files.extend(staging.put_table(table, batch).await?);
    }
    results.files.push(staging.put_summary(&serde_json::to_vec(&detail)?).await?);
    Ok(results)
}

pub async fn load_detail(lake: &Lake, entry: &Entry) -> Result<Detail> {
    let Some(json) = lake.summary(entry).await? else { return Ok(Detail::default()) };
    serde_json::from_slice(&json)
        .map_err(|cause| Error::Unusable(format!("the summary of run {} is damaged: {cause}", entry.manifest.run_id)))
}
