//! Picks the regions that are measured one by one.

use std::cmp::Reverse;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int32Type;
use poplake_lake::schema::CALLS;
use poplake_lake::{Entry, Lake, StoredGroup};
use poplake_model::{CallKind, Texts};
use rustc_hash::FxHashSet;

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
    let mut times = Times::default();
    for group in groups {
        for batch in group.fetch(&["start_ns", "end_ns", "name", "kind"]).await.map_err(unreadable)? {
            times.add(&batch.map_err(unreadable)?, kind, stretch)?;
        }
    }
    let least_ns =
        LEAST_SHARE * (stretch.to_ns - stretch.from_ns) as f64 * f64::from(entry.manifest.facts.ranks.max(1));
    Ok(times.longest(least_ns))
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

#[derive(Default)]
struct Times {
    regions: Texts,
    /// By region.
    totals_ns: Vec<i64>,
}

impl Times {
    /// Adds the time that calls of this kind have in the stretch.
    fn add(&mut self, batch: &RecordBatch, kind: &str, stretch: Stretch) -> Result<()> {
        let [starts, ends] = [integers(batch, "start_ns")?, integers(batch, "end_ns")?];
        let [kinds, names] = ["kind", "name"].map(|column| batch[column].as_dictionary::<Int32Type>());
        let Some(wanted) = kinds.lookup_key(kind) else { return Ok(()) };
        let texts = names.values().as_string::<i32>();
        for row in (0..batch.num_rows()).filter(|row| kinds.keys().value(*row) == wanted) {
            let inside_ns = ends.value(row).min(stretch.to_ns) - starts.value(row).max(stretch.from_ns);
            if inside_ns > 0 {
                let region = self.regions.intern(texts.value(names.keys().value(row) as usize)) as usize;
                self.totals_ns.resize(self.regions.count(), 0);
                self.totals_ns[region] = self.totals_ns[region].saturating_add(inside_ns);
            }
        }
        Ok(())
    }

    /// All that take `least_ns` are among them.
    fn longest(&self, least_ns: f64) -> Regions {
        if self.totals_ns.len() <= MOST_REGIONS {
            return Regions::All;
        }
        let kept = MOST_REGIONS.max(self.totals_ns.iter().filter(|ns| **ns as f64 >= least_ns).count());
        let mut ranked = Vec::from_iter(self.totals_ns.iter().map(Reverse).zip(self.regions.iter()));
        ranked.select_nth_unstable(kept - 1);
        Regions::Main(ranked[..kept].iter().map(|(_, name)| (*name).to_owned()).collect())
    }
}
