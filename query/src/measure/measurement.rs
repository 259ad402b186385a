//! One roll-up of several runs.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::catalog::TableProvider;
use poplake_lake::{Entry, Manifest, Results};
use poplake_model::Footprint;
use poplake_model::tally::{MAX_SUMMED_THREADS, Tallies};
use poplake_replay::Graph;
use poplake_results::{Detail, Measure, RegionResult, Tag, Window};

use super::harvest::{self, Outputs, Parts};
use super::measured::{Measured, Outcomes, ThreadTime};
use super::placement::Placement;
use super::scope::{Depth, Scope};
use super::{tallies, timeline};
use crate::engine::{Engine, Measuring, Session, memory_table};
use crate::library::Library;
use crate::select::{FOCUSED_ITERATIONS, has_table};
use crate::{Error, Result};

const REGIONS_IN_DETAIL: usize = 50;
/// The formulas that have to wait for the structure.
pub(super) const LOOP_METRICS: &str = "loop_metrics";

/// Measures runs in one go.
pub async fn measure(engine: &Engine, runs: &[Entry], scope: &Scope, depth: Depth) -> Result<Outcomes> {
    Measurement::new(engine, runs, scope, depth).await?.run(depth).await
}

/// A session in which `scoped_X` and `binned_X` follow a scope.
pub struct Measurement {
    pub session: Session,
    pub(super) placement: Placement,
    library: Arc<Library>,
    /// Those that the scope fits.
    pub(super) runs: Arc<[Entry]>,
    sees_runs_as_read: bool,
    /// By run id, those that need not be loaded for the replays behind findings.
    pub graphs: HashMap<String, Arc<Graph>>,
}

impl Measurement {
    /// Runs that the scope does not fit are left out; it is an error if it fits none.
    pub async fn new(engine: &Engine, runs: &[Entry], scope: &Scope, depth: Depth) -> Result<Self> {
        runs.iter().try_for_each(|entry| check_room(engine, entry))?;
        let placement = Placement::new(engine, runs, scope, depth).await?;
        let cuts = Arc::clone(&placement.cuts);
        let runs: Arc<[Entry]> =
            runs.iter().filter(|entry| cuts.0.contains_key(&entry.manifest.run_id)).cloned().collect();
        let sees_runs_as_read = cuts.is_whole() && scope.also_useful.is_empty();
        // A cluster can neither clip rows nor cut them into bins.
        let is_one_piece = sees_runs_as_read && cuts.0.values().all(|cut| cut.grid.edges.len() == 2);
        let cluster = match engine.cluster {
            Some(_) if is_one_piece => Some(engine.session(Arc::clone(&runs))?.context),
            _ => None,
        };
        let sums_regions = depth != Depth::Metrics && cuts.has_regions();
        let measuring = Measuring { cuts, sums_regions, also_useful: scope.useful_condition(), cluster };
        let session = engine.roll_up_session(Arc::clone(&runs), measuring)?;
        placement.provide(&session, &scope.focus)?;
        if runs.iter().any(is_wide) && engine.cluster.is_none() {
            session.substitute("_activity", "_unsummed_activity").await?;
        }
        Ok(Self {
            session,
            placement,
            library: Arc::clone(&engine.library),
            runs,
            sees_runs_as_read,
            graphs: HashMap::new(),
        })
    }

    pub(crate) fn provide(&self, name: &str, table: Arc<dyn TableProvider>) {
        self.session.provide(name, table);
    }

    /// Spares the scans of the large tables, if every run's reader has summed exactly what they would.
    /// Returns whether that is so.
    pub fn use_tallies(&self, by_run: &HashMap<String, Arc<Tallies>>) -> Result<bool> {
        let mut fitting = Vec::new();
        for (run_id, cut) in self.run_ids().map(|run_id| (run_id, &self.placement.cuts.0[run_id])) {
            match by_run.get(run_id) {
                Some(tallies)
                    if self.sees_runs_as_read
                        && tallies.grid == cut.grid
                        && !self.placement.cuts.has_minor_regions() =>
                {
                    fitting.push((run_id, &**tallies))
                }
                _ => return Ok(false),
            }
        }
        for (name, batches) in tallies::tables(&fitting)? {
            if let Some(schema) = batches.first().map(RecordBatch::schema) {
                self.provide(name, memory_table(schema, batches)?);
            }
        }
        Ok(true)
    }

    /// The stretch of a run that the scope covers.
    pub fn window(&self, run_id: &str) -> Option<(i64, i64)> {
        self.placement.cuts.0.get(run_id).map(|cut| (cut.from_ns, cut.to_ns))
    }

