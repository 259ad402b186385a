//! Gives the small runs of a report a timeline whose cells are their intervals.

use poplake_lake::schema::INTERVALS;
use poplake_lake::{Entry, StoredGroup};
use poplake_results::{Focus, RunResult};

use super::measurement::Measurement;
use super::scope::{Depth, Scope};
use super::timeline;
use crate::Result;
use crate::engine::Engine;

/// The stored intervals of all such runs together. On the page, they take about five times as much.
const MOST_BYTES: u64 = 200_000;
/// However few bytes they take, more intervals of one run are not loaded.
const MOST_INTERVALS: u64 = 100_000;

pub async fn add_exact_timelines(
    engine: &Engine,
    runs: &[Entry],
    focus: &Focus,
    results: &mut [RunResult],
) -> Result<()> {
    // A region is no one stretch of time.
    if focus.region.is_some() {
        return Ok(());
    }
    let mut small = Vec::new();
    for entry in fitting(runs, results) {
        let groups = engine.lake.row_groups(&entry, &INTERVALS).await?;
        let intervals: u64 = groups.iter().map(StoredGroup::rows).sum();
        small.extend((intervals <= MOST_INTERVALS).then_some(entry));
    }
    if small.is_empty() {
        return Ok(());
    }
    let measurement = Measurement::new(engine, &small, &Scope::from(focus.clone()), Depth::Detail).await?;
    let session = &measurement.session;
    session.substitute("_shown_activity", "_activity_by_interval").await?;
    let mut timelines = timeline::trace(&session.view("_lane_activity").await?, &measurement.placement)?;
    for result in results {
        if let Some(detail) = &mut result.detail {
            detail.exact_timeline = timelines.remove(&result.run.run_id);
        }
    }
    Ok(())
}

/// The last runs are the largest of their series, which a report opens with, so they choose first.
fn fitting(runs: &[Entry], results: &[RunResult]) -> Vec<Entry> {
    let has_timeline = |result: &&RunResult| result.detail.as_ref().is_some_and(|detail| detail.timeline.is_some());
    let mut room = MOST_BYTES;
    let mut fitting = Vec::new();
    for result in results.iter().rev().filter(has_timeline) {
        let Some(entry) = runs.iter().find(|entry| entry.manifest.run_id == result.run.run_id) else { continue };
        let bytes: u64 = entry.files().filter(|file| file.table() == "intervals").map(|file| file.bytes).sum();
        if (1..=room).contains(&bytes) {
            room -= bytes;
            fitting.push(entry.clone());
        }
    }
    fitting
}
