//! Why one run takes longer than another.

use poplake_lake::Entry;
use poplake_results::{Change, Detail, Diff, Focus};

use crate::compare::diff::{Times, changes, factors};
use crate::engine::{Engine, Session};
use crate::measure::{Depth, Focused, load_detail};
use crate::select::{summary, value};
use crate::{Error, Result};

pub async fn diff(engine: &Engine, before: &Entry, after: &Entry, focus: &Focus) -> Result<Diff> {
    let before = Side::measure(engine, before, focus).await?;
    let after = Side::measure(engine, after, focus).await?;
    let before_ns = before.runtime_ns()?;
    let after_ns = after.runtime_ns()?;
    let tables = [
        ("factor", factors(&[&before.entry], &[&after.entry])?),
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
    })
}

/// One run's times inside the focus.
struct Side {
    entry: Entry,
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
