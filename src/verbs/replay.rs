//! Replays a run afresh: on the ideal network, and on others.

use std::sync::Arc;

use clap::{Args, ValueEnum};
use poplake_lake::Entry;
use poplake_model::Severity;
use poplake_query::measure::{Measured, Overhead, Scope};
use poplake_query::program::{graph, measure_replayed};
use poplake_replay::{DEFAULT_EAGER_LIMIT, Graph, Network};
use serde::{Deserialize, Serialize};

use crate::{Error, IngestOptions, Lake, Nanoseconds, Part, Result, Run, Size, WindowOptions, units};

const MAX_WHAT_IFS: usize = 1000;

/// How to replay. Every combination of the lists is one what-if run.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ReplayOptions {
    /// Analyses a cut-off trace file as far as it goes
    #[arg(long)]
    pub allow_partial: bool,
    /// Messages of this size or more wait for their receiver [default: as at ingest, or 32k]
    #[arg(long, value_name = "SIZE")]
    pub eager_limit: Option<Size>,
    /// Counts this time of the tracer's as useful
    #[arg(long, value_enum, value_delimiter = ',', value_name = "KIND,...")]
    pub ignore_events: Vec<Ignored>,
    /// What if each send and receive cost this much? A list gives a row each
    #[arg(long, value_delimiter = ',', value_name = "T,...")]
    pub latency: Vec<Nanoseconds>,
    /// What if data moved at this rate, as in 12.5GB/s, 100Gbit/s or inf?
    #[arg(long, value_parser = units::bandwidth, value_delimiter = ',', value_name = "RATE,...")]
    pub bandwidth: Vec<f64>,
    /// What if the time between MPI calls were divided by this?
    #[arg(long, value_parser = units::positive, value_delimiter = ',', value_name = "FACTOR,...")]
    pub cpu_speed: Vec<f64>,
    #[command(flatten)]
    pub windows: WindowOptions,
    #[command(flatten)]
    pub part: Part,
}

impl ReplayOptions {
    fn networks(&self) -> Result<Vec<Network>> {
        fn or_default<T: Copy>(list: &[T], default: T) -> Vec<T> {
            if list.is_empty() { vec![default] } else { list.to_vec() }
        }
        if self.latency.is_empty() && self.bandwidth.is_empty() && self.cpu_speed.is_empty() {
            return Ok(Vec::new());
        }
        let latencies = or_default(&self.latency, Nanoseconds(0));
        let rates = or_default(&self.bandwidth, f64::INFINITY);
        let speeds = or_default(&self.cpu_speed, 1.0);
        if latencies.len() * rates.len() * speeds.len() > MAX_WHAT_IFS {
            return Err(Error::usage(format!("these lists make more than the limit of {MAX_WHAT_IFS} what-if runs")));
        }
        let mut networks = Vec::new();
        for &cpu_speed in &speeds {
            for &Nanoseconds(latency_ns) in &latencies {
                networks.extend(rates.iter().map(|rate| Network { latency_ns, bytes_per_ns: rate / 1e9, cpu_speed }));
            }
        }
        Ok(networks)
    }
}

/// Time of the tracer's.
#[derive(ValueEnum, Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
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

/// A run measured with a fresh ideal replay, and its what-if runs.
pub struct Replayed {
    pub(crate) run: Run,
    pub(crate) measured: Measured,
    pub(crate) what_ifs: Vec<WhatIf>,
}

pub(crate) struct WhatIf {
    pub network: Network,
    /// `None` if the costs overflow it.
    pub runtime_ns: Option<i64>,
}

impl Replayed {
    /// A hybrid run has the replay's factors at its MPI level.
    pub fn metric(&self, name: &str) -> Option<f64> {
        let metrics = &self.measured.results.metrics;
        *metrics.get(name).or_else(|| metrics.get(&format!("mpi_{name}")))?
    }

    /// One for each what-if run: by CPU speed, then latency, then bandwidth.
    pub fn predicted_runtimes_ns(&self) -> Vec<Option<i64>> {
        self.what_ifs.iter().map(|what_if| what_if.runtime_ns).collect()
    }
}

impl Lake {
    /// `run` is a stored run's name or id, or a trace file.
    pub async fn replay(&self, run: &str, options: &ReplayOptions) -> Result<Replayed> {
        let networks = options.networks()?;
        let scope = Scope {
            focus: options.part.focus()?,
            also_useful: options.ignore_events.iter().map(|&ignored| ignored.into()).collect(),
            windows: options.windows.windows()?,
        };
        if !networks.is_empty() && !scope.focus.is_whole() {
            return Err(Error::usage("what-if runs replay the whole run, so they take no window or region"));
        }
        let reading = IngestOptions { allow_partial: options.allow_partial, ..IngestOptions::default() };
        let (lake, entry) = self.target(run, reading).await?;
        let eager_limit = eager_limit(options.eager_limit, &entry);
        let graph = Arc::new(graph(&lake.engine, &entry, eager_limit).await?);
        let (entry, measured) = lake.measure_ideal(&entry, Arc::clone(&graph), &scope).await?;
        let try_networks = move || networks.into_iter().map(|network| what_if(&graph, network)).collect();
        let what_ifs = tokio::task::spawn_blocking(try_networks).await?;
        Ok(Replayed { run: Run(entry), measured, what_ifs })
    }

    /// Warns of what this replay finds and the stored one did not.
    async fn measure_ideal(&self, entry: &Entry, graph: Arc<Graph>, scope: &Scope) -> Result<(Entry, Measured)> {
        let scratch = self.open_scratch().await?;
        let (replayed, measured) = measure_replayed(&self.engine, entry, graph, scope, &scratch.engine.lake).await?;
        for diagnostic in &replayed.manifest.diagnostics {
            if diagnostic.severity == Severity::Warning && !entry.manifest.diagnostics.contains(diagnostic) {
                self.warn(&diagnostic.message);
            }
        }
        Ok((replayed, measured))
    }
}

/// The limit that is asked for, or else the one that the run was read with.
pub(crate) fn eager_limit(asked: Option<Size>, entry: &Entry) -> u64 {
    let stored = entry.manifest.reading.as_ref().and_then(|reading| reading.eager_limit);
    asked.map(|Size(bytes)| bytes).or(stored).unwrap_or(DEFAULT_EAGER_LIMIT)
}

fn what_if(graph: &Graph, network: Network) -> WhatIf {
    WhatIf { network, runtime_ns: Some(graph.run(network).runtime_ns()).filter(|ns| *ns < i64::MAX) }
}
