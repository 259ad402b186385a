//! The efficiencies of many parts of a run side by side: its regions, or windows of its time.

use poplake_query::measure::{Depth, Measured, Scope, Windows, load_detail, measure};
use poplake_results::{RegionResult, Window};

use crate::{Lake, Part, Result, Run, Select, WindowOptions};

const DEFAULT_WINDOWS: usize = 32;

impl Lake {
    /// Each run's regions, the most costly first.
    pub(crate) async fn regions(&self, select: &Select, part: &Part) -> Result<Vec<(Run, Vec<RegionResult>)>> {
        let measured = self.measure_parts(select, part.focus()?.into(), Depth::Regions).await?;
        Ok(measured.into_iter().map(|(run, measured)| (run, measured.regions)).collect())
    }

    pub(crate) async fn windows(
        &self,
        select: &Select,
        part: &Part,
        options: &WindowOptions,
    ) -> Result<Vec<(Run, Vec<Window>)>> {
        let windows = match options.windows()? {
            Windows::Default => Windows::Count(DEFAULT_WINDOWS),
            chosen => chosen,
        };
        let measured = self.measure_parts(select, Scope { windows, ..part.focus()?.into() }, Depth::Metrics).await?;
        Ok(measured.into_iter().map(|(run, measured)| (run, measured.detail.windows)).collect())
    }

    /// A run that the scope does not fit is left out, with a warning.
    async fn measure_parts(&self, select: &Select, scope: Scope, depth: Depth) -> Result<Vec<(Run, Measured)>> {
        let runs = self.runs_to_measure(select, &self.catalog().await?)?;
        let (only_stored, measurable): (Vec<_>, Vec<_>) =
            runs.into_iter().partition(|entry| entry.intervals_dropped && scope.is_whole());
        only_stored.iter().chain(&measurable).for_each(|entry| self.warn_if_partial(entry));

        let mut results = measure(&self.engine, &measurable, &scope, depth).await?;
        let mut measured = Vec::new();
        for entry in only_stored {
            let regions = load_detail(&self.engine.lake, &entry).await?.regions;
            measured.push((Run(entry), Measured { regions, ..Measured::default() }));
        }
        for entry in measurable {
            match results.remove(&entry.manifest.run_id) {
                Some(Ok(result)) => measured.push((Run(entry), result)),
                Some(Err(reason)) => self.warn(format!("{}: {reason}", entry.manifest.name)),
                None => {}
            }
        }
        Ok(measured)
    }
}
