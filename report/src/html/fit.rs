//! Assembles the report within its size limit. What goes first is the detail of single runs, then older history,
//! then runs; the page says what went.

use std::collections::HashSet;

use poplake_results::{Definition, History, RunResult, Study};

use super::bounded::name;
use super::heading::heading;
use super::page::{Page, RunChoice, View};
use super::panel::{Owner, Panel, panels, render, size};
use super::{glossary, views};
use crate::grade::Thresholds;
use crate::number::counted;
use crate::outline::{Family, Outline};

/// 3 MB less the scripts, styles and frame.
const CONTENT_BYTES: usize = 2_750_000;
/// The most that tables over all runs may take, so that room is left for one run's detail and the history.
const COMPARISON_BYTES: usize = 1_900_000;
const HISTORY_BYTES: usize = 450_000;
const MOST_RUNS: usize = 400;
const MOST_HISTORIES: usize = 24;
const MOST_POINTS: usize = 2000;
/// At this length, whole histories go before more of their points do.
const FEWEST_POINTS: usize = 60;

pub fn report(study: &Study, histories: &[&History], thresholds: Thresholds) -> String {
    let mut notices = Vec::new();
    let (selection, mut content, reserved) = comparison(study, thresholds, &mut notices);
    content.extend(history(histories, &study.definitions, thresholds));
    let room = CONTENT_BYTES.saturating_sub(size(&content) + reserved);
    content.extend(selection.detail(room, &mut notices));
    let has_view = |view: &str, run: Option<&String>| {
        content.iter().any(|panel| panel.view == view && run.is_none_or(|id| panel.owner.runs.contains(id)))
    };
    let linking = selection.linking_panels(has_view);
    content.extend(linking);
    let runs = selection.choices();
    let (title, facts) = heading(study);
    render(&Page { title, facts, notices, runs, views: View::by_topic(content), thresholds, links: Vec::new() })
}

/// The runs and metrics that the page shows.
struct Selection<'a> {
    families: Vec<Family<'a>>,
    definitions: &'a [Definition],
    thresholds: Thresholds,
}

/// The panels that compare runs, and the bytes to keep free for [`Selection::linking_panels`] and the run menu.
fn comparison<'a>(
    study: &'a Study,
    thresholds: Thresholds,
    notices: &mut Vec<String>,
) -> (Selection<'a>, Vec<Panel>, usize) {
    let (mut runs, mut metrics) = (study.runs.len().min(MOST_RUNS), study.definitions.len());
    loop {
        let selection = Selection::new(study, runs, &study.definitions[..metrics], thresholds);
        let content = selection.series_panels();
        let menu: usize = selection.choices().iter().map(RunChoice::size).sum();
        let reserved = size(&selection.linking_panels(|_, _| true)) + menu;
        if size(&content) + reserved <= COMPARISON_BYTES || runs == 0 {
            if runs < study.runs.len() {
                let all = study.runs.len();
                notices.push(format!("To stay small, this page shows {runs} of {all} runs. The CSV files hold all."));
            }
            if metrics < study.definitions.len() {
                notices.push("To stay small, this page leaves out some metrics. The CSV files hold all.".into());
            }
            return (selection, content, reserved);
        }
        if runs > 1 || metrics == 0 { runs /= 2 } else { metrics /= 2 }
    }
}

impl<'a> Selection<'a> {
    /// `count` runs: those with detail, and the others evenly spread.
    fn new(study: &'a Study, count: usize, definitions: &'a [Definition], thresholds: Thresholds) -> Self {
        let mut families = Family::all(study);
        if count < study.runs.len() {
            let (detailed, plain): (Vec<_>, Vec<_>) = study.runs.iter().partition(|run| run.detail.is_some());
            let spread = count.saturating_sub(detailed.len());
            let chosen = detailed.iter().rev().take(count).chain((0..spread).map(|i| &plain[i * plain.len() / spread]));
            let chosen: HashSet<&str> = chosen.map(|result| result.run.run_id.as_str()).collect();
            for family in &mut families {
                family.runs.retain(|result| chosen.contains(result.run.run_id.as_str()));
            }
            families.retain(|family| !family.runs.is_empty());
        }
        Self { families, definitions, thresholds }
    }

