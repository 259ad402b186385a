//! Finds the factor, the region and the phase that explain most of a regression.

use std::collections::{BTreeMap, HashMap};

use poplake_detect::median;
use poplake_lake::Entry;
use poplake_results::Origin;

use super::derived::{PartValue, region_values};
use super::judge::Sides;
use crate::Result;
use crate::compare::diff::factors;
use crate::engine::Engine;
use crate::select::value;

/// A part that takes less of the run is not worth naming.
const LEAST_SHARE: f64 = 0.001;
/// A region nested in another explains a change better, if it has this much of the largest growth.
const INNER_SHARE: f64 = 0.7;

/// By run id, the time of each region.
type RegionTimes = HashMap<String, Vec<(String, f64)>>;

/// Completes the origins. All regressions share one query.
pub async fn explain(engine: &Engine, regressions: Vec<(&mut Origin, Sides<'_>)>) -> Result<()> {
    let runs = regressions.iter().flat_map(|(_, sides)| sides.good.iter().chain(&sides.bad)).copied();
    let mut times = RegionTimes::new();
    for PartValue { run_id, part, value } in region_values(engine, runs.collect(), "runtime_ns", None).await? {
        times.entry(run_id).or_default().push((part, value));
    }
    for (origin, sides) in regressions {
        let Sides { good, bad } = with_traces(sides);
        if good.is_empty() || bad.is_empty() {
            continue;
        }
        origin.factor = factors(&good, &bad)?.into_iter().find(|factor| factor.change_ns > 0.0).map(|factor| factor.name);
        origin.region = grown_region(&good, &bad, &times);
    }
    Ok(())
}

/// Back-filled numbers do not say where the time went.
fn with_traces(Sides { mut good, mut bad }: Sides) -> Sides {
    good.retain(|entry| !entry.manifest.results.files.is_empty());
    bad.retain(|entry| !entry.manifest.results.files.is_empty());
    Sides { good, bad }
}

/// The innermost region that accounts for most of a growth in runtime.
fn grown_region(good: &[&Entry], bad: &[&Entry], times: &RegionTimes) -> Option<String> {
    let runtimes: Vec<f64> = bad.iter().filter_map(|entry| value(entry, "runtime_ns")).collect();
    let least_ns = LEAST_SHARE * median(&runtimes);
    let before = median_times(good, times);
    let mut after = median_times(bad, times);
    after.retain(|_, ns| *ns >= least_ns);
    let growth = |region: &str| after[region] - before.get(region).unwrap_or(&0.0);
    let largest = after.keys().map(|region| growth(region)).reduce(f64::max).filter(|ns| *ns > 0.0)?;
    let candidates = after.iter().filter(|(region, _)| growth(region) >= INNER_SHARE * largest);
    candidates.min_by(|a, b| a.1.total_cmp(b.1)).map(|(region, _)| (*region).to_owned())
}

/// A run that lacks a region has no time in it.
fn median_times<'t>(runs: &[&Entry], times: &'t RegionTimes) -> BTreeMap<&'t str, f64> {
    let mut samples: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for (index, entry) in runs.iter().enumerate() {
        for (region, ns) in times.get(&entry.manifest.run_id).into_iter().flatten() {
            samples.entry(region).or_insert_with(|| vec![0.0; runs.len()])[index] = *ns;
        }
    }
    samples.into_iter().map(|(region, samples)| (region, median(&samples))).collect()
}
