//! Picks the regions that are measured one by one.

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int32Type;
use poplake_lake::schema::CALLS;
use poplake_lake::{Entry, Lake, StoredGroup};
use poplake_model::CallKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::stretch::Stretch;
use crate::engine::clip::Regions;
use crate::engine::rows::integers;
use crate::{Error, Result};

/// Beyond these, a region is measured only if it takes this share of the mean rank's time.
const MOST_REGIONS: usize = 1000;
const LEAST_SHARE: f64 = 0.001;

pub async fn of_run(lake: &Lake, entry: &Entry, stretch: Stretch) -> Result<Regions> {
    let kind = CallKind::Region.into();
    let mut groups = lake.row_groups(entry, &CALLS).await.map_err(unreadable)?;
    groups.retain(|group| group.may_hold("kind", kind));
    if groups.is_empty() {
        return Ok(Regions::None);
    }
    if !has_many_names(&groups).await? {
        return Ok(Regions::All);
    }
    let mut times_ns = FxHashMap::default();
    for group in groups {
        for batch in group.fetch(&["start_ns", "end_ns", "name", "kind"]).await.map_err(unreadable)? {
            add_times(&batch.map_err(unreadable)?, kind, stretch, &mut times_ns)?;
        }
    }
    if times_ns.len() <= MOST_REGIONS {
        return Ok(Regions::All);
    }
    let least_ns =
        LEAST_SHARE * (stretch.to_ns - stretch.from_ns) as f64 * f64::from(entry.manifest.facts.ranks.max(1));
    let mut ranked: Vec<(String, i64)> = times_ns.into_iter().collect();
    ranked.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    ranked.truncate(MOST_REGIONS.max(ranked.partition_point(|(_, ns)| *ns as f64 >= least_ns)));
    Ok(Regions::Main(ranked.into_iter().map(|(name, _)| name).collect()))
}

fn unreadable(cause: poplake_lake::Error) -> Error {
    Error::Unreadable(cause.to_string())
}

/// Counts the calls of all kinds, which is cheap: each row group begins with the dictionary of its names.
async fn has_many_names(groups: &[StoredGroup]) -> Result<bool> {
    let mut names = FxHashSet::default();
    for group in groups {
        names.extend(group.clone().texts("name").await.map_err(unreadable)?);
        if names.len() > MOST_REGIONS {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Adds the time that calls of this kind have in the stretch.
fn add_times(batch: &RecordBatch, kind: &str, stretch: Stretch, times_ns: &mut FxHashMap<String, i64>) -> Result<()> {
    let [starts, ends] = [integers(batch, "start_ns")?, integers(batch, "end_ns")?];
    let [kinds, names] = ["kind", "name"].map(|column| batch[column].as_dictionary::<Int32Type>());
    let Some(wanted) = kinds.lookup_key(kind) else { return Ok(()) };
    let mut by_key_ns = FxHashMap::default();
    for row in (0..batch.num_rows()).filter(|row| kinds.keys().value(*row) == wanted) {
        let inside_ns = ends.value(row).min(stretch.to_ns) - starts.value(row).max(stretch.from_ns);
        *by_key_ns.entry(names.keys().value(row)).or_insert(0_i64) += inside_ns.max(0);
    }
    for (key, ns) in by_key_ns.into_iter().filter(|(_, ns)| *ns > 0) {
        let total_ns = times_ns.entry(names.values().as_string::<i32>().value(key as usize).to_owned()).or_default();
        *total_ns = total_ns.saturating_add(ns);
    }
    Ok(())
}
