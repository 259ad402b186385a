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
use crate::structure::load;

/// A part that takes less of the run is not worth naming.
const LEAST_SHARE: f64 = 0.001;
/// A region nested in another explains a change better, if it has this much of the largest growth.
const INNER_SHARE: f64 = 0.7;

/// A phase explains nothing if it has grown by less of an iteration than this.
const LEAST_PHASE_GROWTH: f64 = 0.01;
/// Each costs a file to read.
const RUNS_FOR_PHASES: usize = 5;

/// By run id, the time of each region.
type RegionTimes = HashMap<String, Vec<(String, f64)>>;

/// Completes the origins. All regressions share one query.
pub async fn explain(engine: &Engine, regressions: Vec<(&mut Origin, Sides<'_>)>) -> Result<()> {
    let runs = regressions.iter().flat_map(|(_, sides)| sides.good.iter().chain(&sides.bad)).copied();
    let mut times = RegionTimes::new();
    let parts = region_values(engine, runs.collect(), "runtime_ns", None).await?;
    for PartValue { run_id, part, value, .. } in parts.into_iter().filter(|part| !part.is_phase) {
        times.entry(run_id).or_default().push((part, value));
    }
    for (origin, sides) in regressions {
        let Sides { good, bad } = with_traces(sides);
        if good.is_empty() || bad.is_empty() {
            continue;
        }
        origin.factor =
            factors(&good, &bad)?.into_iter().find(|factor| factor.change_ns > 0.0).map(|factor| factor.name);
        origin.region = grown_region(&good, &bad, &times);
        origin.phase = grown_phase(engine, &good, &bad).await?;
    }
    Ok(())
}

/// The phase of the newest bad run that has grown most, in the median over the good ones.
async fn grown_phase(engine: &Engine, good: &[&Entry], bad: &[&Entry]) -> Result<Option<String>> {
    let Some(after) = load(&engine.lake, bad[bad.len() - 1]).await? else { return Ok(None) };
    let mut growths_ns: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for entry in good.iter().rev().take(RUNS_FOR_PHASES) {
        let before = load(&engine.lake, entry).await?;
        for change in before.iter().flat_map(|before| poplake_structure::changes(before, &after)) {
            growths_ns.entry(change.name).or_default().push(change.after_ns - change.before_ns);
        }
    }
    let typical = growths_ns.into_iter().map(|(name, growths_ns)| (name, median(&growths_ns)));
    let least_ns = LEAST_PHASE_GROWTH * after.sums.length_ns as f64 / f64::from(after.passes());
    Ok(typical.filter(|(_, ns)| *ns >= least_ns).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, _)| name))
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
