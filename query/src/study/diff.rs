//! Why one run takes longer than another.

use std::collections::HashSet;

use poplake_lake::Entry;
use poplake_results::structure::Structure;
use poplake_results::{Change, Detail, Diff, Focus};
use poplake_structure::PhaseChange;

use super::narrow::per_iteration;
use crate::compare::diff::{Times, changes, factors};
use crate::engine::{Engine, Session};
use crate::measure::{Depth, Focused, load_detail};
use crate::select::{iteration_count, summary, value};
use crate::{Error, Result};

pub async fn diff(engine: &Engine, before: &Entry, after: &Entry, focus: &Focus) -> Result<Diff> {
    let mut before = Side::measure(engine, before, focus).await?;
    let mut after = Side::measure(engine, after, focus).await?;
    let is_per_iteration = make_comparable(&mut before, &mut after, engine);
    keep_common_ranks(&mut before.ranks, &mut after.ranks);
    let before_ns = before.runtime_ns()?;
    let after_ns = after.runtime_ns()?;
    let tables = [
        ("factor", factors(&[&before.entry], &[&after.entry])?),
        ("phase", phase_changes(&before, &after, is_per_iteration)),
        ("region", changes(before.regions, after.regions)?),
        ("call", changes(before.calls, after.calls)?),
        ("rank", changes(before.ranks, after.ranks)?),
    ];
    let with_rows = tables.into_iter().filter(|(_, rows)| !rows.is_empty());
    Ok(Diff {
        before: summary(&before.entry),
        after: summary(&after.entry),
        runtime: Change { name: "runtime".to_owned(), before_ns, after_ns, change_ns: after_ns - before_ns },
        tables: with_rows.map(|(name, rows)| (name.to_owned(), rows)).collect(),
        is_per_iteration,
    })
}

/// Divides all times by the number of iterations, if the focus has picked different numbers. Returns whether it has.
fn make_comparable(before: &mut Side, after: &mut Side, engine: &Engine) -> bool {
    let mut entries = [before.entry.clone(), after.entry.clone()];
    if !per_iteration(&mut entries, &engine.library.definitions()) {
        return false;
    }
    for (side, entry) in [before, after].into_iter().zip(entries) {
        let count = iteration_count(&entry).unwrap_or(1.0);
        [&mut side.regions, &mut side.calls, &mut side.ranks].into_iter().flatten().for_each(|(_, ns)| *ns /= count);
        side.entry = entry;
    }
    true
}

/// A rank that only one run has did not change.
fn keep_common_ranks(before: &mut Times, after: &mut Times) {
    let names = |times: &Times| times.iter().map(|(name, _)| name.clone()).collect::<HashSet<_>>();
    let common = &names(before) & &names(after);
    before.retain(|(name, _)| common.contains(name));
    after.retain(|(name, _)| common.contains(name));
}

fn phase_changes(before: &Side, after: &Side, is_per_iteration: bool) -> Vec<Change> {
    let Some((before, after)) = before.structure.as_ref().zip(after.structure.as_ref()) else { return Vec::new() };
    let are_divided = before.main_loop.is_some() && after.main_loop.is_some();
    let scale = |run: &Structure| if are_divided && !is_per_iteration { f64::from(run.passes()) } else { 1.0 };
    let change = |phase: PhaseChange| {
        let before_ns = (phase.before_ns * scale(before)).round();
        let after_ns = (phase.after_ns * scale(after)).round();
        Change { name: phase.name, before_ns, after_ns, change_ns: after_ns - before_ns }
    };
    let mut changes: Vec<Change> = poplake_structure::changes(before, after).into_iter().map(change).collect();
    changes.sort_by(|a, b| b.change_ns.abs().total_cmp(&a.change_ns.abs()));
    changes
}

/// One run's times inside the focus.
struct Side {
    entry: Entry,
    structure: Option<Structure>,
    regions: Times,
    /// MPI functions, per rank.
    calls: Times,
    /// The useful time of each rank's busiest thread.
    ranks: Times,
}

impl Side {
    async fn measure(engine: &Engine, entry: &Entry, focus: &Focus) -> Result<Self> {
        if focus.is_whole() {
            let detail = load_detail(&engine.lake, entry).await?;
            return Self::read(entry, &detail, &engine.local_session([entry.clone()])?).await;
        }
        let mut focused = Focused::new(engine, std::slice::from_ref(entry), focus, Depth::Detail).await?;
        let detail = focused.take_detail(&entry.manifest.run_id).unwrap_or_default();
        Self::read(&focused.runs[0], &detail, &focused.session(engine).await?).await
    }

    async fn read(entry: &Entry, detail: &Detail, session: &Session) -> Result<Self> {
        let ranks = f64::from(entry.manifest.facts.ranks.max(1));
        let mpi_calls = detail.calls.iter().filter(|call| ["mpi", "mpi_io"].contains(&call.kind.as_str()));
        Ok(Self {
            entry: entry.clone(),
            structure: detail.structure.clone(),
            regions: session.rows("SELECT name, ns FROM _region_times").await?,
            calls: mpi_calls.map(|call| (call.name.clone(), call.total_ns as f64 / ranks)).collect(),
            ranks: session.rows("SELECT name, ns FROM _rank_times").await?,
        })
    }

    fn runtime_ns(&self) -> Result<f64> {
        let name = &self.entry.manifest.name;
        value(&self.entry, "runtime_ns").ok_or_else(|| Error::Unusable(format!("{name} has no runtime")))
    }
}
