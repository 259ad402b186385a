//! The commands: the one source of the help, the manual page and the completions.

use clap::{CommandFactory, Parser, Subcommand};

use super::commands::{diff, history, ingest, parts, reference, replay, runs, sql, study, upkeep, view};
use super::context::Context;
use super::exit::Exit;
use super::flags::Global;
use super::{compat, export};
use crate::Result;
use crate::serve::{self, ServeOptions};

/// Judges parallel runs by the POP efficiency model, and keeps their traces in a Parquet lake.
#[derive(Parser)]
#[command(name = "poplake", version, max_term_width = 120)]
#[command(
    after_help = "Example: poplake analyze *.prv\n\nExit status: 0 done, 1 `check` found a regression, 2 bad usage, 3 an input or the lake could not be used."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
pub enum Command {
    /// Ingests traces, prints their efficiency table and writes a report
    #[command(after_help = "Example: poplake analyze app_*.prv.gz --out report")]
    Analyze(Box<study::Analyze>),
    /// Adds runs to the lake
    #[command(after_help = "Example: poplake ingest traces/ --label app=solver --auto-labels")]
    Ingest(ingest::Ingest),
    /// Adds past runs from a table of results, or of traces with their labels and times
    #[command(after_help = "Example: poplake backfill results.csv --label app=solver")]
    Backfill(ingest::Backfill),
    /// Prints the labels that --auto-labels would set here, and the base branch
    #[command(after_help = "Example: poplake auto-labels")]
    AutoLabels(ingest::AutoLabels),
    /// Prints every metric of the selected runs
    #[command(after_help = "Example: poplake metrics --where app=solver --region solve --format csv")]
    Metrics(study::Metrics),
    /// Prints each run's main loop, and the causes of its losses by what mending them would gain
    #[command(after_help = "Example: poplake findings --where app=solver --format csv")]
    Findings(study::Findings),
    /// Writes the report, from the lake alone
    #[command(after_help = "Example: poplake report --last 5 --out report")]
    Report(study::Report),
    /// Serves a timeline that zooms to the single call, and prints its address
    #[command(after_help = "Example: poplake view app_64.prv.gz")]
    View(view::View),
    /// Ranks user regions by the time that they lose
    #[command(after_help = "Example: poplake regions --run solver_64")]
    Regions(parts::Regions),
    /// Prints efficiency over time
    #[command(after_help = "Example: poplake windows --run solver_64 --window-at MPI_Allreduce --every 10")]
    Windows(parts::OverTime),
    /// Prints wait states and the critical path, or tries other networks and processors
    #[command(after_help = "Example: poplake replay solver_64 --latency 0,1us,5us --bandwidth 1GB/s,10GB/s")]
    Replay(Box<replay::Replay>),
    /// Writes a run for Perfetto, or a cut of it or its ideal replay for Paraver
    #[command(after_help = "Example: poplake export solver_64 --from 1s --to 2s --out solver.json")]
    Export(export::Export),
    /// Runs one query, or a shell
    #[command(after_help = "Example: poplake sql \"SELECT name, count(*) FROM calls GROUP BY name\"")]
    Sql(sql::Sql),
    /// Splits the change in runtime between two runs by factor, phase, region, MPI call and rank
    #[command(after_help = "Example: poplake diff solver_old solver_new")]
    Diff(diff::Diff),
    /// Prints a metric over commits, or publishes all trends as a static site
    #[command(after_help = "Example: poplake history --where app=solver --metric load_balance")]
    History(history::History),
    /// Judges the newest run of each history against its predecessors
    #[command(after_help = "Example: poplake check --baseline branch=main --format markdown")]
    Check(history::Check),
    /// Compares two releases or commits over all benchmarks
    #[command(after_help = "Example: poplake compare v1.4 v1.5 --format markdown")]
    Compare(history::Compare),
    /// Lists runs
    #[command(after_help = "Example: poplake runs --where ranks=64 --since 2025-01-01")]
    Runs(runs::Runs),
    /// Changes the labels of runs
    #[command(after_help = "Example: poplake label --run solver_64 compiler=gcc13 --remove draft")]
    Label(runs::Label),
    /// Makes runs the new normal of their histories
    #[command(after_help = "Example: poplake accept --where commit=1a2b3c4 --reason 'the new solver is more exact'")]
    Accept(runs::Accept),
    /// Leaves runs out of histories and checks
    #[command(after_help = "Example: poplake exclude --where job=8812")]
    Exclude(runs::Mark),
    /// Removes runs, or only their intervals; `gc` frees the space
    #[command(after_help = "Example: poplake rm --older-than 90d --intervals-only")]
    Rm(runs::Remove),
    /// Compares every file with its checksum
    #[command(after_help = "Example: poplake verify --last 10")]
    Verify(upkeep::Verify),
    /// Refreshes results that older definitions computed
    #[command(after_help = "Example: poplake recompute --force --where app=solver")]
    Recompute(upkeep::Recompute),
    /// Folds the manifests, with their metrics, into one snapshot
    #[command(after_help = "Example: poplake compact --lake s3://perf/lake")]
    Compact,
    /// Deletes the files that no run needs
    #[command(after_help = "Example: poplake gc --dry-run")]
    Gc(upkeep::Gc),
    /// Copies runs to another lake
    #[command(after_help = "Example: poplake push s3://perf/lake")]
    Push(upkeep::Copy),
    /// Copies runs from another lake
    #[command(after_help = "Example: poplake pull s3://perf/lake --last 3")]
    Pull(upkeep::Copy),
    /// Serves the lake over HTTP and the PostgreSQL protocol, and watches an inbox
    #[command(after_help = "Example: poplake serve --inbox incoming --postgres 127.0.0.1:5433")]
    Serve(ServeOptions),
    /// Starts a scheduler or an executor for --cluster
    #[cfg(feature = "cluster")]
    #[command(subcommand, after_help = "Example: poplake cluster scheduler --listen 127.0.0.1:50050")]
    Cluster(super::commands::cluster::Role),
    #[command(flatten)]
    Compat(compat::Command),
    /// Prints the manual page, shell completions or a reference page
    #[command(subcommand, after_help = "Example: poplake reference completions bash")]
    Reference(reference::Page),
    /// Answers one client of `serve`, in a process that can be capped and killed
    #[command(hide = true)]
    Worker,
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Analyze(command) => command.run(context).await,
            Self::Ingest(command) => command.run(context).await,
            Self::Backfill(command) => command.run(context).await,
            Self::AutoLabels(command) => command.run(),
            Self::Findings(command) => command.run(context).await,
            Self::Compare(command) => command.run(context).await,
            Self::Metrics(command) => command.run(context).await,
            Self::Report(command) => command.run(context).await,
            Self::View(command) => command.run(context).await,
            Self::Regions(command) => command.run(context).await,
            Self::Windows(command) => command.run(context).await,
            Self::Replay(command) => command.run(context).await,
            Self::Export(command) => command.run(context).await,
            Self::Sql(command) => command.run(context).await,
            Self::Diff(command) => command.run(context).await,
            Self::History(command) => command.run(context).await,
            Self::Check(command) => command.run(context).await,
            Self::Runs(command) => command.run(context).await,
            Self::Label(command) => command.run(context).await,
            Self::Accept(command) => command.run(context).await,
            Self::Exclude(command) => command.exclude(context).await,
            Self::Rm(command) => command.run(context).await,
            Self::Verify(command) => command.run(context).await,
            Self::Recompute(command) => command.run(context).await,
            Self::Compact => upkeep::compact(context).await,
            Self::Gc(command) => command.run(context).await,
            Self::Push(command) => command.push(context).await,
            Self::Pull(command) => command.pull(context).await,
            Self::Serve(options) => {
                serve::run(options, &context.location, &context.settings).await.map(|()| Exit::Done)
            }
            #[cfg(feature = "cluster")]
            Self::Cluster(role) => role.run(context).await,
            Self::Compat(command) => command.run(context).await,
            Self::Reference(page) => page.print(context, Cli::command()).await,
            Self::Worker => serve::work().await.map(|()| Exit::Done),
        }
    }
}
