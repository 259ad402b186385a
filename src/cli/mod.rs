//! The command line. A command parses its flags, calls a verb and prints.

mod commands;
mod compat;
mod context;
mod exit;
mod export;
mod flags;
mod grammar;
mod script;
mod shell;

use std::process::ExitCode;

use clap::Parser;
use context::Context;
use exit::Exit;
use grammar::{Cli, Command};

use crate::{Error, Result, Size, signals};

/// Runs the command in the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse_from(compat::arguments());
    if let Some(limit) = cli.global.memory_limit {
        limit_heaps(limit);
    }
    exit::code(crate::block_on(run(cli)))
}

/// Runs the command until it ends or is asked to. Dropping it removes its scratch files; what has staged files in a
/// lake is left to commit or remove them, unless a second signal comes.
async fn run(cli: Cli) -> Result<Exit> {
    let context = Context::new(cli.global);
    let stop = stop_request(&cli.command);
    let mut command = Box::pin(cli.command.run(&context));
    tokio::select! {
        outcome = &mut command => return outcome,
        () = stop => {}
    }
    tokio::select! {
        biased;
        () = context.interrupt() => {}
        _ = &mut command => {}
        () = signals::stop() => {}
    }
    Err(Error::Interrupted)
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

/// glibc gives each thread a heap of its own, which keeps what that thread has freed. Must come before any thread.
fn limit_heaps(Size(bytes): Size) {
    const BYTES_PER_HEAP: u64 = 150 << 20;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call only changes a setting.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, (bytes / BYTES_PER_HEAP).clamp(2, 256) as i32);
    }
}
