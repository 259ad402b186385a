//! The client's side of Apache DataFusion Ballista.

use std::sync::Arc;
use std::time::Duration;

use ballista::prelude::{SessionConfigExt, SessionContextExt};
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use poplake_query::engine::Engine;
use tokio::net::TcpStream;

use crate::{Error, Result};

/// A scheduler or an executor that is silent this long is given up.
pub const SILENCE: Duration = Duration::from_secs(10);

/// An engine whose sessions plan here and run there.
pub async fn connect(engine: Engine, address: &str) -> Result<Engine> {
    let reached = tokio::time::timeout(SILENCE, TcpStream::connect(host_and_port(address)?)).await;
    if let Err(cause) = reached.map_err(std::io::Error::from).flatten() {
        return Err(Error::unusable(format!("no scheduler answers at {address}: {cause}")));
    }
    let state = SessionStateBuilder::new()
        .with_config(SessionConfig::new_with_ballista())
        .with_runtime_env(Arc::clone(&engine.runtime))
        .with_default_features()
        .build();
    let context = SessionContext::remote_with_state(address, state).await?;
    Ok(Engine { cluster: Some(context), ..engine })
}

pub fn host_and_port(address: &str) -> Result<(String, u16)> {
    let url = url::Url::parse(address).ok().filter(|url| url.scheme() == "df");
    let parts = url.and_then(|url| Some((url.host_str()?.to_owned(), url.port()?)));
    parts.ok_or_else(|| Error::usage(format!("{address}: expected df://HOST:PORT")))
}
