//! Results in, cards out: one file per subject.

mod communication;
pub mod history;
mod io;
mod metrics;
mod profiles;
mod scaling;
pub mod summary;
mod threads;
mod time;

use poplake_results::{Definition, Measure, RunResult};

use super::card::Card;
use super::table::Cell;
use crate::outline::Family;

/// The cards that compare the runs of a series.
pub fn series_cards<'a>(definitions: &'a [Definition], family: &Family<'a>) -> Vec<Card<'a>> {
    let mut cards = metrics::cards(definitions, family);
    cards.extend(scaling::cards(definitions, family));
    cards
}

/// The cards that look inside one run.
pub fn detail_cards<'a>(definitions: &'a [Definition], result: &'a RunResult) -> Vec<Card<'a>> {
    let Some(detail) = &result.detail else { return Vec::new() };
    let mut cards = time::cards(definitions, &result.run, detail);
    cards.extend(profiles::cards(definitions, &result.run, detail));
    cards.extend(communication::cards(&result.run, detail));
    cards.extend(io::cards(detail));
    cards
}

/// Each item once, in the order of first appearance.
fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

fn find<'a>(measures: &'a [Measure], definition: &Definition) -> Option<&'a Measure> {
    measures.iter().find(|measure| measure.metric == definition.name)
}

fn metric_cells<'a>(measures: &[Measure], definitions: &[&Definition]) -> Vec<Cell<'a>> {
    let cell =
        |definition: &&Definition| find(measures, definition).map_or(Cell::Empty, |found| Cell::Number(found.value));
    definitions.iter().map(cell).collect()
}
