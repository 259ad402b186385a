//! Tests through the public functions, on made-up results.

mod history;
mod printing;
mod report;
mod structure;

use poplake_results::*;

use crate::File;

const HOSTILE: &str = "=</script><img src=x>\"&\x1b[2J";

fn definition(name: &str, label: &str, group: &str, parent: Option<&str>, unit: Unit) -> Definition {
    let (name, label, group) = (name.into(), label.into(), group.into());
    let sql = Some("SELECT 1".into());
    Definition { name, label, group, parent: parent.map(Into::into), unit, sql, ..Definition::default() }
}

/// Parents come first, but the order is not that of the tree.
fn definitions() -> Vec<Definition> {
    let efficiency = |name, label, parent| definition(name, label, "application", parent, Unit::Efficiency);
    vec![
        definition("useful_total_ns", "Useful time", "raw", None, Unit::Ns),
        definition("runtime_ns", "Runtime", "overview", None, Unit::Ns),
        efficiency("parallel_efficiency", "Parallel", None),
        efficiency("communication_efficiency", "Communication", Some("parallel_efficiency")),
        efficiency("load_balance", "Balance", Some("parallel_efficiency")),
        efficiency("transfer_efficiency", "Transfer", Some("communication_efficiency")),
        definition("io_read_bytes", "Read", "io", None, Unit::Bytes),
    ]
}

fn measure(metric: &str, value: f64) -> Measure {
    Measure { metric: metric.into(), value: Some(value), note: None }
}

fn run(name: &str, ranks: u32) -> RunResult {
    let run = RunSummary {
        run_id: format!("r{ranks}"),
        name: name.into(),
        model: "MPI".into(),
        ranks,
        processes: ranks,
        configuration: ranks.to_string(),
        ..RunSummary::default()
    };
    let metrics = vec![
        measure("useful_total_ns", 2.6e9),
        measure("runtime_ns", 1e9),
        measure("parallel_efficiency", 0.52),
        measure("communication_efficiency", 0.8),
        measure("load_balance", 0.65),
        Measure { metric: "transfer_efficiency".into(), value: None, note: Some("no replay, as asked".into()) },
    ];
    RunResult { run, metrics, ..RunResult::default() }
}

fn study(runs: Vec<RunResult>) -> Study {
    let series = Series { run_ids: runs.iter().map(|result| result.run.run_id.clone()).collect(), ..Series::default() };
    Study { definitions: definitions(), runs, series: vec![series], ..Study::default() }
}

/// A runtime that steps from 1 s to 1.2 s at the last point, which has a new compiler and is accepted.
fn history(app: &str, points: usize) -> History {
    let last = points - 1;
    let point = |index: usize| HistoryPoint {
        time: "2026-03-01T10:00:00Z".into(),
        commit: Some(format!("c{index}")),
        run_ids: vec![format!("r{index}")],
        label_changes: if index == last { vec!["cc: 12 -> 13".into()] } else { Vec::new() },
        accepted: index == last,
        ..HistoryPoint::default()
    };
    let median: Vec<_> = (0..points).map(|index| Some(if index == last { 1.2e9 } else { 1e9 })).collect();
    let changes = vec![ChangePoint { point: last, before: 1e9, after: 1.2e9, change: Some(0.2) }];
    History {
        key: HistoryKey { app: Some(app.into()), configuration: "MPI 4".into(), ..HistoryKey::default() },
        points: (0..points).map(point).collect(),
        trends: vec![Trend { metric: "runtime_ns".into(), min: median.clone(), max: median.clone(), median, changes }],
    }
}

fn text_of<'a>(files: &'a [File], name: &str) -> &'a str {
    let file = files.iter().find(|file| file.name == name).unwrap_or_else(|| panic!("no {name}"));
    std::str::from_utf8(&file.bytes).unwrap()
}
