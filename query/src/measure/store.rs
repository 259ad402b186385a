//! Keeps a run's results beside its intervals, so that reading them costs nothing per record.

use arrow::array::RecordBatch;
use poplake_lake::schema::{ITERATIONS, REGION_METRICS, RUN_METRICS, THREAD_TIMES, Table};
use poplake_lake::{Entry, Lake, Results, Staging};
use poplake_results::Detail;
use serde::Serialize;

use super::measured::Measured;
use crate::{Error, Result, structure};

/// A file is made in memory, and a loop may have millions of iterations.
const ITERATIONS_PER_FILE: usize = 100_000;

/// Stages the files of a run's results, and returns the results that list them.
pub async fn store_results(staging: &Staging, measured: Measured) -> Result<Results> {
    let mut files = Vec::new();
    let mut tables = Vec::from(result_tables(&staging.run_id, &measured)?);
    if let Some(found) = &measured.detail.structure {
        tables.extend(structure::result_tables(&staging.run_id, found)?);
    }
    for (table, batch) in tables {
        files.extend(staging.put_table(table, &batch).await?);
    }
    for rows in measured.iterations.iter().flat_map(|all| all.chunks(ITERATIONS_PER_FILE)) {
        let (table, batch) = ITERATIONS.batch(&staging.run_id, rows)?;
        files.extend(staging.put_table(table, &batch).await?);
    }
    files.push(staging.put_summary(&serde_json::to_vec(&measured.detail)?).await?);
    let mut results = measured.results;
    results.files.extend(files);
    Ok(results)
}

pub async fn load_detail(lake: &Lake, entry: &Entry) -> Result<Detail> {
    let Some(json) = lake.summary(entry).await? else { return Ok(Detail::default()) };
    serde_json::from_slice(&json).map_err(|cause| Error::damaged_summary(entry, cause))
}

/// A row of `run_metrics` or `region_metrics`.
#[derive(Serialize)]
struct MetricRow<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<&'a str>,
    metric: &'a str,
    value: Option<f64>,
    note: Option<&'a String>,
}

pub(super) fn result_tables(run_id: &str, measured: &Measured) -> Result<[(&'static Table, RecordBatch); 3]> {
    let mut of_run = Vec::new();
    for (metric, &value) in &measured.results.metrics {
        of_run.push(MetricRow { region: None, metric, value, note: measured.results.notes.get(metric) });
    }
    let mut of_regions = Vec::new();
    for region in &measured.regions {
        of_regions.extend(region.metrics.iter().map(|measure| MetricRow {
            region: Some(&region.name),
            metric: &measure.metric,
            value: measure.value,
            note: measure.note.as_ref(),
        }));
    }
    Ok([
        RUN_METRICS.batch(run_id, &of_run)?,
        REGION_METRICS.batch(run_id, &of_regions)?,
        THREAD_TIMES.batch(run_id, &measured.thread_times)?,
    ])
}
