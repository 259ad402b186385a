//! The command line. A command parses its flags, calls a verb and prints.

mod commands;
mod compat;
mod context;
mod exit;
mod export;
mod flags;
mod grammar;
mod memory;
mod script;
mod shell;

use std::process::ExitCode;

use clap::Parser;
use context::Context;
use exit::Exit;
use grammar::{Cli, Command};

use crate::{Error, Result, output, signals};

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let mut cli = Cli::parse_from(compat::arguments());
    // The service has limits of its own, for each worker.
    if !matches!(cli.command, Command::Serve(_) | Command::Worker) {
        cli.global.memory_limit = cli.global.memory_limit.or_else(memory::cgroup_limit);
    }
    let memory_limit = cli.global.memory_limit;
    memory::release_relocations();
    memory::limit_heaps(memory_limit);
    memory_limit.into_iter().for_each(memory::keep_trimming);
    let outcome = crate::block_on(run(cli));
    if let Some(warning) = memory_limit.filter(|_| outcome.is_ok()).and_then(memory::excess) {
        output::warn(warning);
    }
    exit::code(outcome)
}

/// Runs the command until it ends or is asked to. Dropping it removes its scratch files; what has staged files in a
/// lake is left to commit or remove them, unless a second signal comes.
async fn run(cli: Cli) -> Result<Exit> {
    let context = Context::new(cli.global);
    let stop = stop_request(&cli.command);
    let ends_on_request = matches!(cli.command, Command::View(_));
    let mut command = Box::pin(cli.command.run(&context));
    // The signals must be caught before the command makes its first file.
    tokio::select! {
        biased;
        () = stop => {}
        outcome = &mut command => return outcome,
    }
    tokio::select! {
        biased;
        () = context.interrupt() => {}
        _ = &mut command => {}
        () = signals::stop() => {}
    }
    if ends_on_request { Ok(Exit::Done) } else { Err(Error::Interrupted) }
}

fn stop_request(command: &Command) -> futures::future::BoxFuture<'static, ()> {
    match command {
        // It finishes the work in hand first.
        Command::Serve(_) => Box::pin(std::future::pending()),
        // There Ctrl-C cancels a query.
        Command::Sql(sql) if sql.is_shell() => Box::pin(signals::termination()),
        _ => Box::pin(signals::stop()),
    }
}
