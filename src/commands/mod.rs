//! One function per command.

pub mod history;
pub mod parts;
pub mod reference;
pub mod replay;
pub mod runs;
pub mod study;
mod target;
pub mod upkeep;

use poplake_lake::Edit;

use crate::cli::Command;
use crate::context::Context;
use crate::failure::Result;

pub async fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::Analyze(command) => command.run(context).await,
        Command::Ingest(command) => command.run(context).await,
        Command::Metrics(command) => command.run(context).await,
        Command::Report(command) => command.run(context).await,
        Command::Regions(command) => command.run(context).await,
        Command::Windows(command) => command.run(context).await,
        Command::Replay(command) => command.run(context).await,
        Command::Export(command) => command.run(context).await,
        Command::Sql(command) => command.run(context).await,
        Command::Diff(command) => command.run(context).await,
        Command::History(command) => command.run(context).await,
        Command::Check(command) => command.run(context).await,
        Command::Runs(command) => command.run(context).await,
        Command::Label(command) => command.run(context).await,
        Command::Accept(command) => command.run(context, Edit::Accept, "accepted").await,
        Command::Exclude(command) => command.run(context, Edit::Exclude, "excluded").await,
        Command::Rm(command) => command.run(context).await,
        Command::Verify(select) => upkeep::verify(context, select).await,
        Command::Recompute(command) => command.run(context).await,
        Command::Compact => upkeep::compact(context).await,
        Command::Gc(command) => command.run(context).await,
        Command::Push(command) => command.push(context).await,
        Command::Pull(command) => command.pull(context).await,
        Command::Serve(command) => command.run(context).await,
        #[cfg(feature = "cluster")]
        Command::Cluster(role) => role.run(context).await,
        Command::Compat(command) => command.run(context).await,
        Command::Reference(page) => page.print(context).await,
        Command::Worker(command) => command.run(context).await,
    }
}

/// "1 run" or "3 runs".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
