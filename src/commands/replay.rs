//! `replay`: why ranks wait, what the critical path is, and what another machine would change.

use std::sync::Arc;

use clap::{Args, ValueEnum};
use poplake_lake::Entry;
use poplake_model::Severity;
use poplake_query::engine::Engine;
use poplake_query::measure::{Measured, Overhead, Scope};
use poplake_query::program::{graph, measure_replayed};
use poplake_replay::{DEFAULT_EAGER_LIMIT, Graph, Network};
use poplake_report::format_value;
use poplake_results::Unit;
use serde_json::{Value, json};

use super::parts::{readable_table, region_table, window_table};
use crate::cli::{Part, TableFormat, WindowFlags, units};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::ingest::stored_or_file;
use crate::output::{print, warn};

const MAX_WHAT_IFS: usize = 1000;
const SUMMARY: [&str; 8] = [
    "runtime_ns",
    "ideal_runtime_ns",
    "useful_avg_ns",
    "useful_max_ns",
    "parallel_efficiency",
    "load_balance",
    "serialization_efficiency",
    "transfer_efficiency",
];

#[derive(Args)]
pub struct Replay {
    /// A stored run's name or id, or a trace file
    #[arg(value_name = "RUN|FILE", required_unless_present = "run")]
    target: Option<String>,
    /// The same as naming the run directly
    #[arg(long, value_name = "NAME|ID", conflicts_with = "target")]
    run: Option<String>,
    /// Messages of this size or more wait for their receiver [default: 32k]
    #[arg(long, value_parser = units::bytes, value_name = "SIZE")]
    eager_limit: Option<u64>,
    /// Counts this time of the tracer's as useful
    #[arg(long, value_enum, value_delimiter = ',', value_name = "KIND,...")]
    ignore_events: Vec<Ignored>,
    /// What if each send and receive cost this much? A list gives a row each
    #[arg(long, value_parser = units::nanoseconds, value_delimiter = ',', value_name = "T,...")]
    latency: Vec<i64>,
    /// What if data moved at this rate, as in 12.5GB/s or inf?
    #[arg(long, value_parser = units::bandwidth, value_delimiter = ',', value_name = "RATE,...")]
    bandwidth: Vec<f64>,
    /// What if the time between MPI calls were divided by this?
    #[arg(long, value_parser = units::positive, value_delimiter = ',', value_name = "FACTOR,...")]
    cpu_speed: Vec<f64>,
    /// Prints only this table [default: all; for CSV, the what-if runs or else the waits]
    #[arg(long, value_enum)]
    table: Option<Table>,
    #[arg(long, value_enum, default_value_t, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    windows: WindowFlags,
    #[command(flatten)]
    part: Part,
}

#[derive(ValueEnum, Clone, Copy, Debug)]
pub enum Ignored {
    /// Time with tracing switched off
    Traceability,
    /// Writing the tracer's buffer
    Flush,
    /// The tracer's start-up
    Overhead,
}

impl From<Ignored> for Overhead {
    fn from(ignored: Ignored) -> Self {
        match ignored {
            Ignored::Traceability => Self::Untraced,
            Ignored::Flush => Self::Flush,
            Ignored::Overhead => Self::Startup,
        }
    }
}

#[derive(ValueEnum, Clone, Copy, PartialEq)]
enum Table {
    Summary,
    Waits,
    Blame,
    CriticalPath,
    Regions,
    Windows,
    WhatIf,
}

impl Replay {
    pub async fn run(self, context: &Context) -> Result<()> {
        let networks = self.networks()?;
        let scope = Scope {
            also_useful: self.ignore_events.into_iter().map(Into::into).collect(),
            windows: self.windows.into(),
            ..self.part.into()
        };
        if !networks.is_empty() && scope.describe(poplake_report::duration).is_some() {
            return Err(Failure::usage("what-if runs replay the whole run, so they take no window or region"));
        }
        let (engine, entry, _scratch) = stored_or_file(context, &self.target.or(self.run).unwrap_or_default()).await?;
        let graph = Arc::new(graph(&engine, &entry, self.eager_limit.unwrap_or(DEFAULT_EAGER_LIMIT)).await?);
        let (entry, measured) = replayed(context, &engine, &entry, Arc::clone(&graph), &scope).await?;
        let what_ifs = tokio::task::spawn_blocking(move || {
            networks.into_iter().map(|network| what_if(&graph, network)).collect::<Vec<_>>()
        })
        .await?;

        let shown = match (self.table, self.format) {
            (Some(table), _) => vec![table],
            (None, TableFormat::Csv) => vec![if what_ifs.is_empty() { Table::Waits } else { Table::WhatIf }],
            (None, _) if !what_ifs.is_empty() => vec![Table::Summary, Table::WhatIf],
            (None, _) => {
                let optional = [
                    (Table::Regions, !measured.regions.is_empty()),
                    (Table::Windows, scope.windows != Default::default()),
                ];
                [Table::Summary, Table::Waits, Table::Blame, Table::CriticalPath]
                    .into_iter()
                    .chain(optional.into_iter().filter(|(_, applies)| *applies).map(|(table, _)| table))
                    .collect()
            }
        };
        let tables = shown
            .iter()
            .map(|table| render(*table, self.format, &entry, &measured, &what_ifs))
            .collect::<Result<Vec<_>>>()?;
        print(match (self.format, tables.as_slice()) {
            (TableFormat::Table, _) => {
                tables.iter().map(|(_, title, text)| format!("{title}\n{text}")).collect::<Vec<_>>().join("\n")
            }
            (_, [(_, _, only)]) => only.clone(),
            _ => format!(
                "{{{}}}",
                tables.iter().map(|(key, _, text)| format!("\n\"{key}\": {text}")).collect::<Vec<_>>().join(",")
            ),
        })
    }

