//! The phases of a series, each followed from run to run.

use poplake_results::structure::Phase;
use poplake_results::{RunResult, Unit};

use crate::code_name::abbreviated;
use crate::html::bounded::name;
use crate::html::card::Card;
use crate::html::chart::{Chart, Curve};
use crate::html::table::{Column, Table, row};
use crate::outline::{Family, distinct};

const PLOTTED_PHASES: usize = 6;
const SHOWN_PHASES: usize = 8;
const MOST_ROWS: usize = 64;

pub fn cards<'a>(family: &Family<'a>) -> Vec<Card<'a>> {
    let tracks = Tracks::new(family);
    if tracks.runs.len() < 2 {
        return Vec::new();
    }
    let mut cards = Vec::new();
    cards.extend(
        tracks.plot("Computation scalability by phase", Unit::Efficiency, |phase| Some(phase.scalability?.computation)),
    );
    cards.extend(tracks.plot("IPC by phase", Unit::Ratio, |phase| phase.work.ipc()));
    cards.push(
        Card::new("phases", "Phases across the series")
            .caption("Scalabilities compare a phase's work per iteration with that in the reference run.")
            .table(tracks.table()),
    );
    cards
}

struct Tracks<'a> {
    /// Those that have phases, in scaling order.
    runs: Vec<&'a RunResult>,
    /// The last run's phases from the longest down, then those that only others have.
    names: Vec<&'a str>,
}

impl<'a> Tracks<'a> {
    fn new(family: &Family<'a>) -> Self {
        let runs: Vec<_> = family.runs.iter().copied().filter(|result| !phases(result).is_empty()).collect();
        let names = distinct(runs.iter().rev().flat_map(|result| phases(result)).map(track));
        Self { runs, names }
    }

    /// Of the repeats of a configuration, it shows the last. `None` if there is no line to draw.
    fn plot(&self, title: &str, unit: Unit, value: fn(&Phase) -> Option<f64>) -> Option<Card<'a>> {
        let repeats = self.runs.chunk_by(|one, next| one.run.configuration == next.run.configuration);
        let runs: Vec<&RunResult> = repeats.filter_map(|repeats| repeats.last().copied()).collect();
        let curve = |name: &&str| Curve::new(&abbreviated(name), runs.iter().map(|result| value(phase(result, name)?)));
        let mut series: Vec<Curve> = self.names.iter().take(PLOTTED_PHASES).map(curve).collect();
        series.retain(|curve| curve.values.iter().flatten().count() > 1);
        if series.is_empty() {
            return None;
        }
        let labels = runs.iter().map(|result| name(&result.run.configuration).into()).collect();
        let sizes = runs.iter().map(|result| result.run.processes.into()).collect();
        let chart = Chart::Lines { labels, sizes, x_title: "Configuration", unit, log_y: false, series };
        let omission = (self.names.len() > PLOTTED_PHASES).then(|| format!("Of the {PLOTTED_PHASES} longest phases."));
        Some(Card::new("phases", title).half().omission(omission).chart(chart))
    }

    fn table(&self) -> Table<'a> {
        let columns = vec![
            Column::code("track", "Phase"),
            Column::csv_only("phase"),
            Column::csv_only("run"),
            Column::csv_only("run_id"),
            Column::text("configuration", "Configuration"),
            Column::number("share", "Share", Unit::Share).with_bars(),
            Column::number("ipc", "IPC", Unit::Ratio),
            Column::number("load_balance", "Load balance", Unit::Efficiency),
            Column::number("computation_scalability", "Computation scalability", Unit::Efficiency),
            Column::number("instruction_scalability", "Instruction scalability", Unit::Efficiency),
            Column::number("ipc_scalability", "IPC scalability", Unit::Efficiency),
            Column::number("frequency_scalability", "Frequency scalability", Unit::Efficiency),
        ];
        let mut rows = Vec::new();
        let mut shown = 0;
        for (place, name) in self.names.iter().enumerate() {
            for (result, phase) in self.runs.iter().filter_map(|result| Some((result, phase(result, name)?))) {
                let scalability = phase.scalability;
                rows.push(row![
                    *name,
                    &phase.name,
                    &result.run.name,
                    &result.run.run_id,
                    &result.run.configuration,
                    phase.share,
                    phase.work.ipc(),
                    phase.balance.load,
                    scalability.map(|scalability| scalability.computation),
                    scalability.and_then(|scalability| scalability.instructions),
                    scalability.and_then(|scalability| scalability.ipc),
                    scalability.and_then(|scalability| scalability.frequency),
                ]);
            }
            if place < SHOWN_PHASES {
                shown = rows.len();
            }
        }
        Table::new("phase_scaling", columns, rows).showing(shown.min(MOST_ROWS))
    }
}

fn phases(result: &RunResult) -> &[Phase] {
    result.structure.as_ref().map_or(&[], |structure| &structure.phases)
}

fn track(phase: &Phase) -> &str {
    if phase.track.is_empty() { &phase.name } else { &phase.track }
}

fn phase<'a>(result: &'a RunResult, name: &str) -> Option<&'a Phase> {
    phases(result).iter().find(|phase| track(phase) == name)
}
