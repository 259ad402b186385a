//! Starts a worker process.

use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdout, Command};

use super::assignment::Assignment;
use super::options::TOKEN_VARIABLE;
use crate::{Error, Result, scratch};

pub const QUERY_STOPPED: &str =
    "the query was stopped because it needs more memory or time than --memory-limit and --query-timeout allow";

/// Dropping it kills the process.
pub struct Worker {
    process: Child,
    /// Its TMPDIR, since a worker that is killed cannot clean up.
    _scratch: TempDir,
}

impl Worker {
    pub async fn start(assignment: &Assignment, output: impl Into<Stdio>) -> Result<Self> {
        let scratch = scratch::folder()?;
        let mut command = Command::new(own_program().map_err(lost)?);
        command.arg("worker").stdin(Stdio::piped()).stdout(output);
        command.args(assignment.memory_limit.map(|limit| format!("--memory-limit={limit}")));
        command.env("TMPDIR", scratch.path()).env_remove(TOKEN_VARIABLE).env("RUST_BACKTRACE", "0");
        // In a group of its own, it does not get the terminal's Ctrl-C.
        let mut process = command.process_group(0).kill_on_drop(true).spawn().map_err(lost)?;
        if let Some(mut input) = process.stdin.take() {
            input.write_all(&serde_json::to_vec(assignment)?).await.map_err(lost)?;
        }
        Ok(Self { process, _scratch: scratch })
    }

    /// Only of a worker that was started with a pipe.
    pub fn output(&mut self) -> ChildStdout {
        self.process.stdout.take().expect("the output is piped")
    }

    pub async fn wait(mut self) -> Result<ExitStatus> {
        self.process.wait().await.map_err(lost)
    }
}

/// The rows that a worker answers a query with.
pub async fn answer(assignment: &Assignment) -> Result<Vec<u8>> {
    let mut worker = Worker::start(assignment, Stdio::piped()).await?;
    let mut output = Vec::new();
    worker.output().read_to_end(&mut output).await.map_err(lost)?;
    if worker.wait().await?.success() {
        return Ok(output);
    }
    Err(serde_json::from_slice(&output).unwrap_or_else(|_| Error::unusable(QUERY_STOPPED)))
}

pub fn lost(cause: std::io::Error) -> Error {
    Error::Internal(format!("a worker process cannot be run: {cause}"))
}

/// The running program, even if an upgrade has replaced its file.
fn own_program() -> std::io::Result<PathBuf> {
    let running = Path::new("/proc/self/exe");
    if running.exists() { Ok(running.to_owned()) } else { std::env::current_exe() }
}