    pub async fn run(&self, depth: Depth) -> Result<Outcomes> {
        let at_once = if self.runs.iter().any(is_wide) { 1 } else { usize::MAX };
        let outputs = Outputs::evaluate_up_to(at_once, &self.session, &self.views(depth)).await?;
        let mut parts_by_run = harvest::metrics(self.library.formulas(), &outputs)?;
        let mut timelines = timeline::draw(outputs.batches("_lane_activity"), &self.placement)?;

        let misfits = self.placement.misfits.iter();
        let mut outcomes: Outcomes = misfits.map(|(run_id, reason)| (run_id.clone(), Err(reason.clone()))).collect();
        for run_id in self.run_ids() {
            let outcome = match parts_by_run.remove(run_id) {
                Some(parts) if !parts.whole.is_empty() => {
                    let mut measured = self.assemble(run_id, parts, &outputs)?;
                    measured.detail.timeline = timelines.remove(run_id);
                    Ok(measured)
                }
                _ => Err("the run holds nothing in this scope".to_owned()),
            };
            outcomes.insert(run_id.to_owned(), outcome);
        }
        Ok(outcomes)
    }

    fn run_ids(&self) -> impl Iterator<Item = &str> {
        self.runs.iter().map(|entry| entry.manifest.run_id.as_str())
    }

    /// The names of the views to evaluate.
    fn views(&self, depth: Depth) -> Vec<&str> {
        let mut names = vec!["quantities", "_health", "_thread_times"];
        names.extend(self.library.formulas().map(|view| view.name.as_str()).filter(|name| *name != LOOP_METRICS));
        if depth == Depth::Detail {
            names.push("_lane_activity");
            names.extend(harvest::DETAIL_VIEWS);
        }
        names
    }

    fn assemble(&self, run_id: &str, parts: Parts, outputs: &Outputs) -> Result<Measured> {
        let mut quantities = outputs.quantities(run_id)?;
        if let Some(&count) = self.placement.iterations.get(run_id) {
            quantities.insert(FOCUSED_ITERATIONS.to_owned(), count.into());
        }
        let results = Results { quantities, diagnostics: outputs.health(run_id)?, ..harvest::results(parts.whole) };
        let regions = ranked(parts.regions);
        let detail = Detail {
            windows: self.windows(run_id, parts.windows),
            regions: regions.iter().take(REGIONS_IN_DETAIL).cloned().collect(),
            ..outputs.detail(run_id)?
        };
        let mut thread_times: Vec<ThreadTime> = outputs.rows("_thread_times", run_id)?;
        thread_times.sort_by_key(|time| (time.task, time.thread));
        Ok(Measured { results, detail, regions, thread_times, iterations: None })
    }

    /// Takes the measures by the window's number.
    fn windows(&self, run_id: &str, measures: impl IntoIterator<Item = (usize, Vec<Measure>)>) -> Vec<Window> {
        let definitions = self.library.formulas().flat_map(|view| &view.metrics);
        let followed = definitions.filter(|metric| metric.has(Tag::Factor) || metric.has(Tag::OverTime));
        let followed: BTreeSet<&str> = followed.map(|metric| metric.name.as_str()).collect();
        let grid = &self.placement.cuts.0[run_id].grid;
        let edge = |number: usize| grid.edges.get(number * grid.bins_per_window).copied();
        let window = |(number, mut metrics): (usize, Vec<Measure>)| {
            metrics.retain(|measure| measure.value.is_some() && followed.contains(measure.metric.as_str()));
            Some(Window { start_ns: edge(number)?, end_ns: edge(number + 1)?, metrics })
        };
        measures.into_iter().filter_map(window).collect()
    }
}

fn check_room(engine: &Engine, entry: &Entry) -> Result<()> {
    let Manifest { name, facts, .. } = &entry.manifest;
    let threads = if has_table(entry, "intervals") { facts.processes() } else { 0 };
    let checked = Footprint::of_threads(threads as usize).check(engine.memory_limit);
    checked.map_err(|cause| Error::Unusable(format!("{name}: {cause}")))
}

/// Whether what is held by thread is so large that the steps of a roll-up must take turns.
pub fn is_wide(entry: &Entry) -> bool {
    let facts = &entry.manifest.facts;
    (facts.host_threads + facts.streams) as usize > MAX_SUMMED_THREADS
}

/// Takes the measures by the region's name, and puts the most costly first.
fn ranked(measures: impl IntoIterator<Item = (String, Vec<Measure>)>) -> Vec<RegionResult> {
    let mut regions = Vec::new();
    for (name, mut metrics) in measures {
        metrics.retain(|measure| measure.value.is_some());
        let mut region = RegionResult { name, lost_ns: None, metrics };
        let times = region.value("runtime_ns").zip(region.value("useful_avg_ns"));
        region.lost_ns = times.map(|(runtime, useful)| runtime - useful);
        regions.push(region);
    }
    regions.sort_by(|a, b| b.lost_ns.unwrap_or(0.0).total_cmp(&a.lost_ns.unwrap_or(0.0)));
    regions
}
