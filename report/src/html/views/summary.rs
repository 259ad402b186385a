//! The first view: what limits one run, and where to look.

use std::borrow::Cow;

use askama::Template;
use poplake_results::{Definition, Finding, RunResult, Unit};

use crate::grade::Thresholds;
use crate::html::bounded::{name, sentence};
use crate::html::panel::{Owner, Panel, render};
use crate::html::table::{Column, Table, grade_class, row};
use crate::html::topics::{Topic, topic};
use crate::number::{counted, duration, exact, format_value};
use crate::text::capitalised;

const MOST_FINDINGS: usize = 8;
const MOST_TILES: usize = 5;
const MOST_WARNINGS: usize = 3;
/// The first of these that have a value are shown.
const TILE_METRICS: [&str; 9] = [
    "runtime_ns",
    "parallel_efficiency",
    "device_parallel_efficiency",
    "speedup",
    "scaling_efficiency",
    "load_balance",
    "communication_efficiency",
    "ipc",
    "frequency_ghz",
];

#[derive(Template)]
#[template(path = "summary.html")]
struct Summary<'a> {
    resources: String,
    tiles: Vec<Tile<'a>>,
    findings: Vec<Ranked<'a>>,
    warnings: Vec<Cow<'a, str>>,
    has_health: bool,
}

struct Tile<'a> {
    definition: &'a Definition,
    text: String,
    exact: String,
    class: &'static str,
}

struct Ranked<'a> {
    metric: Cow<'a, str>,
    headline: Cow<'a, str>,
    evidence: String,
    lost: String,
    lost_ns: String,
    /// The length of its bar, in percent of the runtime.
    bar: u8,
    topic: Option<&'static Topic>,
}

pub fn panel(
    definitions: &[Definition],
    result: &RunResult,
    thresholds: Thresholds,
    has_view: impl Fn(&str) -> bool,
) -> Panel {
    // The reference run's speedup of 1 says nothing.
    let is_reference = result.value("speedup") == Some(1.0);
    let tile = |metric: &str| {
        let value =
            result.value(metric).filter(|_| !(is_reference && ["speedup", "scaling_efficiency"].contains(&metric)))?;
        let definition = definitions.iter().find(|definition| definition.name == metric)?;
        let class = grade_class(Some(value), definition.unit, thresholds);
        Some(Tile { definition, text: format_value(value, definition.unit), exact: exact(Some(value)), class })
    };
    let runtime = result.value("runtime_ns").unwrap_or(f64::INFINITY);
    let topic_of = |finding: &Finding| [&finding.view, "model"].into_iter().find(|view| has_view(view)).and_then(topic);
    let findings = result.findings.iter().take(MOST_FINDINGS).map(|finding| Ranked {
        metric: name(&finding.metric),
        headline: sentence(&finding.headline),
        evidence: capitalised(&sentence(&finding.evidence)),
        lost: duration(finding.lost_ns),
        lost_ns: exact(Some(finding.lost_ns)),
        bar: (finding.lost_ns / runtime * 100.0).round().min(100.0) as u8,
        topic: topic_of(finding),
    });
    let warnings = result.health.iter().filter(|health| health.is_warning).take(MOST_WARNINGS);
    let summary = Summary {
        resources: resources(result),
        tiles: TILE_METRICS.into_iter().filter_map(tile).take(MOST_TILES).collect(),
        findings: findings.collect(),
        warnings: warnings.map(|health| sentence(&health.message)).collect(),
        has_health: has_view("health"),
    };
    Panel { view: "summary", owner: Owner::run(result), html: render(&summary) }
}

fn resources(RunResult { run, .. }: &RunResult) -> String {
    let threads = if run.host_threads > run.ranks { run.host_threads } else { 0 };
    let counts = [(run.ranks, "rank"), (threads, "thread"), (run.devices, "GPU"), (run.nodes, "node")];
    let parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|&(count, noun)| counted(count as usize, noun)).collect();
    format!("{}: {}", name(&run.name), parts.join(", "))
}

pub fn findings_table(result: &RunResult) -> Table<'_> {
    let columns = vec![
        Column::text("metric", "Metric"),
        Column::number("lost_ns", "Lost", Unit::Ns),
        Column::text("headline", "Finding"),
        Column::text("evidence", "Evidence"),
    ];
    let rows = result.findings.iter().map(|found| row![&found.metric, found.lost_ns, &found.headline, &found.evidence]);
    Table::new("findings", columns, rows)
}
