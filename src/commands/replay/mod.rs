//! `replay`: why ranks wait, what the critical path is, and what another machine would change.

mod tables;

use std::sync::Arc;

use clap::{Args, ValueEnum};
use poplake_lake::Entry;
use poplake_model::Severity;
use poplake_query::engine::Engine;
use poplake_query::measure::{Measured, Overhead, Scope};
use poplake_query::program::{graph, measure_replayed};
use poplake_replay::{DEFAULT_EAGER_LIMIT, Graph, Network};
use tables::{Table, Tables, WhatIf};

use crate::cli::{Part, TableFormat, Target, WindowFlags, units};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::{print, warn};

const MAX_WHAT_IFS: usize = 1000;

#[derive(Args)]
pub struct Replay {
    #[command(flatten)]
    target: Target,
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
        let (engine, entry, _scratch) = self.target.open(context).await?;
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
        print(Tables { entry, measured, what_ifs }.render(&shown, self.format)?)
    }

    /// Every combination of the lists; none if there is no list.
    fn networks(&self) -> Result<Vec<Network>> {
        fn or_default<T: Copy>(list: &[T], default: T) -> Vec<T> {
            if list.is_empty() { vec![default] } else { list.to_vec() }
        }
        if self.latency.is_empty() && self.bandwidth.is_empty() && self.cpu_speed.is_empty() {
            return Ok(Vec::new());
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
        for &cpu_speed in &speeds {
            for &latency_ns in &latencies {
                networks.extend(rates.iter().map(|rate| Network { latency_ns, bytes_per_ns: rate / 1e9, cpu_speed }));
            }
        }
        Ok(networks)
    }
}

/// Replays a run afresh, measures it and prints the replay's warnings.
async fn replayed(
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

fn what_if(graph: &Graph, network: Network) -> WhatIf {
    WhatIf { network, runtime_ns: Some(graph.run(network).runtime_ns()).filter(|ns| *ns < i64::MAX) }
}
