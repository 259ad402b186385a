//! Results in, cards out: one file per subject.

mod communication;
pub mod history;
mod io;
mod metrics;
mod profiles;
mod runs;
mod scaling;
pub mod summary;
mod threads;
mod time;
mod usage;

use poplake_results::{Definition, Measure, RunResult};

use super::card::Card;
use super::table::Cell;
use crate::outline::Family;

/// The cards that compare the runs of a series.
pub fn series_cards<'a>(definitions: &'a [Definition], family: &Family<'a>) -> Vec<Card<'a>> {
    let mut cards = runs::cards(definitions, family);
    cards.extend(metrics::cards(definitions, family));
    cards.extend(scaling::cards(definitions, family));
    cards
}

/// The cards that look inside one run.
pub fn detail_cards<'a>(definitions: &'a [Definition], result: &'a RunResult) -> Vec<Card<'a>> {
    let Some(detail) = &result.detail else { return Vec::new() };
    let mut cards = time::cards(definitions, &result.run, detail);
    cards.extend(usage::cards(&result.run, detail));
    cards.extend(profiles::cards(definitions, detail));
    cards.extend(communication::cards(&result.run, detail));
    cards.extend(io::cards(detail));
    cards
}

fn find<'a>(measures: &'a [Measure], definition: &Definition) -> Option<&'a Measure> {
    measures.iter().find(|measure| measure.metric == definition.name)
}

fn metric_cells<'a>(measures: &[Measure], definitions: &[&Definition]) -> Vec<Cell<'a>> {
    let cell =
        |definition: &&Definition| find(measures, definition).map_or(Cell::Empty, |found| Cell::Number(found.value));
    definitions.iter().map(cell).collect()
}

/// Every power of two from the least to the largest of `starts`, so that a histogram shows its gaps.
fn doublings(starts: impl Iterator<Item = i64>) -> Vec<i64> {
    let mut starts: Vec<i64> = starts.collect();
    let (least, largest) = (starts.iter().copied().filter(|&start| start > 0).min(), starts.iter().copied().max());
    starts
        .extend(std::iter::successors(least, |start| start.checked_mul(2)).take_while(|&start| Some(start) < largest));
    starts.sort_unstable();
    starts.dedup();
    starts
}
