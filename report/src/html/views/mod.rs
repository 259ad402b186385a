//! Results in, cards out: one file per subject.

mod burst_lengths;
mod communication;
mod histogram;
pub mod history;
mod idling;
mod io;
mod iterations;
mod measures;
mod metrics;
mod network;
mod phase_scaling;
mod phases;
mod profiles;
mod projection;
mod runs;
mod scaling;
mod scaling_points;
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
    cards.push(iterations::beside_whole_runs(definitions, family));
    cards.extend(phase_scaling::cards(family));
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
    if let Some(structure) = &result.structure {
        cards.extend(iterations::cards(result, structure));
        cards.extend(phases::cards(structure));
        cards.extend(idling::cards(structure));
        cards.push(burst_lengths::card(&result.run, structure));
    }
    cards
}
