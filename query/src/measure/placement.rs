//! Places a scope on each run.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema};
use poplake_lake::Entry;
use poplake_lake::schema::decode;
use poplake_model::grid::Grid;
use poplake_results::Focus;
use serde::Deserialize;
use serde_json::{Value, json};

use super::marks::{self, Marks};
use super::regions;
use super::scope::{Depth, Obstacle, Scope, misfit};
use super::stretch::{self, Stretch};
use super::windows::Timespan;
use crate::engine::clip::{Cut, Cuts, Spans};
use crate::engine::{Engine, Session, memory_table};
use crate::select::has_table;
use crate::structure::phase_spans;
use crate::{Error, Result};

/// A scope as it falls on each run. All maps are by run id.
pub struct Placement {
    pub cuts: Arc<Cuts>,
    /// The hosts and streams, sorted.
    pub threads: HashMap<String, Vec<Thread>>,
    /// How many iterations the focus has picked.
    pub iterations: HashMap<String, u32>,
    /// Why the scope does not fit.
    pub misfits: HashMap<String, String>,
}

#[derive(Deserialize)]
pub struct Thread {
    run_id: String,
    task: u32,
    thread: u32,
    pub name: String,
}

impl Thread {
    pub fn pair(&self) -> (u32, u32) {
        (self.task, self.thread)
    }
}

impl Placement {
    /// It is an error if there are runs, and the scope fits none.
    pub async fn new(engine: &Engine, runs: &[Entry], scope: &Scope, depth: Depth) -> Result<Self> {
        check_window(&scope.focus)?;
        let threads = threads_by_run(engine, runs).await?;
        let mut cuts = Cuts::default();
        let mut iterations = HashMap::new();
        let mut misfits = HashMap::new();
        for entry in runs {
            let run_id = entry.manifest.run_id.clone();
            let pairs: Vec<_> = threads.get(&run_id).into_iter().flatten().map(Thread::pair).collect();
            match place(engine, entry, &pairs, scope, depth).await {
                Ok(placed) => {
                    iterations.extend(placed.iterations.map(|count| (run_id.clone(), count)));
                    cuts.0.insert(run_id, placed.cut);
                }
                Err(Obstacle::Misfit(reason)) => drop(misfits.insert(run_id, reason)),
                Err(Obstacle::Failure(error)) => return Err(error),
            }
        }
        if let Some(first) = runs.first().filter(|_| cuts.0.is_empty()) {
            if let Some(region) = &scope.focus.region {
                marks::check_known(engine, runs, region).await?;
            }
            return Err(Error::Usage(format!("{}: {}", first.manifest.name, misfits[&first.manifest.run_id])));
        }
        Ok(Self { cuts: Arc::new(cuts), threads, iterations, misfits })
    }

    /// Gives the session its tables `_scopes` and `_lanes`.
    pub fn provide(&self, session: &Session, focus: &Focus) -> Result<()> {
        let mut scopes = Vec::new();
        let mut lanes = Vec::new();
        for (run_id, Cut { grid, .. }) in &self.cuts.0 {
            scopes.push(json!({"run_id": run_id, "bins_per_window": grid.bins_per_window, "region": focus.region}));
            for (lane, (task, thread)) in grid.lanes.iter().enumerate() {
                lanes.push(json!({"run_id": run_id, "task": task, "thread": thread, "lane": lane}));
            }
        }
        let text = |name| Field::new(name, DataType::Utf8View, true);
        let number = |name| Field::new(name, DataType::Int32, true);
        provide_rows(session, "_scopes", &[text("run_id"), number("bins_per_window"), text("region")], &scopes)?;
        provide_rows(session, "_lanes", &[text("run_id"), number("task"), number("thread"), number("lane")], &lanes)
    }
}

fn provide_rows(session: &Session, name: &str, columns: &[Field], rows: &[Value]) -> Result<()> {
    let batch = decode(Arc::new(Schema::new(columns.to_vec())), rows)?;
    session.provide(name, memory_table(batch.schema(), vec![batch])?);
    Ok(())
}

