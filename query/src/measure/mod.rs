//! Takes runs, or parts of them, down to their metrics: one scan, then formulas planned once for all runs.

mod context;
mod custom;
mod harvest;
mod regions;
mod scope;
mod store;
mod tallies;
mod timeline;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::catalog::TableProvider;
use poplake_lake::{Entry, Results};
use poplake_model::tally::Tallies;
use poplake_model::{Diagnostic, Severity};
use poplake_results::{Detail, Measure, RegionResult, Window};
use serde_json::Value;

use crate::engine::{Engine, Measuring, Resolver, Session, rows};
use crate::{DEFINITIONS_VERSION, Result};
use context::lean_context;
pub use custom::add_custom_metrics;
pub use scope::{MAX_WINDOWS, Overhead, Scope, Windows};
pub use store::{load_detail, store_results};

/// Less than this is not worth spreading over cores; the views run side by side anyway.
const PARALLEL_BYTES: u64 = 2 << 20;
const REGIONS_IN_DETAIL: usize = 50;

/// What was measured of one run.
#[derive(Clone, Debug, Default)]
pub struct Measured {
    pub results: Results,
    pub detail: Detail,
    /// All of them, the most costly first.
    pub regions: Vec<RegionResult>,
    pub thread_times: Vec<Value>,
}

/// How much of a run's results to compute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    /// Metrics of the scope, its windows and its regions.
    Metrics,
    /// Those, and the report's tables.
    Detail,
}

/// A session in which `scoped_X` and `binned_X` follow a scope.
pub struct Measurement {
    engine: Engine,
    pub session: Session,
    cuts: scope::Resolved,
    runs: Arc<[Entry]>,
    sees_runs_as_read: bool,
}

impl Measurement {
    /// Runs that the scope does not fit are left out; it is an error if it fits none.
    pub async fn new(engine: &Engine, runs: &[Entry], scope: &Scope, depth: Depth) -> Result<Self> {
        let cuts = scope.resolve(engine, runs, depth).await?;
        let runs: Arc<[Entry]> =
            runs.iter().filter(|entry| cuts.cuts.0.contains_key(&entry.manifest.run_id)).cloned().collect();
        let bytes: u64 = runs.iter().flat_map(Entry::files).map(|file| file.bytes).sum();
        let on_cluster =
            engine.cluster.is_some() && cuts.cuts.is_whole() && depth == Depth::Metrics && scope.also_useful.is_empty();
        let cluster = on_cluster.then(|| engine.session(Arc::clone(&runs))).transpose()?;
        let measuring = Measuring { cuts: Arc::clone(&cuts.cuts), also_useful: scope.useful_condition(), cluster };
        let session = Session::new(
            lean_context(engine, bytes >= PARALLEL_BYTES),
            Resolver::new(engine.library.clone(), Arc::clone(&runs), false, Some(measuring)),
        )?;
        cuts.provide(&session, scope)?;
        let sees_runs_as_read = cuts.cuts.is_whole() && scope.also_useful.is_empty();
        Ok(Self { engine: engine.clone(), session, cuts, runs, sees_runs_as_read })
    }

    pub(crate) fn provide(&self, name: &str, table: Arc<dyn TableProvider>) {
        self.session.provide(name, table);
    }

    /// Spares the scans of the large tables, if every run's reader has summed exactly what they would.
    pub fn use_tallies(&self, by_run: &HashMap<String, Arc<Tallies>>) -> Result<()> {
        let fitting = self.runs.iter().map(|entry| {
            let (run_id, tallies) = by_run.get_key_value(&entry.manifest.run_id)?;
            (self.cuts.cuts.0[run_id].grid == tallies.grid).then_some((run_id.as_str(), &**tallies))
        });
        let Some(fitting) = fitting.collect::<Option<Vec<_>>>().filter(|_| self.sees_runs_as_read) else {
            return Ok(());
        };
        for (name, batches) in tallies::tables(&fitting)? {
            if let Some(schema) = batches.first().map(RecordBatch::schema) {
                self.provide(name, Arc::new(datafusion::datasource::MemTable::try_new(schema, vec![batches])?));
            }
        }
        Ok(())
    }

