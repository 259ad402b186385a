//! The first view: what limits one run, and where to look.

use std::borrow::Cow;

use askama::Template;
use poplake_results::structure::Finding;
use poplake_results::{Definition, RunResult};

use crate::findings;
use crate::grade::Thresholds;
use crate::html::bounded::{name, sentence, signature};
use crate::html::evidence::{Link, Targets};
use crate::html::panel::{Owner, Panel, render};
use crate::html::table::{Column, Table, row};
use crate::html::table_html::grade_class;
use crate::loop_figures::{loop_differs, loop_value, loop_words, main_loop};
use crate::number::{counted, duration, exact, format_value};
use crate::run_notes::no_findings;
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
    main_loop: Option<String>,
    tiles: Vec<Tile<'a>>,
    findings: Vec<Ranked<'a>>,
    no_findings: &'static str,
    warnings: Vec<Cow<'a, str>>,
    has_health: bool,
}

struct Tile<'a> {
    definition: &'a Definition,
    text: String,
    exact: String,
    class: &'static str,
    /// The main loop's value, where the whole run's misleads.
    in_loop: Option<String>,
}

struct Ranked<'a> {
    cause: &'static str,
    headline: String,
    location: String,
    evidence: String,
    gain: String,
    gain_ns: String,
    /// The length of its bar, in percent of the runtime.
    bar: u8,
    link: Option<Link>,
    /// The names that mark its rows in the card that it links to.
    phase: Cow<'a, str>,
    function: Cow<'a, str>,
}

pub fn panel(definitions: &[Definition], result: &RunResult, thresholds: Thresholds, targets: Targets) -> Panel {
    let tiles = TILE_METRICS.into_iter().filter_map(|metric| {
        Tile::new(definitions.iter().find(|definition| definition.name == metric)?, result, thresholds)
    });
    let findings = result
        .findings
        .iter()
        .map(|finding| Ranked::new(finding, result, targets.evidence(finding, result, definitions)));
    let warnings = result.health.iter().filter(|health| health.is_warning);
    let summary = Summary {
        resources: resources(result),
        main_loop: main_loop(result).map(loop_words),
        tiles: tiles.take(MOST_TILES).collect(),
        findings: findings.take(MOST_FINDINGS).collect(),
        no_findings: no_findings(result),
        warnings: warnings.take(MOST_WARNINGS).map(|health| sentence(&health.message)).collect(),
        has_health: targets.has_view_of_run("health", result),
    };
    Panel::new("summary", Owner::run(result), render(&summary))
}

impl<'a> Tile<'a> {
    fn new(definition: &'a Definition, result: &RunResult, thresholds: Thresholds) -> Option<Self> {
        let Definition { name: metric, unit, .. } = definition;
        // The reference run's speedup of 1 says nothing.
        if result.value("speedup") == Some(1.0) && ["speedup", "scaling_efficiency"].contains(&metric.as_str()) {
            return None;
        }
        let value = result.value(metric)?;
        Some(Self {
            definition,
            text: format_value(value, *unit),
            exact: exact(Some(value)),
            class: grade_class(Some(value), *unit, thresholds),
            in_loop: loop_value(result, metric)
                .filter(|_| loop_differs(result))
                .map(|value| format_value(value, *unit)),
        })
    }
}

impl<'a> Ranked<'a> {
    fn new(finding: &'a Finding, result: &RunResult, link: Option<Link>) -> Self {
        let runtime_ns = result.value("runtime_ns").unwrap_or(f64::INFINITY);
        let row_name = |text: &'a Option<String>| signature(text.as_deref().unwrap_or_default());
        Self {
            cause: finding.cause.key(),
            headline: sentence(&findings::headline(finding)).into(),
            location: sentence(&findings::location(finding)).into(),
            evidence: capitalised(&sentence(&findings::evidence(finding))),
            gain: duration(finding.gain_ns),
            gain_ns: exact(Some(finding.gain_ns)),
            bar: (finding.gain_ns / runtime_ns * 100.0).round().min(100.0) as u8,
            link,
            phase: row_name(&finding.location.phase),
            function: row_name(&finding.location.function),
        }
    }
}

fn resources(RunResult { run, .. }: &RunResult) -> String {
    let threads = if run.host_threads > run.ranks { run.host_threads } else { 0 };
    let counts = [(run.ranks, "rank"), (threads, "thread"), (run.devices, "GPU"), (run.nodes, "node")];
    let parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|&(count, noun)| counted(count as usize, noun)).collect();
    format!("{}: {}", name(&run.name), parts.join(", "))
}

pub fn findings_table(result: &RunResult) -> Table<'_> {
    let columns = ["metric", "lost_ns", "headline", "evidence", "cause", "location", "gain_ns"].map(Column::csv_only);
    let row = |finding: &Finding| {
        row![
            findings::metric(finding).to_string(),
            finding.gain_ns,
            findings::headline(finding),
            findings::evidence(finding),
            finding.cause.key(),
            findings::location(finding),
            finding.gain_ns,
        ]
    };
    Table::new("findings", columns.into(), result.findings.iter().map(row))
}
