//! Runs as they look from inside a focus.

use std::collections::HashMap;
use std::sync::Arc;

use poplake_lake::schema::{REGION_METRICS, THREAD_TIMES};
use poplake_lake::{Entry, Results};
use poplake_results::{Detail, Focus};

use super::measured::Measured;
use super::measurement::Measurement;
use super::scope::{Depth, Scope};
use super::store::result_tables;
use crate::Result;
use crate::engine::clip::{Clipped, Cuts, Mode};
use crate::engine::{Engine, Session, memory_table};

/// The relations whose rows lie in time. All other views are built on these, and so follow.
const TIMED: [&str; 12] = [
    "intervals",
    "calls",
    "other_events",
    "messages",
    "io_calls",
    "replay_steps",
    "critical_path",
    "bursts",
    "_bursts",
    "events",
    "event_spans",
    "waits",
];

/// A session in which rows are clipped to the focus, and metrics are those of the focus.
pub async fn focused_session(engine: &Engine, runs: &[Entry], focus: &Focus) -> Result<Session> {
    if focus.is_whole() {
        return engine.session(runs);
    }
    Focused::new(engine, runs, focus, Depth::Regions).await?.session(engine).await
}

pub struct Focused {
    /// In the given order, with the results of the focus in place of the stored ones.
    /// A run that has no such part has no values, and the reason as each metric's note.
    pub runs: Vec<Entry>,
    /// By run id, for the runs that have the part.
    measured: HashMap<String, Measured>,
    cuts: Arc<Cuts>,
}

impl Focused {
    pub async fn new(engine: &Engine, runs: &[Entry], focus: &Focus, depth: Depth) -> Result<Self> {
        let measurement = Measurement::new(engine, runs, &Scope::from(focus.clone()), depth).await?;
        let mut outcomes = match depth {
            Depth::Metrics | Depth::Regions => measurement.run(depth).await?,
            Depth::Detail => measurement.run_with_structure(engine, focus, depth).await?,
        };
        let mut focused = Self { runs: runs.to_vec(), measured: HashMap::new(), cuts: measurement.placement.cuts };
        for manifest in focused.runs.iter_mut().map(|entry| &mut entry.manifest) {
            match outcomes.remove(&manifest.run_id) {
                Some(Ok(measured)) => {
                    // The files of the stored results hold the run's structure, which no focus changes.
                    let files = std::mem::take(&mut manifest.results.files);
                    manifest.results = Results { files, ..measured.results.clone() };
                    focused.measured.insert(manifest.run_id.clone(), measured);
                }
                Some(Err(reason)) => blank(&mut manifest.results, &reason),
                None => {}
            }
        }
        Ok(focused)
    }

    pub fn take_detail(&mut self, run_id: &str) -> Option<Detail> {
        self.measured.get_mut(run_id).map(|measured| std::mem::take(&mut measured.detail))
    }

    /// It is always local, since a cluster cannot clip rows.
    pub async fn session(&self, engine: &Engine) -> Result<Session> {
        let whole = engine.local_session(self.runs.as_slice())?;
        let session = engine.local_session(self.runs.as_slice())?;
        for name in TIMED {
            let clipped = Clipped::new(whole.table(name).await?, Arc::clone(&self.cuts), Mode::Scoped);
            session.provide(name, Arc::new(clipped));
        }
        let mut region_metrics = Vec::new();
        let mut thread_times = Vec::new();
        for (run_id, measured) in &self.measured {
            let [_, (_, regions), (_, threads)] = result_tables(run_id, measured)?;
            region_metrics.push(regions);
            thread_times.push(threads);
        }
        for (table, batches) in [(&REGION_METRICS, region_metrics), (&THREAD_TIMES, thread_times)] {
            session.provide(table.name, memory_table(table.arrow(), batches)?);
        }
        Ok(session)
    }
}

fn blank(results: &mut Results, reason: &str) {
    for (metric, value) in &mut results.metrics {
        *value = None;
        results.notes.insert(metric.clone(), reason.to_owned());
    }
    results.quantities.clear();
}
