//! Cards rendered to HTML, grouped by the view they belong to.

use askama::Template;
use poplake_results::RunResult;

use super::bounded;
use super::card::Card;
use super::grid::GridHtml;
use super::table::TableHtml;
use crate::grade::Thresholds;

/// The part of a view that is about one run, one series or one history.
pub struct Panel {
    pub view: &'static str,
    pub owner: Owner,
    pub html: String,
}

#[derive(Clone, Default)]
pub struct Owner {
    pub heading: String,
    /// The ids of the runs that it is about.
    pub runs: Vec<String>,
    /// Shown only while its one run is chosen.
    pub is_run: bool,
}

impl Owner {
    pub fn run(result: &RunResult) -> Self {
        Self { heading: bounded::name(&result.run.name).into(), runs: vec![result.run.run_id.clone()], is_run: true }
    }

    pub fn titled(heading: &str) -> Self {
        Self { heading: bounded::name(heading).into(), ..Self::default() }
    }
}

#[derive(Template)]
#[template(source = r#"<p class="notice">{{ text }}</p>"#, ext = "html")]
struct Notice<'a> {
    text: &'a str,
}

impl Panel {
    pub fn notice(view: &'static str, text: &str) -> Self {
        Self { view, owner: Owner::default(), html: render(&Notice { text }) }
    }

    /// Its bytes in the page, with room for the markup around it.
    pub fn size(&self) -> usize {
        let owner = self.owner.heading.len() + self.owner.runs.iter().map(|id| id.len() + 1).sum::<usize>();
        self.html.len() + owner * "&#34;".len() + 120
    }
}

pub fn size(panels: &[Panel]) -> usize {
    panels.iter().map(Panel::size).sum()
}

#[derive(Template)]
#[template(path = "card.html")]
struct CardHtml<'c> {
    card: &'c Card<'c>,
    table: Option<TableHtml<'c>>,
    grid: Option<GridHtml<'c>>,
}

/// One panel for each view that the cards belong to.
pub fn panels(cards: &[Card], owner: &Owner, thresholds: Thresholds) -> Vec<Panel> {
    let mut panels: Vec<Panel> = Vec::new();
    for card in cards.iter().filter(|card| card.applies()) {
        let table = card.table.as_ref().filter(|table| table.shown > 0).map(|table| TableHtml::new(table, thresholds));
        let grid = card.grid.as_ref().map(|grid| GridHtml::new(grid, thresholds));
        let html = render(&CardHtml { card, table, grid });
        match panels.iter_mut().find(|panel| panel.view == card.view) {
            Some(panel) => panel.html += &html,
            None => panels.push(Panel { view: card.view, owner: owner.clone(), html }),
        }
    }
    panels
}

pub fn render(template: &impl Template) -> String {
    template.render().expect("templates only format values")
}