    /// The stretch of a run that the scope covers.
    pub fn window(&self, run_id: &str) -> Option<(i64, i64)> {
        self.cuts.cuts.0.get(run_id).map(|cut| (cut.from_ns, cut.to_ns))
    }

    /// By run id: the results, or why the scope does not fit the run.
    pub async fn run(self, depth: Depth) -> Result<HashMap<String, Result<Measured, String>>> {
        let views = self.engine.library.views.iter().filter(|view| !view.is_custom);
        let formulas: Vec<_> = views.clone().filter(|view| !view.metrics.is_empty()).collect();
        let tables = views.map(|view| view.name.as_str()).filter(|name| name.starts_with("_detail_"));
        let names = ["quantities", "_health", "_thread_times"]
            .into_iter()
            .chain(formulas.iter().map(|view| view.name.as_str()));
        let names: Vec<_> = names.chain(tables.filter(|_| depth == Depth::Detail)).collect();
        let draw = async {
            let lanes = if depth == Depth::Detail { self.session.view("_lane_activity").await? } else { Vec::new() };
            timeline::draw(&lanes, &self.cuts)
        };
        let (outputs, mut timelines) = futures::try_join!(evaluate_all(&self.session, &names), draw)?;
        let mut outputs: HashMap<_, _> = names.iter().copied().zip(outputs).collect();
        let mut take = |name: &str| outputs.remove(name).unwrap_or_default();

        let mut parts = harvest::Parts::default();
        formulas.iter().try_for_each(|view| harvest::metrics(view, &take(&view.name), &mut parts))?;
        let mut quantities = harvest::quantities(&take("quantities"))?;
        let (mut health, mut thread_times) =
            (harvest::by_run(&take("_health"))?, harvest::by_run(&take("_thread_times"))?);
        let mut details: HashMap<String, serde_json::Map<String, Value>> = HashMap::new();
        for (name, field) in names.iter().filter_map(|name| Some((name, name.strip_prefix("_detail_")?))) {
            for (run_id, rows) in harvest::by_run(&take(name))? {
                details.entry(run_id).or_default().insert(field.to_owned(), rows.into());
            }
        }

        let mut measured: HashMap<_, _> =
            self.cuts.misfits.into_iter().map(|(run_id, reason)| (run_id, Err(reason))).collect();
        for run_id in self.runs.iter().map(|entry| &entry.manifest.run_id) {
            let mut parts = parts.remove(run_id).unwrap_or_default();
            let Some(whole) = parts.remove("all") else {
                measured.insert(run_id.clone(), Err("the run holds nothing in this scope".to_owned()));
                continue;
            };
            let diagnostics =
                health.remove(run_id).unwrap_or_default().into_iter().map(warning).collect::<Result<_>>()?;
            let results =
                Results { quantities: quantities.remove(run_id).unwrap_or_default(), diagnostics, ..results_of(whole) };
            let mut detail: Detail = serde_json::from_value(details.remove(run_id).unwrap_or_default().into())?;
            let cut = &self.cuts.cuts.0[run_id];
            let edges: Vec<i64> = cut.grid.edges.iter().copied().step_by(cut.grid.bins_per_window).collect();
            let window = |(number, edges): (usize, &[i64])| {
                let mut metrics = parts.remove(&format!("w{number}"))?;
                metrics.retain(|measure| measure.value.is_some() && is_followed_over_time(&measure.metric));
                Some(Window { start_ns: edges[0], end_ns: edges[1], metrics })
            };
            detail.windows = edges.windows(2).enumerate().filter_map(window).collect();
            let regions = ranked_regions(parts);
            detail.regions = regions.iter().take(REGIONS_IN_DETAIL).cloned().collect();
            detail.timeline = timelines.remove(run_id);
            let thread_times = thread_times.remove(run_id).unwrap_or_default();
            measured.insert(run_id.clone(), Ok(Measured { results, detail, regions, thread_times }));
        }
        Ok(measured)
    }
}

