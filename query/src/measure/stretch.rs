//! Finds the stretch of time that a focus means in one run.

use poplake_lake::Entry;
use poplake_results::{Focus, Iterations};
use serde::Deserialize;

use super::scope::{Obstacle, misfit};
use crate::engine::Engine;
use crate::select::{has_table, note};

#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub from_ns: i64,
    pub to_ns: i64,
    /// How many iterations the focus has picked, if it picks any.
    pub iterations: Option<u32>,
}

impl Stretch {
    fn between(from_ns: i64, to_ns: i64) -> Self {
        Self { from_ns, to_ns, iterations: None }
    }

    fn within(self, outer: Self) -> Self {
        Self { from_ns: self.from_ns.max(outer.from_ns), to_ns: self.to_ns.min(outer.to_ns), ..self }
    }

    fn is_empty(self) -> bool {
        self.from_ns >= self.to_ns
    }
}

pub async fn of_focus(engine: &Engine, entry: &Entry, focus: &Focus) -> Result<Stretch, Obstacle> {
    let mut stretch = of_program(entry, focus)?;
    if let Some(iterations) = focus.iterations {
        stretch = of_iterations(engine, entry, iterations).await?.within(stretch);
        if stretch.is_empty() {
            return misfit("these iterations lie outside the time between MPI_Init and MPI_Finalize");
        }
    }
    let window = Stretch::between(focus.from_ns.unwrap_or(0), focus.to_ns.unwrap_or(i64::MAX));
    let inside = stretch.within(window);
    if inside.is_empty() && focus.is_fixed_window() {
        let whole = if focus.iterations.is_some() { "the iterations last" } else { "the run lasts" };
        return misfit(format!("the window is empty: {whole} from {} ns to {} ns", stretch.from_ns, stretch.to_ns));
    }
    Ok(inside)
}

/// What a run's stored results cover.
pub fn by_default(entry: &Entry) -> Stretch {
    mpi_phase(entry).filter(|_| entry.manifest.facts.format == "nsys2prv").unwrap_or_else(|| whole_trace(entry))
}

fn of_program(entry: &Entry, focus: &Focus) -> Result<Stretch, Obstacle> {
    if focus.mpi_phase {
        return mpi_phase(entry).map_or_else(|| misfit("it has no time between MPI_Init and MPI_Finalize"), Ok);
    }
    Ok(if focus.whole_trace { whole_trace(entry) } else { by_default(entry) })
}

fn whole_trace(entry: &Entry) -> Stretch {
    Stretch::between(0, entry.manifest.facts.duration_ns)
}

fn mpi_phase(entry: &Entry) -> Option<Stretch> {
    let facts = &entry.manifest.facts;
    let phase = Stretch::between(facts.mpi_init_ns.unwrap_or(0), facts.mpi_finalize_ns.unwrap_or(facts.duration_ns));
    facts.mpi_init_ns.or(facts.mpi_finalize_ns).map(|_| phase).filter(|phase| !phase.is_empty())
}

async fn of_iterations(engine: &Engine, entry: &Entry, wanted: Iterations) -> Result<Stretch, Obstacle> {
    #[derive(Deserialize)]
    struct Pass {
        start_ns: i64,
        end_ns: i64,
    }
    if !has_table(entry, "iterations") {
        return misfit(
            note(entry, "iterations").unwrap_or("its main loop is not known yet; `poplake recompute` finds it"),
        );
    }
    let session = engine.local_session([entry.clone()])?;
    let passes: Vec<Pass> = session.rows("SELECT start_ns, end_ns FROM iterations ORDER BY iteration").await?;
    let last = wanted.last.map_or(passes.len(), |last| last as usize);
    let picked = passes.get((wanted.first as usize).saturating_sub(1)..last).unwrap_or_default();
    let Some((first, last)) = picked.first().zip(picked.last()) else {
        return misfit(format!("it has only {} iterations", passes.len()));
    };
    Ok(Stretch { from_ns: first.start_ns, to_ns: last.end_ns, iterations: Some(picked.len() as u32) })
}
