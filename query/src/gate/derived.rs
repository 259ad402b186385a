//! Metrics that no manifest holds: those of a part of a run, and those of a night's scaling series.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use poplake_lake::Entry;
use poplake_results::{Definition, Focus, Series};
use serde::Deserialize;

use super::cases::Selection;
use crate::compare::history::{self, Night};
use crate::compare::series::{self, Scaling, SeriesOptions};
use crate::engine::Engine;
use crate::engine::rows::quote;
use crate::measure::Depth;
use crate::select::{Selector, configuration, has_table};
use crate::study::{narrow, per_iteration};
use crate::{Error, Result};

/// Each run costs a file to read, so only so many nights of each history get these metrics.
const DERIVED_NIGHTS: usize = 120;
const PART_MARK: char = '@';
const SUGGESTIONS: usize = 5;

#[derive(Deserialize)]
pub(super) struct PartValue {
    pub run_id: String,
    pub part: String,
    pub value: f64,
    pub is_phase: bool,
}

/// By run id.
type Values = HashMap<String, f64>;

/// Makes the results of the recent nights those of a focus. The other runs are left with none.
/// Returns whether amounts are now per iteration.
pub async fn narrow_recent(
    engine: &Engine,
    runs: &mut [Entry],
    focus: &Focus,
    (selector, by): (&Selector, &[String]),
) -> Result<bool> {
    let nights = recent_nights(runs, selector, by)?;
    let mut recent: Vec<Entry> =
        nights.iter().flat_map(|(_, night)| &night.runs).map(|entry| (*entry).clone()).collect();
    narrow(engine, &mut recent, focus, Depth::Metrics).await?;
    let is_per_iteration = per_iteration(&mut recent, &engine.library.definitions());
    let mut focused: HashMap<_, _> =
        recent.into_iter().map(|entry| (entry.manifest.run_id, entry.manifest.results)).collect();
    for manifest in runs.iter_mut().map(|entry| &mut entry.manifest) {
        manifest.results = focused.remove(&manifest.run_id).unwrap_or_default();
        manifest.given.clear();
    }
    Ok(is_per_iteration)
}

/// Adds those of these metrics that are derived to the runs and to the definitions. An unknown one is an error.
pub async fn add_derived_metrics(
    engine: &Engine,
    runs: &mut [Entry],
    definitions: &mut Vec<Definition>,
    metrics: &[&str],
    (selector, by): (&Selector, &[String]),
) -> Result<()> {
    for &name in metrics.iter().collect::<BTreeSet<_>>() {
        let values = match definitions.iter().find(|definition| definition.name == name) {
            Some(definition) if definition.sql.is_some() => continue,
            Some(_) => series_values(&recent_nights(runs, selector, by)?, name)?,
            None => {
                let (definition, metric, part) = part_definition(definitions, name)?;
                definitions.push(definition);
                let nights = recent_nights(runs, selector, by)?;
                part_values(engine, nights.iter().flat_map(|(_, night)| night.runs.clone()).collect(), metric, part)
                    .await?
            }
        };
        for manifest in runs.iter_mut().map(|entry| &mut entry.manifest) {
            if let Some(value) = values.get(&manifest.run_id) {
                manifest.results.metrics.insert(name.to_owned(), Some(*value));
            }
        }
    }
    Ok(())
}

/// Also the two halves of the name.
fn part_definition<'n>(definitions: &[Definition], name: &'n str) -> Result<(Definition, &'n str, &'n str)> {
    let unknown =
        || Error::Usage(format!("{name} is no metric of a single run; `poplake reference metrics` lists them"));
    let (metric, part) = name.split_once(PART_MARK).ok_or_else(unknown)?;
    let of_run = definitions.iter().find(|known| known.name == metric && known.sql.is_some()).ok_or_else(unknown)?;
    let definition =
        Definition { name: name.to_owned(), label: format!("{} of {part}", of_run.label), ..of_run.clone() };
    Ok((definition, metric, part))
}

/// The benchmarks that differ in size only: app, machine, branch and further labels.
type Family = [Option<String>; 4];

/// The latest nights, up to the selected ones, of all histories of the selected applications. Oldest first in each.
fn recent_nights<'a>(runs: &'a [Entry], selector: &Selector, by: &[String]) -> Result<Vec<(Family, Night<'a>)>> {
    let selection = Selection::new(runs, selector)?;
    let apps: BTreeSet<_> = runs.iter().filter(|entry| selection.has(entry)).map(|entry| entry.label("app")).collect();
    let of_apps = runs.iter().filter(|entry| apps.contains(&entry.label("app")));
    let mut recent = Vec::new();
    for (key, nights) in history::group(of_apps, by).histories(|_| true) {
        let end = selection.newest(&nights).map_or(nights.len(), |newest| newest + 1);
        // A configuration is a model, a size and then the further labels.
        let further_labels = key.configuration.split_whitespace().skip_while(|word| !word.contains('=')).collect();
        let family = [key.app, key.machine, key.branch, Some(further_labels)];
        recent.extend(
            nights[end.saturating_sub(DERIVED_NIGHTS)..end].iter().map(|night| (family.clone(), night.clone())),
        );
    }
    Ok(recent)
}

