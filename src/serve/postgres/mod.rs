//! The PostgreSQL protocol. The service accepts a connection, and a worker process talks to it.

mod cancel;
mod connection;
mod copy;
mod dialect;
mod functions;
mod housekeeping;
mod planner;
mod queries;

use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

pub use connection::converse;
use connection::dismiss;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::assignment::Task;
use super::service::Service;
use super::spawn::{QUERY_STOPPED, Worker, lost};
use crate::Result;
use crate::output::warn;

const MAX_CONNECTIONS: usize = 64;

pub async fn accept(service: Arc<Service>, listener: TcpListener) {
    let mut connections = JoinSet::new();
    while let Some(accepted) = service.stopping.run_until_cancelled(listener.accept()).await {
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((socket, _)) if connections.len() >= MAX_CONNECTIONS => {
                dismiss(socket, "there are too many connections").await;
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
    let assignment = service.assignment(Task::Postgres { limits: service.limits, token: service.token.clone() });
    let theirs = socket.as_fd().try_clone_to_owned().map_err(lost)?;
    if !Worker::start(&assignment, theirs).await?.wait().await?.success() {
        dismiss(socket, QUERY_STOPPED).await;
    }
    Ok(())
}
