//! Hands a replay's tables to a sink.

use poplake_model::{Batch, Place, ROWS_PER_BATCH, Result, Sink};
use rayon::prelude::*;

use super::replay::Replay;

/// Enough to even out the work, while batches still fill up.
const JOBS_PER_CORE: usize = 4;

impl Replay<'_> {
    /// Writes the replay's steps and its critical path.
    pub fn write(&self, sink: &dyn Sink) -> Result<()> {
        let sites = &self.clocks.graph.program.sites;
        let places: Vec<Place> = sites.iter().map(|site| site.place.clone()).chain([Place::default()]).collect();
        let (path, steps) = rayon::join(|| self.write_path(&places, sink), || self.write_steps(&places, sink));
        steps.and(path)
    }

    fn write_path(&self, places: &[Place], sink: &dyn Sink) -> Result<()> {
        let path = self.critical_path();
        path.chunks(ROWS_PER_BATCH).try_for_each(|pieces| sink.write(&[], Batch::CriticalPath(pieces, places)))
    }

    fn write_steps(&self, places: &[Place], sink: &dyn Sink) -> Result<()> {
        let tasks: Vec<u32> = self.clocks.graph.program.task_ids().collect();
        let tasks_per_job = tasks.len().div_ceil(JOBS_PER_CORE * rayon::current_num_threads()).max(1);
        tasks.par_chunks(tasks_per_job).try_for_each(|tasks| self.write_steps_of(tasks, places, sink))
    }

    fn write_steps_of(&self, tasks: &[u32], places: &[Place], sink: &dyn Sink) -> Result<()> {
        let mut batch = Vec::new();
        for step in tasks.iter().flat_map(|&task| self.steps(task)) {
            batch.push(step);
            if batch.len() == ROWS_PER_BATCH {
                sink.write(&[], Batch::ReplaySteps(&batch, places))?;
                batch.clear();
            }
        }
        if batch.is_empty() { Ok(()) } else { sink.write(&[], Batch::ReplaySteps(&batch, places)) }
    }
}