async fn part_values(engine: &Engine, runs: Vec<&Entry>, metric: &str, part: &str) -> Result<Values> {
    let found = region_values(engine, runs.clone(), metric, Some(part)).await?;
    if found.is_empty() {
        return Err(unknown_part(engine, runs, metric, part).await?);
    }
    Ok(found.into_iter().map(|row| (row.run_id, row.value)).collect())
}

async fn unknown_part(engine: &Engine, runs: Vec<&Entry>, metric: &str, part: &str) -> Result<Error> {
    let known: BTreeSet<String> =
        region_values(engine, runs, "runtime_ns", None).await?.into_iter().map(|row| row.part).collect();
    if known.contains(part) {
        return Ok(Error::Usage(format!("no run has {metric} for {part:?}")));
    }
    let mut nearest = Vec::from_iter(known);
    nearest.sort_by_key(|name| strsim::damerau_levenshtein(name, part));
    nearest.truncate(SUGGESTIONS);
    let advice = if nearest.is_empty() { String::new() } else { format!("; the nearest are {}", nearest.join(", ")) };
    Ok(Error::Usage(format!("no run has a region or a phase {part:?}{advice}")))
}

/// A stored metric of one region or phase, or of all; phases first, so that a region of the same name wins.
/// A run may be listed twice.
pub(super) async fn region_values(
    engine: &Engine,
    mut runs: Vec<&Entry>,
    metric: &str,
    region: Option<&str>,
) -> Result<Vec<PartValue>> {
    runs.retain(|entry| has_table(entry, "region_metrics") || has_table(entry, "phases"));
    runs.sort_by_key(|entry| &entry.manifest.run_id);
    runs.dedup_by_key(|entry| &entry.manifest.run_id);
    if runs.is_empty() {
        return Ok(Vec::new());
    }
    let of_region = region.map(|region| format!("AND part = {}", quote(region))).unwrap_or_default();
    let sql = format!(
        "SELECT run_id, part, value, is_phase FROM _part_metrics WHERE value IS NOT NULL AND metric = {} {of_region}
        ORDER BY is_phase DESC",
        quote(metric)
    );
    engine.local_session(runs.into_iter().cloned().collect::<Vec<_>>())?.rows(&sql).await
}

/// The sizes of a family that ran in one night are a scaling series.
fn series_values(nights: &[(Family, Night)], metric: &str) -> Result<Values> {
    let mut families: BTreeMap<&Family, Vec<&Night>> = BTreeMap::new();
    for (family, night) in nights {
        families.entry(family).or_default().push(night);
    }
    let mut values = Values::new();
    for nights in families.into_values() {
        let runs = as_series(nights);
        if runs.is_empty() {
            continue;
        }
        // A regression must not pass for another kind of scaling, so all nights get the kind that most of them have.
        let scaling = usual_scaling(&series::compare(&runs, &SeriesOptions::default())?.series);
        let compared = series::compare(&runs, &SeriesOptions { scaling, ..SeriesOptions::default() })?;
        for (entry, measures) in runs.iter().zip(compared.measures) {
            let value = measures.into_iter().find(|measure| measure.metric == metric).and_then(|measure| measure.value);
            values.extend(value.map(|value| (entry.manifest.run_id.clone(), value)));
        }
    }
    Ok(values)
}

/// The runs with one `app` label for each night. A night without the newest night's smallest size has another
/// reference, and is left out.
fn as_series(mut nights: Vec<&Night>) -> Vec<Entry> {
    nights.sort_by_key(|night| night.place());
    let mut evenings: Vec<Vec<&Night>> = Vec::new();
    for night in nights {
        let size = configuration(night.first());
        let has_room = |evening: &&mut Vec<&Night>| {
            evening[0].coincides_with(night) && evening.iter().all(|other| configuration(other.first()) != size)
        };
        match evenings.iter_mut().rfind(has_room) {
            Some(evening) => evening.push(night),
            None => evenings.push(vec![night]),
        }
    }
    evenings.retain(|evening| evening.len() > 1);
    let smallest = |evening: &Vec<&Night>| evening.iter().map(|night| night.first().manifest.facts.processes()).min();
    let reference_size = evenings.last().and_then(smallest);
    let mut runs = Vec::new();
    for (number, evening) in evenings.iter().filter(|evening| smallest(evening) == reference_size).enumerate() {
        for entry in evening.iter().flat_map(|night| &night.runs) {
            let mut entry = (*entry).clone();
            entry.manifest.labels.insert("app".to_owned(), number.to_string());
            runs.push(entry);
        }
    }
    runs
}

fn usual_scaling(series: &[Series]) -> Scaling {
    let weak = series.iter().filter(|series| series.detected.as_deref() == Some("weak")).count();
    if 2 * weak > series.len() { Scaling::Weak } else { Scaling::Strong }
}
