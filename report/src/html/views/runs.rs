//! The list of a series' runs, and their health.

use poplake_results::{Definition, Health, RunResult, Unit};

use crate::grade::Grade;
use crate::html::bounded::sentence;
use crate::html::card::Card;
use crate::html::table::{Cell, Column, Table, row};
use crate::naming::{naming, short_time};
use crate::outline::Family;
use crate::text::capitalised;

pub fn cards<'a>(definitions: &[Definition], family: &Family<'a>) -> Vec<Card<'a>> {
    let note = family.series.and_then(|series| series.note.as_deref()).map(|note| capitalised(&sentence(note)));
    vec![
        Card::new("overview", "Runs").caption(note.unwrap_or_default()).table(runs(&family.runs)),
        Card::new("health", "Diagnostics").table(health(definitions, &family.runs)),
    ]
}

fn runs<'a>(runs: &[&'a RunResult]) -> Table<'a> {
    let has_threads = runs.iter().any(|result| result.run.threads > 1);
    let columns = vec![
        Column::text("run", "Run"),
        Column::text("model", "Model"),
        Column::csv_only("configuration"),
        Column::number("ranks", "Ranks", Unit::Count),
        Column::number("threads", "Threads per rank", Unit::Count).shown_if(has_threads),
        Column::number("host_threads", "Threads", Unit::Count).shown_if(has_threads),
        Column::number("devices", "GPUs", Unit::Count).shown_if(runs.iter().any(|result| result.run.devices > 0)),
        Column::number("streams", "Streams", Unit::Count).shown_if(runs.iter().any(|result| result.run.streams > 0)),
        Column::number("nodes", "Nodes", Unit::Count).shown_if(runs.iter().any(|result| result.run.nodes > 0)),
        Column::text("mode", "Trace"),
        Column::text("time", "Time (UTC)"),
        Column::text("labels", "Labels"),
        Column::text("source", "Input"),
        Column::csv_only("run_id"),
    ];
    let rows = runs.iter().map(|RunResult { run, .. }| {
        let flags = [(run.burst_mode, ", burst mode"), (run.partial, ", cut off")];
        let mode = flags.iter().filter(|(set, _)| *set).fold(run.format.clone(), |mode, (_, flag)| mode + flag);
        let labels: Vec<_> = run.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let labels = (!labels.is_empty()).then(|| labels.join(", "));
        let mut cells = row![&run.name, &run.model, &run.configuration];
        cells.extend([run.ranks, run.threads, run.host_threads, run.devices, run.streams, run.nodes].map(Cell::from));
        cells.extend(row![mode, short_time(&run.time), labels, &run.source, &run.run_id]);
        cells
    });
    Table::new("runs", columns, rows).showing(usize::MAX)
}

fn health<'a>(definitions: &[Definition], runs: &[&'a RunResult]) -> Table<'a> {
    let columns = vec![
        Column::text("run", "Run"),
        Column::csv_only("run_id"),
        Column::text("severity", "Severity"),
        Column::csv_only("kind"),
        Column::text("message", "What was found"),
        Column::number("count", "Count", Unit::Count),
        Column::number("first_line", "First line", Unit::Count),
        Column::text("doubts", "Puts in doubt"),
    ];
    let mut found: Vec<(&RunResult, &Health)> =
        runs.iter().flat_map(|&result| result.health.iter().map(move |health| (result, health))).collect();
    found.sort_by_key(|(_, health)| !health.is_warning);
    let rows = found.into_iter().map(|(RunResult { run, .. }, health)| {
        let severity = if health.is_warning {
            Cell::Status("warning", Some(Grade::Attention))
        } else {
            Cell::Status("note", None)
        };
        let doubts: Vec<_> = health.doubts.iter().map(|metric| naming(definitions, metric).0).collect();
        let doubts = (!doubts.is_empty()).then(|| doubts.join(", "));
        let line = health.first_line.map(|line| line as f64);
        row![&run.name, &run.run_id, severity, &health.kind, &health.message, health.count as f64, line, doubts]
    });
    Table::new("health", columns, rows).showing(200)
}
