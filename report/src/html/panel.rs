//! Cards rendered to HTML, grouped by the view they belong to.

use askama::Template;
use poplake_results::RunResult;

use super::bounded;
use super::card::Card;
use super::chart::Chart;
use super::grid::GridHtml;
use super::table_html::TableHtml;
use crate::grade::Thresholds;
use crate::outline::distinct;

/// The part of a view that is about one run, one series or one history.
pub struct Panel {
    pub view: &'static str,
    pub owner: Owner,
    pub html: String,
    /// The keys of its cards.
    pub cards: Vec<&'static str>,
    /// It has a plot that uPlot draws.
    pub has_trends: bool,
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
    pub fn new(view: &'static str, owner: Owner, html: String) -> Self {
        Self { view, owner, html, cards: Vec::new(), has_trends: false }
    }

    pub fn notice(view: &'static str, text: &str) -> Self {
        Self::new(view, Owner::default(), render(&Notice { text }))
    }

    fn add(&mut self, card: &Card, thresholds: Thresholds) {
        let table = card.table.as_ref().filter(|table| table.shown > 0).map(|table| TableHtml::new(table, thresholds));
        let grid = card.grid.as_ref().map(|grid| GridHtml::new(grid, thresholds));
        self.html += &render(&CardHtml { card, table, grid });
        self.cards.extend(card.key);
        self.has_trends |= matches!(card.chart, Some(Chart::Trends { .. }));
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
    let cards: Vec<&Card> = cards.iter().filter(|card| card.applies()).collect();
    let panel = |view| {
        let mut panel = Panel::new(view, owner.clone(), String::new());
        cards.iter().filter(|card| card.view == view).for_each(|card| panel.add(card, thresholds));
        panel
    };
    distinct(cards.iter().map(|card| card.view)).into_iter().map(panel).collect()
}

pub fn render(template: &impl Template) -> String {
    template.render().expect("templates only format values")
}
