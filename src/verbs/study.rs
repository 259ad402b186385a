//! The metrics of a selection of runs, compared as scaling series.

use poplake_lake::Entry;
use poplake_query::compare::history::{FOLLOWED, histories};
use poplake_query::measure::Depth;
use poplake_query::select::link_replays;
use poplake_report::{File, Thresholds};

use crate::{History, Ideal, Ingested, Lake, Result, Select, Study, StudyOptions};

/// All that a report shows.
pub struct Report {
    pub study: Study,
    pub histories: Vec<History>,
}

impl Report {
    pub fn html(&self) -> String {
        poplake_report::html_with_history(&self.study, &self.histories, Thresholds::default())
    }

    /// `report.html` and the CSV files.
    pub fn files(&self, thresholds: Thresholds) -> Vec<File> {
        poplake_report::files_with_history(&self.study, &self.histories, thresholds)
    }
}

/// How much a study holds. Each has all of those before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Metrics,
    Findings,
    Report,
}

impl Lake {
    /// Every metric of the selected runs.
    pub async fn study(&self, select: &Select, options: &StudyOptions) -> Result<Study> {
        let catalog = self.catalog().await?;
        let runs = self.runs_to_measure(select, &catalog)?;
        self.study_of(&catalog, runs, options, Extent::Metrics).await
    }

    /// The same with each run's main loop, phases and findings, which takes longer.
    pub async fn findings(&self, select: &Select, options: &StudyOptions) -> Result<Study> {
        let catalog = self.catalog().await?;
        let runs = self.runs_to_measure(select, &catalog)?;
        self.study_of(&catalog, runs, options, Extent::Findings).await
    }

    /// The study with its timelines and tables, and the trends of its runs.
    pub(crate) async fn report(&self, select: &Select, options: &StudyOptions) -> Result<Report> {
        let catalog = self.catalog().await?;
        let runs = self.runs_to_measure(select, &catalog)?;
        // Trends are of whole runs.
        let histories = if options.part.focus()?.is_whole() { trends(&runs)? } else { Vec::new() };
        let study = self.study_of(&catalog, runs, options, Extent::Report).await?;
        Ok(Report { study, histories })
    }

    /// The report on exactly these inputs.
    pub(crate) async fn report_on(&self, ingested: &Ingested, options: &StudyOptions) -> Result<Report> {
        let mut runs = ingested.entries();
        link_replays(&mut runs);
        // Simulations may have been ingested earlier. Only a request for them is worth reading the catalog.
        let catalog = if options.series.ideal == Some(Ideal::Dimemas) { self.catalog().await? } else { runs.clone() };
        runs.retain(|entry| entry.manifest.replay_of.is_none());
        let study = self.study_of(&catalog, runs, options, Extent::Report).await?;
        Ok(Report { study, histories: Vec::new() })
    }

    /// `catalog` is searched for the simulations of `runs`.
    pub(crate) async fn study_of(
        &self,
        catalog: &[Entry],
        runs: Vec<Entry>,
        options: &StudyOptions,
        extent: Extent,
    ) -> Result<Study> {
        let options = poplake_query::study::StudyOptions {
            focus: options.part.focus()?,
            series: options.series.resolve(&runs)?,
            uses_dimemas: options.series.ideal == Some(Ideal::Dimemas),
            depth: if extent == Extent::Metrics { Depth::Metrics } else { Depth::Detail },
            is_for_report: extent == Extent::Report,
        };
        let study = poplake_query::study::study(&self.engine, catalog, runs, &options).await?;
        for note in study.series.iter().filter_map(|series| series.note.as_ref()) {
            self.warn(note);
        }
        Ok(study)
    }
}

fn trends(runs: &[Entry]) -> Result<Vec<History>> {
    // Without a commit or an app, runs of one size are more likely different programs than versions of one.
    let is_version = |entry: &&Entry| entry.label("commit").is_some() || entry.label("app").is_some();
    let mut versions: Vec<&Entry> = runs.iter().filter(is_version).collect();
    versions.sort_by_key(|entry| entry.manifest.time);
    Ok(histories(versions, &[], &FOLLOWED)?)
}