    /// Every combination of the lists; none if there is no list.
    fn networks(&self) -> Result<Vec<Network>> {
        fn or_default<T: Copy>(list: &[T], default: T) -> Vec<T> {
            if list.is_empty() { vec![default] } else { list.to_vec() }
        }
        let (latencies, rates, speeds) = (
            or_default(&self.latency, 0),
            or_default(&self.bandwidth, f64::INFINITY),
            or_default(&self.cpu_speed, 1.0),
        );
        if latencies.len() * rates.len() * speeds.len() > MAX_WHAT_IFS {
            return Err(Failure::usage(format!("these lists make more than the limit of {MAX_WHAT_IFS} what-if runs")));
        }
        let mut networks = Vec::new();
        for &cpu_speed in speeds.iter().filter(|_| self.latency.len() + self.bandwidth.len() + self.cpu_speed.len() > 0)
        {
            for &latency_ns in &latencies {
                networks.extend(rates.iter().map(|rate| Network { latency_ns, bytes_per_ns: rate / 1e9, cpu_speed }));
            }
        }
        Ok(networks)
    }
}

/// Replays a run afresh, measures it and prints the replay's warnings.
pub async fn replayed(
    context: &Context,
    engine: &Engine,
    entry: &Entry,
    graph: Arc<Graph>,
    scope: &Scope,
) -> Result<(Entry, Measured)> {
    let (scratch, _folder) = context.scratch().await?;
    let (replayed, measured) = measure_replayed(engine, entry, graph, scope, &scratch.lake).await?;
    let is_news = |diagnostic: &&poplake_model::Diagnostic| {
        diagnostic.severity == Severity::Warning && !entry.manifest.diagnostics.contains(diagnostic)
    };
    replayed.manifest.diagnostics.iter().filter(is_news).for_each(|diagnostic| warn(&diagnostic.message));
    Ok((replayed, measured))
}

/// The predicted runtime, unless the costs overflow it.
fn what_if(graph: &Graph, network: Network) -> (Network, Option<i64>) {
    (network, Some(graph.run(network).runtime_ns()).filter(|ns| *ns < i64::MAX))
}

/// A table's key, title and text.
fn render(
    table: Table,
    format: TableFormat,
    entry: &Entry,
    measured: &Measured,
    what_ifs: &[(Network, Option<i64>)],
) -> Result<(&'static str, String, String)> {
    let (detail, metrics) = (&measured.detail, &measured.results.metrics);
    let value = |metric: &str| metrics.get(metric).or_else(|| metrics.get(&format!("mpi_{metric}"))).copied().flatten();
    let text = |columns: &[&str], rows: Vec<Vec<Value>>| readable_table(format, columns, &rows);
    let (key, title, text) = match table {
        Table::Summary => {
            ("summary", "", text(&SUMMARY, vec![SUMMARY.iter().map(|metric| json!(value(metric))).collect()])?)
        }
        Table::Waits => {
            let rows = detail.waits.iter().map(|wait| {
                vec![
                    json!(wait.cause),
                    json!(wait.call),
                    json!(wait.region),
                    json!(wait.observed_ns),
                    json!(wait.ideal_ns),
                ]
            });
            (
                "waits",
                "Wait states, as observed and as a perfect network leaves them",
                text(&["cause", "call", "region", "observed_ns", "ideal_ns"], rows.collect())?,
            )
        }
        Table::Blame => {
            let times = |blame: &poplake_results::Blame| {
                [blame.waited_ns, blame.caused_ns, blame.ideal_waited_ns, blame.ideal_caused_ns].map(|ns| json!(ns))
            };
            let rows =
                detail.blame.iter().map(|blame| [json!(blame.task - 1)].into_iter().chain(times(blame)).collect());
            (
                "blame",
                "Who waits, and who makes others wait",
                text(&["rank", "waited_ns", "caused_ns", "ideal_waited_ns", "ideal_caused_ns"], rows.collect())?,
            )
        }
        Table::CriticalPath => {
            let rows = detail.critical_path.iter().map(|part| {
                vec![json!(part.task.map(|task| task - 1)), json!(part.pieces), json!(part.ideal_ns), json!(part.share)]
            });
            (
                "critical_path",
                "The critical path by rank; the SQL table critical_path has its pieces",
                text(&["rank", "pieces", "ideal_ns", "share"], rows.collect())?,
            )
        }
        Table::Regions => ("regions", "Regions", region_table(format, [(entry, &measured.regions[..])].into_iter())?),
        Table::Windows => {
            ("windows", "Efficiency over time", window_table(format, [(entry, &detail.windows[..])].into_iter())?)
        }
        Table::WhatIf => {
            let row = |(network, ns): &(Network, Option<i64>)| {
                let rate = Some(network.bytes_per_ns * 1e9).filter(|rate| rate.is_finite());
                let spelled =
                    || json!(rate.map_or("unlimited".to_owned(), |rate| format_value(rate, Unit::BytesPerSecond)));
                let speedup = value("runtime_ns").zip(*ns).map(|(real, predicted)| real / predicted as f64);
                vec![
                    json!(network.latency_ns),
                    if format == TableFormat::Table { spelled() } else { json!(rate) },
                    json!(network.cpu_speed),
                    json!(ns),
                    json!(speedup),
                ]
            };
            let columns = ["latency_ns", "bandwidth", "cpu_speed", "predicted_runtime_ns", "speedup"];
            (
                "what_if",
                "What-if runs; they leave out queueing on links, so they are a lower bound on Dimemas",
                text(&columns, what_ifs.iter().map(row).collect())?,
            )
        }
    };
    Ok((key, if title.is_empty() { "The run, and its replay on an ideal network" } else { title }.to_owned(), text))
}
