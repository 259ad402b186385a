//! Inside a worker process.

use std::io::Write;
use std::os::fd::AsFd;

use serde::Serialize;

use super::assignment::{Assignment, IngestNews, Task};
use super::postgres;
use crate::runtime::{blocking_threads, cores};
use crate::verbs::ingest::Origin;
use crate::{
    Error, Event, IngestOptions, Lake, Listener, Part, Result, RowFormat, STACK_BYTES, Select, Settings, Size,
};

/// What a worker takes before its task does: plans and the catalog.
const BASE_BYTES: u64 = 512 << 20;

/// Does the assignment on standard input.
pub async fn work() -> Result<()> {
    let assignment: Assignment = serde_json::from_reader(std::io::stdin().lock())?;
    let answers_service = !matches!(assignment.task, Task::Postgres { .. });
    match carry_out(assignment).await {
        Err(error) if answers_service => {
            tell(&error);
            std::process::exit(3)
        }
        outcome => outcome,
    }
}

async fn carry_out(assignment: Assignment) -> Result<()> {
    let Assignment { location, sql_dir, memory_limit, is_capped, task } = assignment;
    volunteer_for_oom_killer();
    if let Some(limit) = memory_limit.filter(|_| is_capped) {
        cap_memory(limit)?;
    }
    let settings = Settings { memory_limit, sql_dir, cluster: None, listener: crate::output::listener() };
    let lake = settings.open(&location).await?;
    match task {
        Task::Query { statement, format, max_rows } => query(&lake, &statement, format, max_rows).await,
        Task::Ingest { origin, options } => ingest(&lake, origin, &options).await,
        Task::Postgres { limits, token } => {
            let database = lake.database(Select::default(), &Part::default()).await?;
            postgres::converse(client_socket().map_err(Error::output)?, database, limits, token).await
        }
    }
}

async fn query(lake: &Lake, statement: &str, format: RowFormat, max_rows: usize) -> Result<()> {
    let mut database = lake.database(Select::default(), &Part::default()).await?;
    database.max_rows = Some(max_rows);
    // The service holds the whole answer, so it has to fit under this process's cap too.
    let mut answer = Vec::new();
    database.write(statement, format, &mut answer).await?;
    let mut out = std::io::stdout();
    out.write_all(&answer).and_then(|()| out.flush()).map_err(Error::output)
}

async fn ingest(lake: &Lake, origin: Origin, options: &IngestOptions) -> Result<()> {
    let lake = lake.with_listener(Listener::new(|event| {
        tell(&match event {
            Event::Warning(message) => IngestNews::Warning(message.to_owned()),
            Event::Failure(error) => IngestNews::Failure(error.clone()),
            Event::Progress { read_bytes, total_bytes, .. } => {
                IngestNews::Progress(read_bytes as f64 / total_bytes.max(1) as f64)
            }
        });
    }));
    for run in lake.ingest_from(vec![origin], options).await?.runs {
        tell(&IngestNews::Run(run.into()));
    }
    Ok(())
}

/// If the service has gone, there is nobody to tell.
fn tell(message: &impl Serialize) {
    if let Ok(line) = serde_json::to_string(message) {
        writeln!(std::io::stdout(), "{line}").ok();
    }
}

fn client_socket() -> std::io::Result<tokio::net::TcpStream> {
    let socket = std::net::TcpStream::from(std::io::stdout().as_fd().try_clone_to_owned()?);
    socket.set_nonblocking(true)?;
    tokio::net::TcpStream::from_std(socket)
}

/// When the machine runs out of memory, Linux then kills this process and not the service.
fn volunteer_for_oom_killer() {
    std::fs::write("/proc/self/oom_score_adj", "1000").ok();
}

/// Past the cap an allocation fails and the process aborts, without a core file.
fn cap_memory(Size(bytes): Size) -> Result<()> {
    let stacks = (STACK_BYTES * (cores() + blocking_threads())) as u64;
    for (resource, limit) in [(libc::RLIMIT_DATA, bytes.saturating_add(BASE_BYTES + stacks)), (libc::RLIMIT_CORE, 0)] {
        let mut limits = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the calls only use the structure, which outlives them.
        let is_set = unsafe {
            libc::getrlimit(resource, &mut limits);
            limits.rlim_cur = limits.rlim_cur.min(limit);
            libc::setrlimit(resource, &limits) == 0
        };
        if !is_set {
            let cause = std::io::Error::last_os_error();
            return Err(Error::unusable(format!("cannot limit the worker's memory: {cause}")));
        }
    }
    Ok(())
}
