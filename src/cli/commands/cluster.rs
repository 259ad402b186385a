//! Ballista's scheduler and executors. poplake starts them itself, so that they reach the lake with its credential
//! handling and can reach nothing else.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::Arc;

use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::start_server;
use clap::Subcommand;
use datafusion::execution::SessionStateBuilder;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cluster::{SILENCE, host_and_port};
use crate::output::{say, warn};
use crate::{Error, Lake, Result, Size, scratch};

const HEARTBEAT_SECONDS: u64 = 2;

#[derive(Subcommand)]
pub enum Role {
    /// Plans queries and hands their tasks to executors
    #[command(after_help = "Example: poplake cluster scheduler --lake /scratch/lake")]
    Scheduler {
        /// Ballista has no authentication, so any other than a loopback address needs a trusted network
        #[arg(long, default_value = "127.0.0.1:50050", value_name = "HOST:PORT")]
        listen: String,
    },
    /// Runs tasks on all cores of one node
    #[command(after_help = "Example: poplake cluster executor --scheduler df://127.0.0.1:50050 --lake /scratch/lake")]
    Executor {
        #[arg(
            long,
            default_value = "df://127.0.0.1:50050",
            value_name = "df://HOST:PORT",
            help = "The scheduler to work for"
        )]
        scheduler: String,
        /// The address at which the scheduler, clients and other executors reach this one
        #[arg(long, default_value = "127.0.0.1", value_name = "HOST")]
        listen: String,
    },
}

impl Role {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let lake = context.lake().await?;
        match self {
            Self::Scheduler { listen } => schedule(&lake, &listen).await?,
            Self::Executor { scheduler, listen } => execute(&lake, &scheduler, &listen).await?,
        }
        Ok(Exit::Done)
    }
}

async fn schedule(lake: &Lake, listen: &str) -> Result<()> {
    let address = resolve(listen).await?;
    let runtime = Arc::clone(&lake.engine.runtime);
    let session = move |config| {
        let state = ballista_core::utils::default_session_builder(config)?;
        Ok(SessionStateBuilder::new_from_existing(state).with_runtime_env(Arc::clone(&runtime)).build())
    };
    let config = SchedulerConfig {
        bind_host: address.ip().to_string(),
        external_host: address.ip().to_string(),
        bind_port: address.port(),
        executor_timeout_seconds: SILENCE.as_secs(),
        no_executors_grace_period_seconds: SILENCE.as_secs(),
        expire_dead_executor_interval_seconds: HEARTBEAT_SECONDS,
        override_session_builder: Some(Arc::new(session)),
        ..SchedulerConfig::default()
    };
    let cluster = BallistaCluster::new_from_config(&config).await.map_err(Error::unusable)?;
    say(format!("scheduler on df://{address}"));
    start_server(cluster, address, Arc::new(config)).await.map_err(|cause| Error::unusable(cause).about(listen))
}

async fn execute(lake: &Lake, scheduler: &str, listen: &str) -> Result<()> {
    let (scheduler_host, scheduler_port) = host_and_port(scheduler)?;
    let host = resolve(&format!("{listen}:0")).await?.ip();
    let [port, grpc_port] = free_ports(host).map_err(|cause| Error::unusable(cause).about(listen))?;
    let folder = scratch::folder()?;
    let runtime = Arc::clone(&lake.engine.runtime);
    let config = ExecutorProcessConfig {
        bind_host: host.to_string(),
        external_host: Some(host.to_string()),
        port,
        grpc_port,
        scheduler_host,
        scheduler_port,
        scheduler_connect_timeout_seconds: 60,
        work_dir: Some(folder.path().to_string_lossy().into_owned()),
        executor_heartbeat_interval_seconds: HEARTBEAT_SECONDS,
        memory_pool_size: lake.settings.memory_limit.map(|Size(bytes)| bytes),
        override_runtime_producer: Some(Arc::new(move |_| Ok(Arc::clone(&runtime)))),
        ..ExecutorProcessConfig::default()
    };
    say(format!("executor on {host}:{port}, working for {scheduler}"));
    start_executor_process(Arc::new(config)).await.map_err(|cause| Error::unusable(cause).about(scheduler))
}

async fn resolve(address: &str) -> Result<SocketAddr> {
    let found = tokio::net::lookup_host(address).await.map_err(|cause| Error::usage(cause).about(address))?.min();
    let found = found.ok_or_else(|| Error::usage("no such host").about(address))?;
    if !found.ip().is_loopback() {
        warn(format!("whoever reaches {} can read the lake and run queries", found.ip()));
    }
    Ok(found)
}

/// Ballista announces its ports before it binds them, so it cannot be given port 0.
fn free_ports(host: IpAddr) -> std::io::Result<[u16; 2]> {
    let (first, second) = (TcpListener::bind((host, 0))?, TcpListener::bind((host, 0))?);
    Ok([first.local_addr()?.port(), second.local_addr()?.port()])
}
