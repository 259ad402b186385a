//! Which part of a run to measure, and in which windows.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema};
use poplake_lake::Entry;
use poplake_lake::schema::decode;
use poplake_model::grid::Grid;
use serde::Deserialize;
use serde_json::json;

use super::{Depth, memory_table, regions};
use crate::engine::clip::{Cut, Cuts};
use crate::engine::{Engine, Session, rows};
use crate::{Error, Result};

pub const MAX_WINDOWS: usize = 1_000_000;
/// Windows times threads, which is what their totals take in memory.
const MAX_WINDOW_ROWS: usize = 20_000_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    pub from_ns: Option<i64>,
    pub to_ns: Option<i64>,
    /// A region's or call's name, or `TYPE=VALUE`.
    pub region: Option<String>,
    /// From the last exit from `MPI_Init` to the first entry to `MPI_Finalize`.
    pub mpi_phase: bool,
    /// Do not clip nsys2prv traces to that phase.
    pub whole_trace: bool,
    pub also_useful: Vec<Overhead>,
    pub windows: Windows,
}

/// Time that the tracer takes from the program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overhead {
    Untraced,
    Flush,
    Startup,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Windows {
    #[default]
    Default,
    Count(usize),
    Length(i64),
    /// A window ends at every `every`-th entry of `task` to a call or region, or else return to useful work.
    AtEvents {
        name: Option<String>,
        task: u32,
        every: usize,
    },
    Edges(Vec<i64>),
}

/// A scope as it falls on each run.
pub struct Resolved {
    pub cuts: Arc<Cuts>,
    /// By run id, the lanes' names and the number of threads that they stand for.
    pub lanes: HashMap<String, (Vec<String>, usize)>,
    /// By run id, why the scope does not fit.
    pub misfits: Vec<(String, String)>,
}

#[derive(Deserialize)]
pub struct ThreadRow {
    run_id: String,
    pub task: i32,
    pub thread: i32,
    name: String,
}

impl ThreadRow {
    fn pair(&self) -> (u32, u32) {
        (self.task as u32, self.thread as u32)
    }
}

impl Scope {
    /// Whether the stored results answer it.
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    pub fn describe(&self, duration: impl Fn(f64) -> String) -> Option<String> {
        let parts = [
            self.region.as_ref().map(|region| format!("region {region}")),
            self.mpi_phase.then(|| "between MPI_Init and MPI_Finalize".to_owned()),
            self.from_ns.map(|from| format!("from {}", duration(from as f64))),
            self.to_ns.map(|to| format!("to {}", duration(to as f64))),
            self.whole_trace.then(|| "the whole trace".to_owned()),
        ];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
    }

    pub(super) fn useful_condition(&self) -> Option<String> {
        let condition = |overhead: &Overhead| match overhead {
            Overhead::Untraced => "state_id = 14",
            Overhead::Flush => "call_kind = 'flush'",
            Overhead::Startup => "call = 'Trace initialization'",
        };
        Some(self.also_useful.iter().map(condition).collect::<Vec<_>>().join(" OR ")).filter(|text| !text.is_empty())
    }

    pub(super) async fn resolve(&self, engine: &Engine, runs: &[Entry], depth: Depth) -> Result<Resolved> {
        if let Some((from, to)) = self.from_ns.zip(self.to_ns).filter(|(from, to)| from >= to) {
            return Err(Error::Usage(format!(
                "the window is empty: --from ({from} ns) must come before --to ({to} ns)"
            )));
        }
        let mut threads: HashMap<String, Vec<ThreadRow>> = HashMap::new();
        let listed = "SELECT run_id, task, thread, name FROM threads WHERE role IN ('host', 'stream')";
        for row in engine.local_session(runs)?.rows::<ThreadRow>(listed).await? {
            threads.entry(row.run_id.clone()).or_default().push(row);
        }
        let (mut cuts, mut lanes, mut misfits) = (Cuts::default(), HashMap::new(), Vec::new());
        for entry in runs {
            let run_id = entry.manifest.run_id.clone();
            let mut threads = threads.remove(&run_id).unwrap_or_default();
            threads.sort_by_key(|row| (row.task, row.thread));
            match self.cut(engine, entry, &threads, depth).await? {
                Ok(cut) => {
                    let in_lane = |row: &&ThreadRow| cut.grid.lanes.binary_search(&row.pair()).is_ok();
                    lanes.insert(
                        run_id.clone(),
                        (threads.iter().filter(in_lane).map(|row| row.name.clone()).collect(), threads.len()),
                    );
                    cuts.0.insert(run_id, cut);
                }
                Err(reason) => misfits.push((run_id, reason)),
            }
        }
        match misfits.first().filter(|_| cuts.0.is_empty()) {
            Some(_)
                if self.region.is_some()
                    && let Some(unknown) = regions::unknown(engine, runs, self).await? =>
            {
                Err(unknown)
            }
            Some((_, reason)) => Err(Error::Usage(format!("{}: {reason}", runs[0].manifest.name))),
            None => Ok(Resolved { cuts: Arc::new(cuts), lanes, misfits }),
        }
    }

