//! The runs and metrics that the page shows, and their panels.

use std::collections::HashSet;

use poplake_results::{Definition, RunResult, Study};

use super::bounded::name;
use super::evidence::Targets;
use super::page::RunChoice;
use super::panel::{Owner, Panel, panels};
use super::{glossary, views};
use crate::grade::Thresholds;
use crate::outline::{Family, Outline};
use crate::run_names::distinct_names;

pub struct Selection<'a> {
    families: Vec<Family<'a>>,
    definitions: &'a [Definition],
    thresholds: Thresholds,
}

impl<'a> Selection<'a> {
    pub fn new(study: &'a Study, run_count: usize, metric_count: usize, thresholds: Thresholds) -> Self {
        let chosen = chosen_ids(&study.runs, run_count);
        let mut families = Family::all(study);
        for family in &mut families {
            family.runs.retain(|result| chosen.contains(result.run.run_id.as_str()));
        }
        families.retain(|family| !family.runs.is_empty());
        Self { families, definitions: &study.definitions[..metric_count], thresholds }
    }

    pub fn runs(&self) -> Vec<&'a RunResult> {
        self.families.iter().flat_map(|family| family.runs.iter().copied()).collect()
    }

    /// The page opens on the largest run of the first series: that is where scaling problems show.
    pub fn is_default(&self, result: &RunResult) -> bool {
        self.families.first().and_then(Family::largest).is_some_and(|largest| largest.run.run_id == result.run.run_id)
    }

    pub fn choices(&self) -> Vec<RunChoice> {
        let runs = self.runs();
        let choice = |(result, distinct_name): (&&RunResult, String)| {
            let run = &result.run;
            let own = name(&distinct_name);
            let label = format!("{own} ({} {})", name(&run.model), name(&run.configuration));
            RunChoice { id: run.run_id.clone(), name: own.into(), label, is_default: self.is_default(result) }
        };
        runs.iter().zip(distinct_names(&runs)).map(choice).collect()
    }

    pub fn series_panels(&self) -> Vec<Panel> {
        let needs_headings = self.families.len() > 1;
        let of_family = |family: &Family| {
            let heading = if needs_headings { family.app().unwrap_or("Runs without an app label") } else { "" };
            let runs = family.runs.iter().map(|result| result.run.run_id.clone()).collect();
            let owner = Owner { runs, ..Owner::titled(heading) };
            panels(&views::series_cards(self.definitions, family), &owner, self.thresholds)
        };
        self.families.iter().flat_map(of_family).collect()
    }

    pub fn detail_panels(&self, result: &RunResult) -> Vec<Panel> {
        panels(&views::detail_cards(self.definitions, result), &Owner::run(result), self.thresholds)
    }

    /// The summaries and the glossary, which link only to what is among the targets.
    pub fn linking_panels(&self, targets: Targets) -> Vec<Panel> {
        let runs = self.runs();
        let summary = |result: &&RunResult| views::summary::panel(self.definitions, result, self.thresholds, targets);
        let glossary = glossary::panel(&Outline::of_runs(self.definitions, &runs), |view| targets.has_view(view));
        runs.iter().map(summary).chain(glossary).collect()
    }
}

/// `count` runs: those with detail, and the others evenly spread.
fn chosen_ids(runs: &[RunResult], count: usize) -> HashSet<&str> {
    let (detailed, plain): (Vec<_>, Vec<_>) = runs.iter().partition(|result| result.detail.is_some());
    let plain_count = count.saturating_sub(detailed.len());
    let spread = (0..plain_count).map(|index| &plain[index * plain.len() / plain_count]);
    detailed.iter().rev().take(count).chain(spread).map(|result| result.run.run_id.as_str()).collect()
}
