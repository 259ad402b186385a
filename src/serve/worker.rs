//! The processes that run clients' SQL, and how the service starts them.

use std::os::fd::{AsFd, OwnedFd};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use chrono::TimeDelta;
use clap::{Args, ValueEnum};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;

use super::{Service, TOKEN_VARIABLE, postgres};
use crate::cli::units;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::warn;
use crate::sql::Database;
use crate::sql::format::{self, Format};

const MAX_CONNECTIONS: usize = 64;
/// What a worker takes before its query does: stacks, plans and the catalog.
const BASE_BYTES: u64 = 512 << 20;
const STOPPED: &str =
    "the query was stopped because it needs more memory or time than --memory-limit and --query-timeout allow";

#[derive(Args, Clone, Copy, Debug)]
pub struct Limits {
    /// The longest a query may run
    #[arg(long, value_parser = units::age, default_value = "60s", value_name = "AGE")]
    pub query_timeout: TimeDelta,
    /// The most rows a query may return
    #[arg(long, default_value_t = 1_000_000, value_name = "N")]
    pub max_rows: usize,
}

impl Limits {
    pub fn time(&self) -> Duration {
        self.query_timeout.to_std().unwrap_or_default()
    }

    pub async fn within_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let too_slow = |_| {
            Failure::unusable(format!(
                "the query ran past the limit of {} s (--query-timeout)",
                self.time().as_secs_f64()
            ))
        };
        tokio::time::timeout(self.time(), work).await.map_err(too_slow)?
    }
}

#[derive(Args)]
pub struct Worker {
    /// Answer the query on standard input in this format. Without it, standard input is a PostgreSQL client's socket
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    limits: Limits,
}

impl Worker {
    pub async fn run(self, context: &Context) -> Result<()> {
        if let Some(bytes) = context.global.memory_limit {
            cap_memory(bytes)?;
        }
        let database = Database {
            engine: context.open_or_new().await?,
            selector: Default::default(),
            format: self.format.unwrap_or_default(),
        };
        if self.format.is_none() {
            let socket = std::net::TcpStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
            socket.set_nonblocking(true)?;
            return postgres::converse(
                TcpStream::from_std(socket)?,
                database,
                self.limits,
                std::env::var(TOKEN_VARIABLE).ok(),
            )
            .await;
        }
        let frame = database.query(&std::io::read_to_string(std::io::stdin())?).await?;
        // The service holds the whole answer, so it has to fit under this process's cap too.
        let mut answer = Vec::new();
        format::write(frame, database.format, Some(self.limits.max_rows), &mut answer).await?;
        Ok(std::io::Write::write_all(&mut std::io::stdout(), &answer)?)
    }
}

/// Past this, an allocation fails and the process aborts, without a core file.
fn cap_memory(bytes: u64) -> Result<()> {
    let stacks = (crate::STACK_BYTES
        * (std::thread::available_parallelism().map_or(1, usize::from) + crate::BLOCKING_THREADS_OF_WORKER))
        as u64;
    for (resource, limit) in [(libc::RLIMIT_DATA, bytes.saturating_add(BASE_BYTES + stacks)), (libc::RLIMIT_CORE, 0)] {
        // SAFETY: the call only reads the structure, which outlives it.
        if unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) } != 0 {
            return Err(Failure::unusable(format!(
                "cannot limit the worker's memory: {}",
                std::io::Error::last_os_error()
            )));
        }
    }
    Ok(())
}

fn command(service: &Service) -> Result<Command> {
    let (global, limits) = (&service.context.global, service.limits);
    // The running program, even if an upgrade has replaced its file.
    let own = std::path::Path::new("/proc/self/exe");
    let mut command = Command::new(if own.exists() { own.to_owned() } else { std::env::current_exe()? });
    command.arg("worker").arg(format!("--lake={}", global.lake)).arg(format!("--max-rows={}", limits.max_rows));
    command.arg(format!("--query-timeout={}ms", limits.query_timeout.num_milliseconds()));
    command.args(global.memory_limit.map(|bytes| format!("--memory-limit={bytes}")));
    command.envs(global.sql_dir.as_ref().map(|folder| ("POPLAKE_SQL_DIR", folder)));
    command.env_remove(TOKEN_VARIABLE).env("RUST_BACKTRACE", "0").process_group(0).kill_on_drop(true);
    Ok(command)
}

/// Dropping the future kills the worker.
pub async fn query(service: &Service, statement: String, format: Format) -> Result<Vec<u8>> {
    let format = format.to_possible_value().map(|value| format!("--format={}", value.get_name()));
    let mut child =
        command(service)?.args(format).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // A worker that has failed already says why below.
        input.write_all(statement.as_bytes()).await.ok();
    }
    let output = child.wait_with_output().await?;
    let said = String::from_utf8_lossy(&output.stderr);
    let message = said.split_once("error: ").map_or(&*said, |(_, message)| message).trim();
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(2) => Err(Failure::usage(message)),
        Some(_) => Err(Failure::unusable(message)),
        None => Err(Failure::unusable(STOPPED)),
    }
}

pub async fn accept_postgres(service: Arc<Service>, listener: TcpListener) {
    let mut connections = tokio::task::JoinSet::new();
    while let Some(accepted) = service.stopping.run_until_cancelled(listener.accept()).await {
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((socket, _)) if connections.len() >= MAX_CONNECTIONS => {
                postgres::dismiss(socket, "there are too many connections").await
            }
            Ok((socket, _)) => {
                let service = Arc::clone(&service);
                connections.spawn(async move { hand_over(&service, socket).await.unwrap_or_else(warn) });
            }
            Err(cause) => {
                warn(format!("cannot accept a connection: {cause}"));
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
    connections.shutdown().await;
}

/// Keeps a copy of the socket, to tell the client why if its worker dies.
async fn hand_over(service: &Service, socket: TcpStream) -> Result<()> {
    let theirs: OwnedFd = socket.as_fd().try_clone_to_owned()?;
    let token = service.token.as_ref().map(|token| (TOKEN_VARIABLE, token));
    let mut child = command(service)?.envs(token).stdin(theirs).stdout(Stdio::null()).spawn()?;
    if !child.wait().await?.success() {
        postgres::dismiss(socket, STOPPED).await;
    }
    Ok(())
}