    fn runs(&self) -> Vec<&'a RunResult> {
        self.families.iter().flat_map(|family| family.runs.iter().copied()).collect()
    }

    /// The page opens on the largest run of the first series: that is where scaling problems show.
    fn default_run(&self) -> Option<&'a RunResult> {
        let runs = &self.families.first()?.runs;
        runs.iter().rfind(|run| run.detail.is_some()).or(runs.last()).copied()
    }

    fn choices(&self) -> Vec<RunChoice> {
        let (runs, default) = (self.runs(), self.default_run());
        let choice = |result: &&RunResult| {
            let run = &result.run;
            let mut label = format!("{} ({} {})", name(&run.name), name(&run.model), name(&run.configuration));
            if runs.iter().filter(|other| other.run.name == run.name).count() > 1 {
                label += &format!(" {}", name(&run.run_id));
            }
            let is_default = default.is_some_and(|default| default.run.run_id == run.run_id);
            RunChoice { id: run.run_id.clone(), label, is_default }
        };
        runs.iter().map(choice).collect()
    }

    fn series_panels(&self) -> Vec<Panel> {
        let of_family = |family: &Family| {
            let heading =
                if self.families.len() > 1 { family.app().unwrap_or("Runs without an app label") } else { "" };
            let runs = family.runs.iter().map(|run| run.run.run_id.clone()).collect();
            let owner = Owner { runs, ..Owner::titled(heading) };
            panels(&views::series_cards(self.definitions, family), &owner, self.thresholds)
        };
        self.families.iter().flat_map(of_family).collect()
    }

    /// The summaries and the glossary, which may link only to views that are there, for a run or for any.
    fn linking_panels(&self, has_view: impl Fn(&str, Option<&String>) -> bool) -> Vec<Panel> {
        let runs = self.runs();
        let summary = |run: &&RunResult| {
            views::summary::panel(self.definitions, run, self.thresholds, |view| has_view(view, Some(&run.run.run_id)))
        };
        let glossary = glossary::panel(&Outline::of_runs(self.definitions, &runs), |view| has_view(view, None));
        runs.iter().map(summary).chain(glossary).collect()
    }

    /// The detail of as many runs as fit in `room` bytes: the default run first, then from the largest down.
    fn detail(&self, mut room: usize, notices: &mut Vec<String>) -> Vec<Panel> {
        let runs = self.runs();
        let default = self.default_run().map(|run| &run.run.run_id);
        let mut order: Vec<usize> = (0..runs.len()).rev().filter(|&index| runs[index].detail.is_some()).collect();
        order.sort_by_key(|&index| Some(&runs[index].run.run_id) != default);
        let mut kept = Vec::new();
        for &index in &order {
            let run = runs[index];
            let content = panels(&views::detail_cards(self.definitions, run), &Owner::run(run), self.thresholds);
            let Some(left) = room.checked_sub(size(&content)) else { break };
            room = left;
            kept.push((index, content));
        }
        if kept.len() < order.len() {
            notices.push(format!(
                "To stay small, this page has timelines and profiles for {} of {}. A report on fewer runs has them all.",
                kept.len(),
                counted(runs.len(), "run"),
            ));
        }
        kept.sort_by_key(|&(index, _)| index);
        kept.into_iter().flat_map(|(_, content)| content).collect()
    }
}

fn history(all: &[&History], definitions: &[Definition], thresholds: Thresholds) -> Vec<Panel> {
    let longest = all.iter().map(|history| history.points.len()).max().unwrap_or(0);
    let (mut count, mut points) = (all.len().min(MOST_HISTORIES), longest.min(MOST_POINTS));
    loop {
        let of_history = |(index, history): (usize, &&History)| {
            let cards = views::history::cards(history, definitions, index, points);
            panels(&cards, &Owner::titled(&history.key.to_string()), thresholds)
        };
        let mut content: Vec<Panel> = all[..count].iter().enumerate().flat_map(of_history).collect();
        if size(&content) <= HISTORY_BYTES {
            if count < all.len() {
                let notice = format!("To stay small, this page shows {count} of {} histories.", all.len());
                content.insert(0, Panel::notice("history", &format!("{notice} history.csv holds all.")));
            }
            return content;
        }
        if points > FEWEST_POINTS { points /= 2 } else { count /= 2 }
    }
}
