//! Assembles the report within its size limit. What goes first is the detail of single runs, then older history,
//! then runs; the page says what went.

use poplake_results::{Definition, History, Study};

use super::bounded::sentence;
use super::evidence::Targets;
use super::heading::heading;
use super::page::{Page, RunChoice, View};
use super::panel::{Owner, Panel, panels, render, size};
use super::selection::Selection;
use super::views;
use crate::focus::focus_words;
use crate::grade::Thresholds;
use crate::number::counted;

/// 3 MB less the scripts, styles and frame.
const CONTENT_BYTES: usize = 2_720_000;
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
    let Comparison { selection, panels: mut content, reserved_bytes } = comparison(study, thresholds, &mut notices);
    content.extend(history(histories, &study.definitions, thresholds));
    let room = CONTENT_BYTES.saturating_sub(size(&content) + reserved_bytes);
    content.extend(detail(&selection, room, &mut notices));
    content.extend(selection.linking_panels(Targets::Among(&content)));
    let (title, facts) = heading(study);
    render(&Page {
        title,
        facts,
        focus: focus_words(&study.focus).map(|focus| sentence(&focus).into()),
        notices,
        links: Vec::new(),
        runs: selection.choices(),
        views: View::by_topic(content),
        thresholds,
    })
}

/// The panels that compare runs.
struct Comparison<'a> {
    selection: Selection<'a>,
    panels: Vec<Panel>,
    /// For the summaries, the glossary and the run menu, which are made last.
    reserved_bytes: usize,
}

impl<'a> Comparison<'a> {
    fn new(selection: Selection<'a>) -> Self {
        let menu_bytes: usize = selection.choices().iter().map(RunChoice::size).sum();
        let reserved_bytes = size(&selection.linking_panels(Targets::All)) + menu_bytes;
        Self { panels: selection.series_panels(), selection, reserved_bytes }
    }

    fn fits(&self) -> bool {
        size(&self.panels) + self.reserved_bytes <= COMPARISON_BYTES
    }
}

/// Halves the runs until they fit, and with one run left, the metrics.
fn comparison<'a>(study: &'a Study, thresholds: Thresholds, notices: &mut Vec<String>) -> Comparison<'a> {
    let mut runs = study.runs.len().min(MOST_RUNS);
    let mut metrics = study.definitions.len();
    let comparison = loop {
        let comparison = Comparison::new(Selection::new(study, runs, metrics, thresholds));
        if comparison.fits() || runs == 0 {
            break comparison;
        }
        if runs > 1 || metrics == 0 { runs /= 2 } else { metrics /= 2 }
    };
    if runs < study.runs.len() {
        let all = study.runs.len();
        notices.push(format!("To stay small, this page shows {runs} of {all} runs. The CSV files hold all."));
    }
    if metrics < study.definitions.len() {
        notices.push("To stay small, this page leaves out some metrics. The CSV files hold all.".into());
    }
    comparison
}

/// The detail of as many runs as fit in `room` bytes: the default run first, then from the largest down.
fn detail(selection: &Selection, mut room: usize, notices: &mut Vec<String>) -> Vec<Panel> {
    let runs = selection.runs();
    let mut wanted: Vec<usize> = (0..runs.len()).rev().filter(|&index| runs[index].detail.is_some()).collect();
    wanted.sort_by_key(|&index| !selection.is_default(runs[index]));
    let mut kept = Vec::new();
    for &index in &wanted {
        let content = selection.detail_panels(runs[index]);
        let Some(left) = room.checked_sub(size(&content)) else { break };
        room = left;
        kept.push((index, content));
    }
    if kept.len() < wanted.len() {
        notices.push(format!(
            "To stay small, this page has timelines and profiles for {} of {}. A report on fewer runs has them all.",
            kept.len(),
            counted(runs.len(), "run"),
        ));
    }
    kept.sort_by_key(|&(index, _)| index);
    kept.into_iter().flat_map(|(_, content)| content).collect()
}

fn history(all: &[&History], definitions: &[Definition], thresholds: Thresholds) -> Vec<Panel> {
    let longest = all.iter().map(|history| history.points.len()).max().unwrap_or(0);
    let mut count = all.len().min(MOST_HISTORIES);
    let mut points = longest.min(MOST_POINTS);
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