    /// The inner error says why the scope does not fit this run.
    async fn cut(
        &self,
        engine: &Engine,
        entry: &Entry,
        threads: &[ThreadRow],
        depth: Depth,
    ) -> Result<Result<Cut, String>> {
        let facts = &entry.manifest.facts;
        let duration_ns = facts.duration_ns;
        if entry.intervals_dropped {
            return Ok(Err("its intervals were dropped, so only its stored whole-run metrics remain".to_owned()));
        }
        if entry.files().any(|file| file.table() == "imported_totals") {
            let fits = *self == Self { region: self.region.clone(), ..Self::default() }
                && regions::is_imported(engine, entry, self).await?;
            let whole = Cut { to_ns: duration_ns, duration_ns, grid: Grid::even(0, duration_ns, 1), ..Cut::default() };
            return Ok(if fits {
                Ok(whole)
            } else {
                Err(format!("a {} result has no timeline, and no totals for this part", facts.format))
            });
        }
        let phase = (facts.mpi_init_ns.unwrap_or(0), facts.mpi_finalize_ns.unwrap_or(duration_ns));
        if self.mpi_phase && (facts.mpi_init_ns.or(facts.mpi_finalize_ns).is_none() || phase.0 >= phase.1) {
            return Ok(Err("it has no time between MPI_Init and MPI_Finalize".to_owned()));
        }
        let clips = self.mpi_phase || facts.format == "nsys2prv" && !self.whole_trace && phase.0 < phase.1;
        let (start, end) = if clips { phase } else { (0, duration_ns) };
        let (from_ns, to_ns) = (self.from_ns.unwrap_or(0).max(start), self.to_ns.unwrap_or(end).min(end));
        if from_ns >= to_ns && (self.from_ns.is_some() || self.to_ns.is_some()) {
            return Ok(Err(format!("the window is empty: the run lasts from {start} ns to {end} ns")));
        }
        let mut cut = Cut { from_ns, to_ns, duration_ns, ..Cut::default() };
        if let Some(region) = &self.region {
            let spans =
                regions::spans(&engine.local_session([entry.clone()])?, region, (from_ns, to_ns), threads).await?;
            if spans.is_empty() {
                return Ok(Err(format!("it spends no time in {region}")));
            }
            cut.spans = Some(spans);
        }
        let even = |count: usize| Grid::even(from_ns, to_ns, count);
        let length = (to_ns - from_ns).max(1) as usize;
        let checked = |count: usize| match MAX_WINDOWS.min(MAX_WINDOW_ROWS / threads.len().max(1)) {
            limit if count > limit => Err(Error::Usage(format!(
                "{count} windows are more than the limit of {limit} for this run; ask for longer ones"
            ))),
            _ => Ok(count),
        };
        let between = |inner: Vec<i64>| {
            let inner = inner.into_iter().filter(|edge| (from_ns + 1..to_ns).contains(edge));
            Grid::of_windows([from_ns].into_iter().chain(inner).chain([to_ns]).collect())
        };
        cut.grid = match &self.windows {
            Windows::Default if depth == Depth::Metrics => even(1),
            Windows::Default => Grid::for_report(from_ns, to_ns, &Vec::from_iter(threads.iter().map(ThreadRow::pair))),
            Windows::Count(count) => even(checked(*count)?.clamp(1, length)),
            Windows::Length(ns) => {
                between((1..checked(length.div_ceil(*ns as usize))?).map(|index| from_ns + index as i64 * ns).collect())
            }
            Windows::Edges(edges) => between(edges.clone()),
            Windows::AtEvents { name, task, every } => {
                let times = event_times(&engine.local_session([entry.clone()])?, name.as_deref(), *task).await?;
                if times.is_empty() {
                    return Ok(Err(format!(
                        "rank {} never enters {}",
                        task - 1,
                        name.as_deref().unwrap_or("useful work")
                    )));
                }
                between(times.into_iter().step_by(*every).collect())
            }
        };
        checked(if cut.grid.lanes.is_empty() { cut.grid.edges.len() - 1 } else { 1 })?;
        Ok(Ok(cut))
    }
}

async fn event_times(session: &Session, name: Option<&str>, task: u32) -> Result<Vec<i64>> {
    let source =
        name.map_or("bursts WHERE true".to_owned(), |name| format!("event_spans WHERE {}", regions::condition(name)));
    let mut times = Vec::new();
    for batch in
        session.batches(&format!("SELECT start_ns FROM {source} AND app = 1 AND task = {task} AND thread = 1")).await?
    {
        times.extend(rows::integers(&batch, "start_ns")?.values());
    }
    times.sort_unstable();
    times.dedup();
    Ok(times)
}

impl Resolved {
    /// Gives the session its `scopes` and `lanes` tables.
    pub fn provide(&self, session: &Session, scope: &Scope) -> Result<()> {
        let table = |name, columns: &[(&str, DataType)], rows: Vec<serde_json::Value>| -> Result<()> {
            let fields: Vec<_> = columns.iter().map(|(name, kind)| Field::new(*name, kind.clone(), true)).collect();
            session.provide(name, memory_table(decode(Arc::new(Schema::new(fields)), &rows)?)?);
            Ok(())
        };
        let (text, number) = (DataType::Utf8View, DataType::Int32);
        let scopes = self.cuts.0.iter().map(
            |(run_id, cut)| json!({"run_id": run_id, "bins_per_window": cut.grid.bins_per_window, "region": scope.region}),
        );
        table(
            "scopes",
            &[("run_id", text.clone()), ("bins_per_window", number.clone()), ("region", text.clone())],
            scopes.collect(),
        )?;
        let lanes = self.cuts.0.iter().flat_map(|(run_id, cut)| {
            cut.grid.lanes.iter().zip(0..).map(
                move |((task, thread), lane)| json!({"run_id": run_id, "task": task, "thread": thread, "lane": lane}),
            )
        });
        table(
            "lanes",
            &[("run_id", text), ("task", number.clone()), ("thread", number.clone()), ("lane", number)],
            lanes.collect(),
        )
    }
}
