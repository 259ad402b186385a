//! `serve`: the lake over HTTP and the PostgreSQL protocol, and an inbox that feeds it.
//!
//! This process never runs a client's SQL. Window operators bypass DataFusion's memory pool, so each query or
//! connection gets a worker process that can be capped and killed.

mod access;
mod http;
mod inbox;
mod jobs;
mod postgres;
mod upload;
mod worker;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use chrono::TimeDelta;
use clap::Args;
use poplake_lake::Store;
use poplake_query::engine::Engine;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::cli::units;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output::say;
pub use worker::Worker;

const TOKEN_VARIABLE: &str = "POPLAKE_TOKEN";
const DEFAULT_MEMORY_BYTES: u64 = 2 << 30;

#[derive(Args)]
pub struct Serve {
    /// Where to serve HTTP. Any other than a loopback address needs a token
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "IP:PORT")]
    listen: SocketAddr,
    /// Where to serve the PostgreSQL protocol; the token is the password
    #[arg(long, value_name = "IP:PORT")]
    postgres: Option<SocketAddr>,
    /// A file that holds the token [default: the variable POPLAKE_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Ingests each trace here once its sidecar NAME.labels appears
    #[arg(long, value_name = "DIR|URL")]
    inbox: Option<String>,
    /// How often to look in the inbox
    #[arg(long, value_parser = units::age, default_value = "30s", value_name = "AGE")]
    poll: TimeDelta,
    /// The largest upload
    #[arg(long, value_parser = units::bytes, default_value = "16GiB", value_name = "SIZE")]
    max_upload: u64,
    /// Queries and reports that may run at once; others wait
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..), value_name = "N")]
    max_queries: u16,
    #[command(flatten)]
    limits: worker::Limits,
}

/// What the handlers share.
struct Service {
    context: Context,
    engine: Engine,
    token: Option<String>,
    limits: worker::Limits,
    max_upload: u64,
    queries: Semaphore,
    jobs: jobs::Jobs,
    counters: Counters,
    stopping: CancellationToken,
}

#[derive(Default)]
struct Counters {
    requests: AtomicU64,
    queries: AtomicU64,
    failed_queries: AtomicU64,
    ingested_runs: AtomicU64,
    failed_ingests: AtomicU64,
}

fn count(counter: &AtomicU64, amount: usize) {
    counter.fetch_add(amount as u64, Ordering::Relaxed);
}

impl Serve {
    pub async fn run(self, context: &Context) -> Result<()> {
        let token = match &self.token_file {
            Some(file) => Some(poplake_model::input::read_text(file)?),
            None => std::env::var(TOKEN_VARIABLE).ok(),
        };
        let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        if let Some(open) = [self.listen]
            .into_iter()
            .chain(self.postgres)
            .find(|address| !address.ip().is_loopback() && token.is_none())
        {
            return Err(Failure::usage(format!(
                "serving on {open} needs a token: set {TOKEN_VARIABLE} or give --token-file"
            )));
        }
        let mut context = context.clone();
        context.global.memory_limit.get_or_insert(DEFAULT_MEMORY_BYTES);
        let engine = context.open_or_new().await?;
        engine.lake.create().await?;
        let inbox = self.inbox.as_deref().map(Store::open).transpose()?;
        let bind = async |address: SocketAddr| {
            TcpListener::bind(address)
                .await
                .map_err(|cause| Failure::unusable(format!("cannot listen on {address}: {cause}")))
        };
        let web = bind(self.listen).await?;
        let service = Arc::new(Service {
            context,
            engine,
            token,
            limits: self.limits,
            max_upload: self.max_upload,
            queries: Semaphore::new(self.max_queries.into()),
            jobs: jobs::Jobs::default(),
            counters: Counters::default(),
            stopping: CancellationToken::new(),
        });

        let mut background = tokio::task::JoinSet::new();
        if let Some(address) = self.postgres {
            let listener = bind(address).await?;
            say(format!("serving postgresql://{}", listener.local_addr()?));
            background.spawn(worker::accept_postgres(Arc::clone(&service), listener));
        }
        if let Some(inbox) = inbox {
            background.spawn(inbox::watch(Arc::clone(&service), inbox, self.poll.to_std().unwrap_or_default()));
        }
        let stopping = service.stopping.clone();
        tokio::spawn(async move {
            crate::stop_signal().await;
            say("stopping once the work in hand is done");
            stopping.cancel();
        });
        say(format!("serving http://{}", web.local_addr()?));
        let finish = async {
            axum::serve(web, http::router(Arc::clone(&service)))
                .with_graceful_shutdown(service.stopping.clone().cancelled_owned())
                .await?;
            background.join_all().await;
            service.jobs.finished().await;
            Ok(())
        };
        tokio::select! {
            outcome = finish => outcome,
            () = async { service.stopping.cancelled().await; crate::stop_signal().await } => Err(Failure::Interrupted),
        }
    }
}
