//! The tables with a column per run, the list of runs and their health.

use poplake_results::{Definition, Health, RunResult, Unit};

use crate::Grade;
use crate::history::short_time;
use crate::html::card::Card;
use crate::html::grid::Grid;
use crate::html::sentence;
use crate::html::table::{Cell, Column, Table, row};
use crate::outline::{Family, Node, Outline, group_title};
use crate::text::capitalised;

/// Where each group is shown. Any other goes to the overview.
const HOMES: [(&str, &str); 8] = [
    ("application", "model"),
    ("hybrid", "model"),
    ("nodes", "model"),
    ("openmp", "runtime"),
    ("host", "domains"),
    ("device", "domains"),
    ("gpu_counters", "counters"),
    ("io", "io"),
];
const IN_SUMMARY: [&str; 4] = ["application", "hybrid", "host", "device"];

pub fn cards<'a>(definitions: &'a [Definition], family: &Family<'a>) -> Vec<Card<'a>> {
    let outline = Outline::of_runs(definitions, &family.runs);
    let grid = |view, title: &str, nodes: Vec<Node<'a>>| {
        Card::new(view, title).grid(Grid { nodes, runs: family.runs.clone() })
    };
    let note = family.series.and_then(|series| series.note.as_deref()).map(|note| capitalised(&sentence(note)));
    let mut cards = vec![Card::new("overview", "Runs").caption(note.unwrap_or_default()).table(runs(&family.runs))];
    for group in outline.groups() {
        let view = HOMES.iter().find(|(known, _)| *known == group).map_or("overview", |&(_, view)| view);
        let mut nodes = outline.tree(group);
        let figures = nodes.extract_if(.., |node| group == "io" && node.definition.unit != Unit::Efficiency).collect();
        if group == "io" {
            // The tree leads; the efficiencies of single APIs follow it.
            let root = nodes.iter().position(|node| node.depth > 0).map_or(0, |child| child.saturating_sub(1));
            nodes.rotate_left(root);
        }
        let card = grid(view, group_title(group), nodes).caption(caption(group, &outline));
        cards.push(Card { featured: IN_SUMMARY.contains(&group), ..card });
        cards.push(grid("io", "I/O figures", figures));
        if group == "hybrid" {
            cards.push(grid("runtime", "MPI, between ranks", subtree(&outline, "mpi_parallel_efficiency")));
            cards.push(grid("runtime", &inner_title(&family.runs), subtree(&outline, "inner_parallel_efficiency")));
        }
    }
    cards.push(Card::new("health", "Diagnostics").table(health(definitions, &family.runs)));
    cards
}

/// How a tree ties in with the others, where its indentation does not show it.
fn caption(group: &str, outline: &Outline) -> &'static str {
    let has = |metric: &str| outline.definitions().iter().any(|definition| definition.name == metric);
    match group {
        "hybrid" if has("inner_parallel_efficiency") => {
            "Parallel efficiency is the product of the MPI and the inner one."
        }
        "host" if has("mpi_parallel_efficiency") => {
            "Host parallel efficiency is offload times MPI parallel efficiency."
        }
        _ => "",
    }
}

fn subtree<'a>(outline: &Outline<'a>, root: &str) -> Vec<Node<'a>> {
    let mut nodes = outline.tree("hybrid").into_iter().skip_while(|node| node.definition.name != root);
    let Some(root) = nodes.next() else { return Vec::new() };
    let top = root.depth;
    let descendants = nodes.take_while(|node| node.depth > top);
    [root].into_iter().chain(descendants).map(|node| Node { depth: node.depth - top, ..node }).collect()
}

fn inner_title(runs: &[&RunResult]) -> String {
    let inner = super::distinct(runs.iter().filter_map(|result| result.run.model.strip_prefix("MPI+")));
    if inner.is_empty() {
        "Inside ranks".into()
    } else {
        format!("{}, inside ranks", crate::html::name(&inner.join(" or ")))
    }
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
        let doubts: Vec<_> = health.doubts.iter().map(|metric| crate::history::naming(definitions, metric).0).collect();
        let doubts = (!doubts.is_empty()).then(|| doubts.join(", "));
        let line = health.first_line.map(|line| line as f64);
        row![&run.name, &run.run_id, severity, &health.kind, &health.message, health.count as f64, line, doubts]
    });
    Table::new("health", columns, rows).showing(200)
}
