//! `serve`: the lake over HTTP and the PostgreSQL protocol, and an inbox that feeds it.
//!
//! This process never runs a client's SQL and reads no trace. Either may take any amount of memory, so each query,
//! connection and ingest gets a worker process, which fails alone.

mod assignment;
mod http;
mod inbox;
mod ingesting;
mod jobs;
mod limits;
mod options;
mod postgres;
mod service;
mod spawn;
mod worker;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

pub use options::ServeOptions;
use poplake_lake::Store;
use service::Service;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
pub use worker::work;

use crate::output::{print, say};
use crate::{Error, Lake, Result, Settings, signals};

/// After the last request is handled, clients have this long to fetch their answers.
const LAST_CALL: Duration = Duration::from_secs(5);

/// Serves until a signal comes, and then finishes the work in hand unless a second one does.
pub async fn run(options: ServeOptions, location: &str, settings: &Settings) -> Result<()> {
    let service = Arc::new(Service::open(&options, location, settings).await?);
    let inbox = options.inbox.as_deref().map(Store::open).transpose()?;
    let web = bind(options.listen).await?;

    let mut background = JoinSet::new();
    if let Some(address) = options.postgres {
        let (listener, address) = bind(address).await?;
        say(format!("serving postgresql://{address}"));
        background.spawn(postgres::accept(Arc::clone(&service), listener));
    }
    if let Some(inbox) = inbox {
        background.spawn(inbox::watch(Arc::clone(&service), inbox, options.poll.duration()));
    }
    let signals = async {
        signals::stop().await;
        say("stopping once the work in hand is done");
        service.stopping.cancel();
        signals::stop().await;
    };
    let serving = async {
        let (listener, address) = web;
        say(format!("serving http://{address}"));
        serve_http(&service, listener).await;
        background.join_all().await;
        service.work_in_hand.wait().await;
    };
    tokio::select! {
        // The signals are listened for before the address is announced.
        biased;
        () = signals => Err(Error::Interrupted),
        () = serving => Ok(()),
    }
}

/// Serves a lake for its explorer alone, until the future is dropped. It takes no uploads.
pub async fn view(lake: Lake, run: Option<&str>, address: SocketAddr) -> Result<()> {
    let location = &lake.existing().await?.store.location;
    let service = Arc::new(Service::open(&ServeOptions::for_viewing(), location, &lake.settings).await?);
    let explorer = service.explorers.open(&service.lake, run).await?;
    let (listener, address) = bind(address).await?;
    print(format!("http://{address}/view?run={}", explorer.run_id()))?;
    say("open that address in a browser; Ctrl-C stops");
    serve_http(&service, listener).await;
    Ok(())
}

async fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr)> {
    let failed = |cause| Error::unusable(format!("cannot listen on {address}: {cause}"));
    let listener = TcpListener::bind(address).await.map_err(failed)?;
    let bound = listener.local_addr().map_err(failed)?;
    Ok((listener, bound))
}

/// A client that neither finishes its request nor reads its answer does not keep the service from stopping.
async fn serve_http(service: &Arc<Service>, listener: TcpListener) {
    let server = axum::serve(listener, http::router(Arc::clone(service)));
    let server = server.with_graceful_shutdown(service.stopping.clone().cancelled_owned());
    let only_stragglers_are_left = async {
        service.stopping.cancelled().await;
        service.work_in_hand.wait().await;
        tokio::time::sleep(LAST_CALL).await;
    };
    tokio::select! {
        _ = server.into_future() => {}
        () = only_stragglers_are_left => {}
    }
}
