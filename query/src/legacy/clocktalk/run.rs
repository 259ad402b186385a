//! The run, each rank's totals, and sessions in which `sql/legacy/clocktalk.sql` knows what is asked for.

use poplake_lake::{Entry, Results};
use serde::Deserialize;

use crate::engine::{Engine, Session};
use crate::measure::{Depth, Measurement, Overhead, Scope, Windows, measure};
use crate::{Error, Result};

/// A run that has an ideal replay.
pub struct RankRun {
    engine: Engine,
    entry: Entry,
    scope: Scope,
    pub(super) results: Results,
    /// In the order of the ranks.
    pub(super) ranks: Vec<Rank>,
}

#[derive(Deserialize)]
pub(super) struct Rank {
    pub outside_mpi_ns: i64,
    pub mpi_ns: i64,
    pub useful_ns: i64,
    pub flush_ns: i64,
    pub untraced_ns: i64,
    pub start_ns: i64,
    pub end_ns: i64,
}

/// The columns of `_clocktalk_request` that the monitors set.
#[derive(Clone, Copy, Default)]
pub(super) struct Request {
    pub start_ns: i64,
    pub length_ns: i64,
    pub task: u32,
    pub look_back: u32,
}

impl RankRun {
    /// `also_useful` is the tracer's time that is to count as useful.
    pub async fn new(engine: &Engine, entry: Entry, also_useful: Vec<Overhead>) -> Result<Self> {
        let facts = &entry.manifest.facts;
        let no_timeline = (!facts.has_states).then_some("it has no timeline of states");
        if let Some(reason) = facts.no_replay.as_deref().or(no_timeline) {
            return Err(Error::Unusable(format!("{} cannot be replayed: {reason}", entry.manifest.source)));
        }
        let scope = Scope { also_useful, ..Scope::default() };
        let results = results_in(engine, &entry, &scope).await?;
        let mut run = Self { engine: engine.clone(), entry, scope, results, ranks: Vec::new() };
        let session = run.measured(Windows::Default, Request::default()).await?;
        run.ranks = session.rows("SELECT * FROM _clocktalk_ranks ORDER BY task").await?;
        Ok(run)
    }

    /// ClockTalk knows ranks only, so for a hybrid run it gets the MPI level.
    pub(super) fn is_hybrid(&self) -> bool {
        !self.results.metrics.contains_key("serialization_efficiency")
    }

    /// A session over the stored tables and results.
    pub(super) async fn stored(&self, request: Request) -> Result<Session> {
        self.with_request(self.engine.local_session([self.entry.clone()])?, request).await
    }

    /// A session that measures the run in these windows.
    pub(super) async fn measured(&self, windows: Windows, request: Request) -> Result<Session> {
        let scope = Scope { windows, ..self.scope.clone() };
        let measurement =
            Measurement::new(&self.engine, std::slice::from_ref(&self.entry), &scope, Depth::Metrics).await?;
        self.with_request(measurement.session, request).await
    }

    async fn with_request(&self, session: Session, request: Request) -> Result<Session> {
        let Request { start_ns, length_ns, task, look_back } = request;
        let row = format!(
            "SELECT {} AS is_hybrid, {start_ns} AS start_ns, {length_ns} AS length_ns, {task} AS task, \
            {look_back} AS look_back",
            self.is_hybrid()
        );
        session.provide("_clocktalk_request", session.query(&row).await?.into_view());
        Ok(session)
    }
}

async fn results_in(engine: &Engine, entry: &Entry, scope: &Scope) -> Result<Results> {
    let manifest = &entry.manifest;
    if scope.is_whole() {
        return Ok(manifest.results.clone());
    }
    match measure(engine, std::slice::from_ref(entry), scope, Depth::Metrics).await?.remove(&manifest.run_id) {
        Some(Ok(measured)) => Ok(measured.results),
        Some(Err(reason)) => Err(Error::Unusable(format!("{}: {reason}", manifest.source))),
        None => Err(Error::Internal(format!("{} was not measured", manifest.source))),
    }
}
