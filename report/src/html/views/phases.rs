//! One run's phases: their weight, their balance, and how their bursts behave.

use poplake_results::Unit;
use poplake_results::structure::{Phase, SampledBurst, Structure};

use crate::code_name::abbreviated;
use crate::html::card::Card;
use crate::html::chart::{Chart, Cloud};
use crate::html::table::{Column, Table, row};

const SHOWN_PHASES: usize = 15;
/// More could not be told apart.
const COLOURED_PHASES: usize = 7;

pub fn cards(structure: &Structure) -> Vec<Card<'_>> {
    let mut cards = vec![phases(structure), balance(&structure.phases)];
    cards.extend(scatter(structure));
    cards
}

fn phases(structure: &Structure) -> Card<'_> {
    let columns = vec![
        Column::code("phase", "Phase"),
        Column::code("site", "Place in the code"),
        Column::number("share", "Share of the computation", Unit::Share).with_bars(),
        Column::number("time_ns", "Time over all threads", Unit::Ns),
        Column::number("bursts", "Bursts", Unit::Count),
        Column::csv_only("threads"),
        Column::number("instructions", "Instructions", Unit::Count).shown_if(false),
        Column::number("cycles", "Cycles", Unit::Count).shown_if(false),
        Column::number("ipc", "IPC", Unit::Ratio),
        Column::number("frequency_ghz", "Frequency", Unit::Ghz),
    ];
    let rows = structure.phases.iter().map(|phase| {
        let counted = |count: i64| (count > 0).then_some(count);
        row![
            &phase.name,
            Some(phase.site.to_string()).filter(|site| *site != phase.name),
            phase.share,
            phase.work.time_ns,
            phase.bursts,
            phase.threads,
            counted(phase.work.instructions),
            counted(phase.work.cycles),
            phase.work.ipc(),
            phase.work.frequency_ghz(),
        ]
    });
    let extent = match &structure.no_loop {
        Some(reason) => format!("Of the whole run, because {reason}."),
        None => "Of the main loop.".to_owned(),
    };
    Card::new("phases", "Phases of this run")
        .caption(format!("{extent} --region takes a phase's name."))
        .table(Table::new("phases", columns, rows).showing(SHOWN_PHASES))
}

fn balance(phases: &[Phase]) -> Card<'_> {
    let columns = vec![
        Column::code("phase", "Phase"),
        Column::number("max_ns", "Slowest thread", Unit::Ns).with_bars(),
        Column::number("load_balance", "Load balance", Unit::Efficiency),
        Column::number("instruction_balance", "Of instructions", Unit::Efficiency),
        Column::number("ipc_balance", "Of IPC", Unit::Efficiency),
        Column::number("frequency_balance", "Of frequency", Unit::Efficiency),
        Column::number("noise_ns", "Noise, over all threads", Unit::Ns),
    ];
    let rows = phases.iter().map(|Phase { name, max_ns, balance, noise_ns, .. }| {
        row![name, *max_ns, balance.load, balance.instructions, balance.ipc, balance.frequency, *noise_ns]
    });
    let caption = "The mean thread against the slowest. With counters, load balance is the product of three factors: \
                   a low one of instructions means uneven work, and of IPC or frequency, uneven speed. \
                   Noise is what rare long bursts add.";
    Card::new("phases", "Balance and noise by phase")
        .caption(caption)
        .table(Table::new("phase_balance", columns, rows).showing(SHOWN_PHASES))
}

fn scatter<'a>(structure: &Structure) -> Option<Card<'a>> {
    let coloured = &structure.phases[..structure.phases.len().min(COLOURED_PHASES)];
    let place_of =
        |burst: &SampledBurst| burst.phase.map(|phase| phase as usize).filter(|place| *place < coloured.len());
    let cloud = |place: Option<usize>| {
        let name = place.map_or("Other bursts".into(), |place| abbreviated(&coloured[place].name).into());
        let own = structure.burst_sample.iter().filter(|burst| place_of(burst) == place && burst.instructions > 0);
        Cloud { name, place, bursts: own.map(|burst| (burst.ipc, burst.instructions, burst.length_ns)).collect() }
    };
    let mut clouds: Vec<Cloud> = (0..coloured.len()).map(Some).chain([None]).map(cloud).collect();
    clouds.retain(|cloud| !cloud.bursts.is_empty());
    let points: usize = clouds.iter().map(|cloud| cloud.bursts.len()).sum();
    let card = Card::new("phases", "Instructions against IPC")
        .caption("Each point is a burst. A tall cloud is uneven work, and a wide one uneven speed.")
        .omission(Some(format!("A sample of {points} bursts, picked at even steps of computing time.")))
        .chart(Chart::Scatter { clouds });
    (points > 0).then_some(card)
}
