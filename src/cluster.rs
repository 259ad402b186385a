//! Apache DataFusion Ballista. poplake starts the scheduler and the executors itself, so that they reach the lake
//! with its credential handling and can reach nothing else.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use ballista::prelude::{SessionConfigExt, SessionContextExt};
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use clap::Subcommand;
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use poplake_query::engine::Engine;

use crate::context::{Context, scratch_folder};
use crate::failure::{Failure, Result};
use crate::output::{say, warn};

const HEARTBEAT_SECONDS: u64 = 2;
/// An executor that is silent this long is given up, and a job without any fails after as long again.
const SILENCE_SECONDS: u64 = 10;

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
    pub async fn run(self, context: &Context) -> Result<()> {
        let runtime = context.open_or_new().await?.runtime;
        match self {
            Self::Scheduler { listen } => {
                let address = resolve(&listen).await?;
                let session = move |config| {
                    let state = ballista_core::utils::default_session_builder(config)?;
                    Ok(SessionStateBuilder::new_from_existing(state).with_runtime_env(Arc::clone(&runtime)).build())
                };
                let config = SchedulerConfig {
                    bind_host: address.ip().to_string(),
                    external_host: address.ip().to_string(),
                    bind_port: address.port(),
                    executor_timeout_seconds: SILENCE_SECONDS,
                    no_executors_grace_period_seconds: SILENCE_SECONDS,
                    expire_dead_executor_interval_seconds: HEARTBEAT_SECONDS,
                    override_session_builder: Some(Arc::new(session)),
                    ..SchedulerConfig::default()
                };
                let cluster = BallistaCluster::new_from_config(&config).await.map_err(Failure::unusable)?;
                say(format!("scheduler on df://{address}"));
                let served =
                    ballista_scheduler::scheduler_process::start_server(cluster, address, Arc::new(config)).await;
                served.map_err(|cause| Failure::unusable(format!("{listen}: {cause}")))
            }
            Self::Executor { scheduler, listen } => {
                let ((scheduler_host, scheduler_port), folder) = (parse(&scheduler)?, scratch_folder()?);
                let host = resolve(&format!("{listen}:0")).await?.ip();
                let [port, grpc_port] =
                    free_ports(host).map_err(|cause| Failure::unusable(format!("{listen}: {cause}")))?;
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
                    memory_pool_size: context.global.memory_limit,
                    override_runtime_producer: Some(Arc::new(move |_| Ok(Arc::clone(&runtime)))),
                    ..ExecutorProcessConfig::default()
                };
                say(format!("executor on {host}:{port}, working for {scheduler}"));
                start_executor_process(Arc::new(config))
                    .await
                    .map_err(|cause| Failure::unusable(format!("{scheduler}: {cause}")))
            }
        }
    }
}

/// An engine whose sessions plan here and run there.
pub async fn connect(engine: Engine, address: &str) -> Result<Engine> {
    let (host, port) = parse(address)?;
    let reached =
        tokio::time::timeout(Duration::from_secs(SILENCE_SECONDS), tokio::net::TcpStream::connect((host, port))).await;
    reached
        .map_err(std::io::Error::from)
        .flatten()
        .map_err(|cause| Failure::unusable(format!("no scheduler answers at {address}: {cause}")))?;
    let state = SessionStateBuilder::new()
        .with_config(SessionConfig::new_with_ballista())
        .with_runtime_env(Arc::clone(&engine.runtime));
    let context = SessionContext::remote_with_state(address, state.with_default_features().build()).await?;
    Ok(Engine { cluster: Some(context), ..engine })
}

fn parse(address: &str) -> Result<(String, u16)> {
    let url = url::Url::parse(address).ok().filter(|url| url.scheme() == "df");
    let parts = url.and_then(|url| Some((url.host_str()?.to_owned(), url.port()?)));
    parts.ok_or_else(|| Failure::usage(format!("{address}: expected df://HOST:PORT")))
}

async fn resolve(address: &str) -> Result<SocketAddr> {
    let found =
        tokio::net::lookup_host(address).await.map_err(|cause| Failure::usage(format!("{address}: {cause}")))?.min();
    let found = found.ok_or_else(|| Failure::usage(format!("{address}: no such host")))?;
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