fn check_window(focus: &Focus) -> Result<()> {
    match focus.from_ns.zip(focus.to_ns) {
        Some((from, to)) if from >= to => {
            Err(Error::Usage(format!("the window is empty: --from ({from} ns) must come before --to ({to} ns)")))
        }
        _ => Ok(()),
    }
}

async fn threads_by_run(engine: &Engine, runs: &[Entry]) -> Result<HashMap<String, Vec<Thread>>> {
    let sql = "SELECT run_id, task, thread, name FROM threads WHERE role IN ('host', 'stream')";
    let mut threads: Vec<Thread> = engine.local_session(runs)?.rows(sql).await?;
    threads.sort_by_key(Thread::pair);
    let mut by_run: HashMap<String, Vec<Thread>> = HashMap::new();
    for thread in threads {
        by_run.entry(thread.run_id.clone()).or_default().push(thread);
    }
    Ok(by_run)
}

struct Placed {
    cut: Cut,
    iterations: Option<u32>,
}

async fn place(
    engine: &Engine,
    entry: &Entry,
    threads: &[(u32, u32)],
    scope: &Scope,
    depth: Depth,
) -> Result<Placed, Obstacle> {
    if entry.intervals_dropped {
        return misfit("its intervals were dropped, so only its stored whole-run metrics remain");
    }
    if has_table(entry, "imported_totals") {
        return place_on_totals(engine, entry, scope).await;
    }
    let stretch = stretch::of_focus(engine, entry, &scope.focus).await?;
    let mut spans = None;
    if let Some(region) = &scope.focus.region {
        let mut found = Marks::of_run(engine, entry)?.spans(region, stretch, threads).await?;
        if found.is_empty() && has_table(entry, "phases") {
            found = within(stretch, phase_spans(&engine.lake, entry, region).await?);
        }
        if found.is_empty() {
            return misfit(format!("it spends no time in {region}"));
        }
        spans = Some(found);
    }
    let grid = Timespan { entry, stretch, threads }.grid(engine, &scope.windows, depth).await?;
    let duration_ns = entry.manifest.facts.duration_ns;
    let regions = regions::of_run(&engine.lake, entry, stretch).await?;
    let cut = Cut { from_ns: stretch.from_ns, to_ns: stretch.to_ns, duration_ns, spans, grid, regions };
    Ok(Placed { cut, iterations: stretch.iterations })
}

fn within(Stretch { from_ns, to_ns, .. }: Stretch, mut spans: Spans) -> Spans {
    for own in spans.values_mut() {
        own.iter_mut()
            .for_each(|(start_ns, end_ns)| (*start_ns, *end_ns) = (from_ns.max(*start_ns), to_ns.min(*end_ns)));
        own.retain(|(start_ns, end_ns)| start_ns < end_ns);
        own.sort_unstable();
    }
    spans.retain(|_, own| !own.is_empty());
    spans
}

/// Another tool's result has the whole run, and perhaps some regions.
async fn place_on_totals(engine: &Engine, entry: &Entry, scope: &Scope) -> Result<Placed, Obstacle> {
    let region = &scope.focus.region;
    let asks_for_more = *scope != Scope::from(Focus { region: region.clone(), ..Focus::default() });
    let fits = match region {
        _ if asks_for_more => false,
        Some(region) => Marks::of_run(engine, entry)?.has_totals(region).await?,
        None => true,
    };
    let facts = &entry.manifest.facts;
    if !fits {
        return misfit(format!("a {} result has no timeline, and no totals for this part", facts.format));
    }
    let duration_ns = facts.duration_ns;
    let cut =
        Cut { from_ns: 0, to_ns: duration_ns, duration_ns, grid: Grid::even(0, duration_ns, 1), ..Cut::default() };
    Ok(Placed { cut, iterations: None })
}
