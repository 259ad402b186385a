//! Why threads and devices have nothing to do.

use poplake_results::Unit;
use poplake_results::structure::Structure;

use crate::html::card::Card;
use crate::html::table::{Column, Table, row};

pub fn cards(structure: &Structure) -> Vec<Card<'_>> {
    vec![parallel_regions(structure), device_gaps(structure)]
}

fn extent(structure: &Structure) -> &'static str {
    if structure.main_loop.is_some() { "the main loop" } else { "the whole run" }
}

fn parallel_regions(structure: &Structure) -> Card<'_> {
    let columns = vec![
        Column::code("function", "Parallel function"),
        Column::number("instances", "Instances", Unit::Count),
        Column::number("time_ns", "Fork to join", Unit::Ns).with_bars(),
        Column::number("useful_ns", "Useful", Unit::Ns),
        Column::number("imbalance_ns", "Imbalance", Unit::Ns),
        Column::number("overhead_ns", "Overhead", Unit::Ns),
        Column::number("serial_before_ns", "Serial code before it", Unit::Ns).with_bars(),
    ];
    let rows = structure.parallel_regions.iter().map(|region| {
        row![
            &region.function,
            region.instances,
            region.time_ns,
            region.useful_ns,
            region.imbalance_ns,
            region.overhead_ns,
            region.serial_before_ns,
        ]
    });
    let caption = format!(
        "Over {}, for the mean rank. Imbalance is waiting for the slowest thread; overhead is forks, joins, \
         scheduling and locks.",
        extent(structure)
    );
    Card::new("runtime", "OpenMP parallel regions")
        .caption(caption)
        .table(Table::new("parallel_regions", columns, rows).showing(30))
}

fn device_gaps(structure: &Structure) -> Card<'_> {
    let columns =
        vec![Column::code("host", "The host is in"), Column::number("idle_ns", "Idle time", Unit::Ns).with_bars()];
    let rows = structure
        .device_gaps
        .iter()
        .map(|gap| row![gap.host_call.as_deref().unwrap_or("its own computation"), gap.idle_ns]);
    Card::new("domains", "What the host does while its device is idle")
        .caption(format!("Over {}, for the mean device.", extent(structure)))
        .table(Table::new("device_gaps", columns, rows).showing(20))
}
