//! Cuts a stretch of one run into windows.

use poplake_lake::Entry;
use poplake_model::Footprint;
use poplake_model::grid::Grid;

use super::marks::Marks;
use super::scope::{Depth, Obstacle, Windows, misfit};
use super::stretch::Stretch;
use crate::engine::Engine;
use crate::{Error, Result};

pub const MAX_WINDOWS: usize = 1_000_000;
/// Windows times threads, which is what their totals take in memory.
const MAX_WINDOW_ROWS: usize = 20_000_000;

/// What is being cut.
pub struct Timespan<'a> {
    pub entry: &'a Entry,
    pub stretch: Stretch,
    /// The sorted (task, thread) pairs of the hosts and streams.
    pub threads: &'a [(u32, u32)],
}

impl Timespan<'_> {
    pub async fn grid(&self, engine: &Engine, windows: &Windows, depth: Depth) -> Result<Grid, Obstacle> {
        let Stretch { from_ns, to_ns, .. } = self.stretch;
        let length_ns = (to_ns - from_ns).max(1) as usize;
        let inner_edges = match windows {
            Windows::Default if depth == Depth::Detail => return Ok(Grid::for_report(from_ns, to_ns, self.threads)),
            Windows::Default => Vec::new(),
            Windows::Count(count) => {
                self.check_count(engine, *count)?;
                return Ok(Grid::even(from_ns, to_ns, (*count).clamp(1, length_ns)));
            }
            Windows::Length(ns) => {
                let step_ns = (*ns).max(1) as usize;
                self.check_count(engine, length_ns.div_ceil(step_ns))?;
                (from_ns..to_ns).step_by(step_ns).collect()
            }
            Windows::Edges(edges) => edges.clone(),
            Windows::AtEvents { name, task, every } => {
                let times = self.entries(engine, name.as_deref(), *task).await?;
                times.into_iter().step_by((*every).max(1)).collect()
            }
        };
        let inside = inner_edges.into_iter().filter(|edge| from_ns < *edge && *edge < to_ns);
        let edges: Vec<i64> = [from_ns].into_iter().chain(inside).chain([to_ns]).collect();
        self.check_count(engine, edges.len() - 1)?;
        Ok(Grid::of_windows(edges))
    }

    async fn entries(&self, engine: &Engine, name: Option<&str>, task: u32) -> Result<Vec<i64>, Obstacle> {
        let times = Marks::of_run(engine, self.entry)?.entries(name, task).await?;
        if times.is_empty() {
            return misfit(format!("rank {} never enters {}", task.saturating_sub(1), name.unwrap_or("useful work")));
        }
        Ok(times)
    }

    fn check_count(&self, engine: &Engine, count: usize) -> Result<()> {
        let limit = MAX_WINDOWS.min(MAX_WINDOW_ROWS / self.threads.len().max(1)).max(1);
        if count > limit {
            let cause = format!("{count} windows are more than the limit of {limit} for this run; ask for longer ones");
            return Err(Error::Usage(cause));
        }
        let footprint = Footprint { windows: count, ..Footprint::of_threads(self.threads.len()) };
        let refusal = |cause| Error::Unusable(format!("{}: {cause}; or ask for fewer", self.entry.manifest.name));
        footprint.check(engine.memory_limit.filter(|_| count > 1)).map_err(refusal)
    }
}
