//! Results in, cards out: one file per subject.

mod communication;
mod histogram;
pub mod history;
mod io;
mod measures;
mod metrics;
mod network;
mod profiles;
mod runs;
mod scaling;
pub mod summary;
mod threads;
mod time;
mod usage;

use poplake_results::{Definition, RunResult};

use super::card::Card;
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
    cards.extend(network::cards(detail.network.as_ref()));
    cards.extend(usage::cards(&result.run, detail));
    cards.extend(profiles::cards(definitions, detail));
    cards.extend(communication::cards(&result.run, detail));
    cards.extend(io::cards(detail));
    cards
}
