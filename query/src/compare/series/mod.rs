//! Scaling series: order, reference run, strong or weak scaling, scalabilities and speedup.

mod formulas;
mod plots;
mod projection;

use std::collections::{BTreeSet, HashMap};

pub use plots::add_plots;
use poplake_lake::Entry;
use poplake_model::Interner;
use poplake_results::{Definition, Measure, Series};
use serde_json::{Value, json};

use super::frames;
use crate::select::{PARTIAL, value};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scaling {
    #[default]
    Auto,
    Strong,
    Weak,
}

#[derive(Clone, Debug, Default)]
pub struct SeriesOptions {
    pub scaling: Scaling,
    /// The id of the run that the others of its series are compared with; by default, the first complete one.
    pub reference: Option<String>,
    /// Keep the runs in the order given. A workload implies it.
    pub keep_order: bool,
    /// Work per run, in the order given: for the whole run, for its hosts and for its devices.
    pub workloads: [Vec<f64>; 3],
}

impl SeriesOptions {
    fn has_workload(&self) -> bool {
        self.workloads.iter().any(|given| !given.is_empty())
    }
}

pub struct Compared {
    /// Indices of the runs, series by series, in scaling order.
    pub order: Vec<usize>,
    pub series: Vec<Series>,
    /// By index of the run.
    pub measures: Vec<Vec<Measure>>,
}

pub fn definitions() -> Vec<Definition> {
    let lines: Vec<_> = include_str!("metrics.txt").lines().collect();
    crate::library::document(&lines).expect("the series metrics are well formed").metrics
}

pub fn compare(runs: &[Entry], options: &SeriesOptions) -> Result<Compared> {
    if let Some(given) = options.workloads.iter().find(|given| !given.is_empty() && given.len() != runs.len()) {
        return Err(Error::Usage(format!("a workload has {} values, but there are {} runs", given.len(), runs.len())));
    }
    let mut apps = Interner::default();
    // Numbering the apps in sorted order sorts the series.
    for app in runs.iter().map(|entry| entry.label("app")).collect::<BTreeSet<_>>() {
        apps.intern(&app);
    }
    let series_of: Vec<usize> = runs.iter().map(|entry| apps.intern(&entry.label("app")) as usize).collect();
    let frame = formulas::plan(runs, &series_of, options)?.collect()?;
    let order = frames::read_indices(&frame, "run")?;
    let (references, votes_weak) = (frames::read_indices(&frame, "run_0")?, frames::read(&frame, "looks_weak")?);
    let names: Vec<String> = definitions().into_iter().map(|definition| definition.name).collect();
    let columns: HashMap<&str, _> =
        names.iter().map(|name| Ok((name.as_str(), frames::read(&frame, name)?))).collect::<Result<_>>()?;

    let mut compared = Compared { order: order.clone(), series: Vec::new(), measures: vec![Vec::new(); runs.len()] };
    let mut row = 0;
    for members in order.chunk_by(|a, b| series_of[*a] == series_of[*b]) {
        let reference = &runs[references[row]];
        let models: BTreeSet<_> =
            members.iter().map(|run| runs[*run].manifest.facts.model()).filter(|model| model != "Serial").collect();
        let has_workload = options.has_workload();
        let obstacle = match members.len() {
            1 => Some("one run only: scaling needs a series".to_owned()),
            _ if models.len() > 1 && options.scaling == Scaling::Auto && !has_workload => Some(format!(
                "the runs use different models ({}); --scaling compares them anyway",
                Vec::from_iter(models).join(", ")
            )),
            _ => None,
        };
        let detected = if votes_weak[row] == Some(1.0) { "weak" } else { "strong" };
        let used = match options.scaling {
            _ if has_workload => "workload",
            Scaling::Auto => detected,
            Scaling::Strong => "strong",
            Scaling::Weak => "weak",
        };
        let disagreement = (!has_workload && used != detected)
            .then(|| format!("{used} scaling is used, but the runs look like {detected} scaling"));
        for &run in members {
            let measure = |name: &String| {
                describe(name, columns[name.as_str()][row], &runs[run], reference, obstacle.as_deref(), members.len())
            };
            compared.measures[run] = names.iter().filter_map(measure).collect();
            row += 1;
        }
        compared.series.push(Series {
            app: reference.label("app").map(str::to_owned),
            run_ids: members.iter().map(|run| runs[*run].manifest.run_id.clone()).collect(),
            reference: reference.manifest.run_id.clone(),
            scaling: obstacle.is_none().then(|| used.to_owned()),
            detected: obstacle.is_none().then(|| detected.to_owned()),
            note: if obstacle.is_some() { obstacle.filter(|_| members.len() > 1) } else { disagreement },
            ..Series::default()
        });
    }
    Ok(compared)
}

/// Whether a computed metric applies to the run, and why it is missing or in doubt.
fn describe(
    metric: &str,
    computed: Option<f64>,
    run: &Entry,
    reference: &Entry,
    obstacle: Option<&str>,
    members: usize,
) -> Option<Measure> {
    let facts = &run.manifest.facts;
    let is_of_domain = metric.starts_with("host_") || metric.starts_with("device_");
    let is_of_counters = ["ipc", "instruction", "frequency"].iter().any(|counter| metric.contains(counter));
    if is_of_domain && !facts.uses_gpu() || !is_of_domain && is_of_counters && facts.devices > 0 && facts.uses("MPI") {
        return None;
    }
    let parallel = metric.strip_suffix("global_efficiency").map(|domain| format!("{domain}parallel_efficiency"));
    let own_reason =
        parallel.as_ref().and_then(|parallel| run.manifest.results.notes.get(parallel)).map(String::as_str);
    let (value, reason) = match (obstacle, &parallel) {
        (Some(_), Some(parallel)) if members == 1 => (value(run, parallel), own_reason.unwrap_or_default()),
        (Some(_), _) if members > 1 && metric == "speedup" => (
            value(reference, "runtime_ns")
                .zip(value(run, "runtime_ns"))
                .map(|(before, now)| before / now)
                .filter(|ratio| ratio.is_finite()),
            "it has no runtime",
        ),
        (Some(obstacle), _) => (None, obstacle),
        (None, _) if is_of_counters && (facts.burst_mode || reference.manifest.facts.burst_mode) => {
            (None, "in burst mode the counters cover only the long bursts")
        }
        (None, _) if is_of_counters => (computed, "this run or the reference run lacks the hardware counters"),
        (None, _) => (computed, own_reason.unwrap_or("this run or the reference run lacks the times that it needs")),
    };
    let note = match value {
        None => Some(reason),
        Some(_) if facts.partial => Some(PARTIAL),
        Some(_) if reference.manifest.facts.partial => Some("partial: the reference run's input was cut off"),
        Some(_) => None,
    };
    Some(Measure { metric: metric.to_owned(), value, note: note.map(str::to_owned) })
}

/// The rows of the `series_metrics` table.
pub fn table_rows(runs: &[Entry]) -> Result<Vec<Value>> {
    let runs: Vec<Entry> = runs.iter().filter(|entry| entry.manifest.replay_of.is_none()).cloned().collect();
    let compared = compare(&runs, &SeriesOptions::default())?;
    let series = compared.series.iter().flat_map(|series| series.run_ids.iter().map(move |run_id| (run_id, series)));
    let rows = compared.order.iter().zip(series).flat_map(|(run, (run_id, series))| {
        compared.measures[*run].iter().map(move |Measure { metric, value, note }| {
            json!({"run_id": run_id, "metric": metric, "value": value, "note": note, "reference": series.reference, "scaling": series.scaling})
        })
    });
    Ok(rows.collect())
}