/// Measures runs in one go.
pub async fn measure(
    engine: &Engine,
    runs: &[Entry],
    scope: &Scope,
    depth: Depth,
) -> Result<HashMap<String, Result<Measured, String>>> {
    Measurement::new(engine, runs, scope, depth).await?.run(depth).await
}

/// Applies the replay's formulas again to runs whose stored sums were changed in memory.
pub async fn reapply_replay_formulas(engine: &Engine, runs: &mut [Entry]) -> Result<()> {
    let session = engine.local_session(&*runs)?;
    let mut parts = harvest::Parts::default();
    for view in ["replay_metrics", "loss_metrics", "hybrid_metrics"].iter().filter_map(|name| engine.library.view(name))
    {
        harvest::metrics(view, &session.view(&view.name).await?, &mut parts)?;
        for results in runs.iter_mut().map(|entry| &mut entry.manifest.results) {
            results.metrics.retain(|name, _| view.metrics.iter().all(|metric| metric.name != *name));
            results.notes.retain(|name, _| results.metrics.contains_key(name));
        }
    }
    for manifest in runs.iter_mut().map(|entry| &mut entry.manifest) {
        let fresh =
            results_of(parts.remove(&manifest.run_id).and_then(|mut parts| parts.remove("all")).unwrap_or_default());
        manifest.results.metrics.extend(fresh.metrics);
        manifest.results.notes.extend(fresh.notes);
    }
    Ok(())
}

async fn evaluate_all(session: &Session, names: &[&str]) -> Result<Vec<Vec<RecordBatch>>> {
    let mut tasks = tokio::task::JoinSet::new();
    for (index, name) in names.iter().enumerate() {
        let (session, name) = (session.clone(), (*name).to_owned());
        tasks.spawn(async move { session.view(&name).await.map(|batches| (index, batches)) });
    }
    let mut outputs = vec![Vec::new(); names.len()];
    while let Some(output) = tasks.join_next().await {
        let (index, batches) = output??;
        outputs[index] = batches;
    }
    Ok(outputs)
}

fn results_of(measures: Vec<Measure>) -> Results {
    let notes = measures.iter().filter_map(|measure| Some((measure.metric.clone(), measure.note.clone()?))).collect();
    let metrics = measures.into_iter().map(|measure| (measure.metric, measure.value)).collect();
    Results { version: DEFINITIONS_VERSION, metrics, notes, ..Results::default() }
}

fn warning(mut row: Value) -> Result<Diagnostic> {
    row["severity"] = serde_json::to_value(Severity::Warning)?;
    Ok(serde_json::from_value(row)?)
}

fn is_followed_over_time(metric: &str) -> bool {
    let is_factor = metric.ends_with("_efficiency") || metric.ends_with("load_balance");
    is_factor && !metric.contains("io_")
        || metric.ends_with("runtime_ns")
        || metric.starts_with("useful_")
        || metric == "ipc"
}

fn ranked_regions(parts: BTreeMap<String, Vec<Measure>>) -> Vec<RegionResult> {
    let region = |(part, mut metrics): (String, Vec<Measure>)| {
        metrics.retain(|measure| measure.value.is_some());
        let value = |name| metrics.iter().find(|measure| measure.metric == name)?.value;
        let lost_ns = value("runtime_ns").zip(value("useful_avg_ns")).map(|(runtime, useful)| runtime - useful);
        Some(RegionResult { name: part.strip_prefix('r')?.to_owned(), lost_ns, metrics })
    };
    let mut regions: Vec<_> = parts.into_iter().filter_map(region).collect();
    regions.sort_by(|a, b| b.lost_ns.unwrap_or(0.0).total_cmp(&a.lost_ns.unwrap_or(0.0)));
    regions
}

pub(crate) fn memory_table(batch: RecordBatch) -> Result<Arc<dyn TableProvider>> {
    Ok(Arc::new(datafusion::datasource::MemTable::try_new(batch.schema(), vec![vec![batch]])?))
}

/// The `name` column of a query.
pub(crate) async fn names(session: &Session, sql: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for batch in session.batches(sql).await? {
        names.extend(rows::texts(&batch, "name")?.iter().flatten().map(str::to_owned));
    }
    Ok(names)
}
