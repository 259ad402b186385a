//! The command line and the server: parse, call a stage, print.

mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod commands;
mod compat;
mod context;
mod export;
mod failure;
mod ingest;
mod memory;
mod output;
mod serve;
mod sql;

use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};

use crate::cli::Cli;
use crate::context::Context;
use crate::failure::{Failure, Result};

/// Planning nested views recurses deeply.
const STACK_BYTES: usize = 16 << 20;
/// Every stack counts against a worker's memory cap.
const BLOCKING_THREADS_OF_WORKER: usize = 4;
/// A query's tasks remove their spill files as they are dropped.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(1);

fn main() -> ExitCode {
    let cli = Cli::parse_from(compat::arguments());
    if let Some(bytes) = cli.global.memory_limit {
        memory::limit(bytes);
    }
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    if matches!(cli.command, cli::Command::Worker(_)) {
        builder.max_blocking_threads(BLOCKING_THREADS_OF_WORKER);
    }
    let runtime = builder.enable_all().thread_stack_size(STACK_BYTES).build();
    let outcome = runtime.map_err(|cause| Failure::unusable(format!("cannot start: {cause}"))).and_then(|runtime| {
        let outcome = runtime.block_on(run(cli));
        runtime.shutdown_timeout(TIME_TO_CLEAN_UP);
        outcome
    });
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

/// Runs the command until it ends or is interrupted. Dropping it removes its scratch files; what has staged files
/// in a lake is left to commit or remove them, unless a second signal comes.
async fn run(cli: Cli) -> Result<()> {
    let context = Context::new(cli.global);
    let handles_signals = cli.command.handles_signals();
    let mut command = Box::pin(commands::run(cli.command, &context));
    if handles_signals {
        return command.await;
    }
    tokio::select! {
        outcome = &mut command => return outcome,
        () = stop_signal() => context.interrupted.store(true, Ordering::Relaxed),
    }
    tokio::select! {
        biased;
        _ = context.writing.write() => {}
        _ = &mut command => {}
        () = stop_signal() => {}
    }
    Err(Failure::Interrupted)
}

/// Completes at Ctrl-C or SIGTERM.
pub async fn stop_signal() {
    match (signal(SignalKind::interrupt()), signal(SignalKind::terminate())) {
        (Ok(mut interrupt), Ok(mut terminate)) => {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        }
        _ => std::future::pending().await,
    }
}
