//! The histogram of burst lengths by thread.

use poplake_results::RunSummary;
use poplake_results::structure::{BurstLengths, Structure};

use super::threads::{naming_note, numbered_thread};
use crate::html::card::Card;
use crate::html::chart::Chart;
use crate::html::table::{Column, Table, row};

pub fn card<'a>(run: &RunSummary, structure: &Structure) -> Card<'a> {
    let groups = &structure.burst_lengths;
    let name = |group: &BurstLengths| numbered_thread(run, group.first.0, group.first.1);
    let mut cells = Vec::new();
    let mut rows = Vec::new();
    for (place, group) in groups.iter().enumerate() {
        for bin in &group.bins {
            cells.push((place, bin.min_ns, bin.max_ns, bin.total_ns));
            rows.push(row![name(group), group.threads, bin.min_ns, bin.max_ns, bin.total_ns]);
        }
    }
    let columns = ["first_thread", "threads", "min_ns", "max_ns", "total_ns"].map(Column::csv_only);
    let mut caption = String::from(
        "An upright stripe is work that takes every thread equally long. A slanted or broken one is imbalance, \
         and specks to its right are noise.",
    );
    if groups.iter().any(|group| group.threads > 1) {
        caption += " Each row sums neighbouring threads, and is named after its first.";
    }
    Card::new("usage", "Burst lengths by thread")
        .caption(caption + naming_note(run))
        .chart(Chart::Lengths { rows: groups.iter().map(name).collect(), cells })
        .table(Table::new("burst_lengths", columns.into(), rows).showing(0))
}
