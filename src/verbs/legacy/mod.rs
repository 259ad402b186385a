//! What the stand-ins for BasicAnalysis and ClockTalk ask of a scratch lake.

mod staged;

use poplake_lake::Entry;
use poplake_query::legacy::clocktalk::RankRun;
use poplake_query::legacy::io_breakdown;
use poplake_report::basicanalysis::Details;
pub use staged::Staged;

use crate::verbs::study::Extent;
use crate::{Error, Ignored, IngestOptions, Lake, Part, Result, SeriesOptions, Size, Study, StudyOptions};

pub struct Analysis {
    pub study: Study,
    /// In the order of the study's runs.
    pub traces: Vec<Staged>,
}

impl Lake {
    /// Studies the runs of `catalog` that are not simulations of others.
    pub(crate) async fn basic_analysis(
        &self,
        catalog: &[Entry],
        options: &StudyOptions,
        extent: Extent,
    ) -> Result<Analysis> {
        let measured = catalog.iter().filter(|entry| entry.manifest.replay_of.is_none()).cloned().collect();
        let study = self.study_of(catalog, measured, options, extent).await?;
        let mut traces = Vec::new();
        for result in &study.runs {
            let entry = poplake_query::select::one(catalog, &result.run.run_id)?;
            let details = Details::new(&study.definitions, result, &io_breakdown(&self.engine, entry).await?);
            traces.push(Staged::new(result, &entry.manifest.facts, details)?);
        }
        Ok(Analysis { study, traces })
    }

    /// Studies a merged file, whose traces are `listed`, in its order. Traces with the same values are one run.
    pub(crate) async fn merged_analysis(
        &self,
        path: &str,
        listed: &[Staged],
        series: SeriesOptions,
    ) -> Result<Analysis> {
        let runs = self.ingest_all(&[path], IngestOptions::default()).await?;
        let options = StudyOptions { series: SeriesOptions { no_sort: true, ..series }, part: Part::default() };
        let mut analysis = self.basic_analysis(&runs, &options, Extent::Findings).await?;
        // The file knows more of its traces than their runs do: their paths, and their details.
        let listed = if listed.len() > runs.len() { Staged::distinct(listed) } else { listed.to_vec() };
        if listed.len() == runs.len() {
            analysis.traces = listed;
        }
        Ok(analysis)
    }

    /// Ingests a trace, and measures its ranks with the `ignored` time counted as useful.
    pub(crate) async fn rank_run(
        &self,
        trace: &str,
        eager_limit: Option<Size>,
        ignored: &[Ignored],
    ) -> Result<RankRun> {
        let options = IngestOptions { eager_limit, ..IngestOptions::default() };
        let runs = self.without_structure().ingest_all(&[trace], options).await?;
        let [entry] = runs.try_into().map_err(|_| Error::usage(format!("{trace} holds more than one run")))?;
        Ok(RankRun::new(&self.engine, entry, ignored.iter().map(|&ignored| ignored.into()).collect()).await?)
    }
}
