//! Cancel requests. One comes on a connection of its own, and so to another worker than the query that it is meant
//! for. That worker passes its secret on to the process that it names.

use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion_postgres::pgwire::api::cancel::CancelHandler;
use datafusion_postgres::pgwire::api::{
    ClientInfo, ConnectionManager, PidSecretKeyGenerator, RandomPidSecretKeyGenerator,
};
use datafusion_postgres::pgwire::messages::cancel::CancelRequest;
use datafusion_postgres::pgwire::messages::startup::SecretKey;

/// The protocol allows no longer one.
const LONGEST_SECRET: usize = 256;

/// Tells the client this process's id, with a random secret.
pub struct OwnKey;

impl PidSecretKeyGenerator for OwnKey {
    fn generate(&self, client: &dyn ClientInfo) -> (i32, SecretKey) {
        (own_id(), RandomPidSecretKeyGenerator::default().generate(client).1)
    }
}

/// The connection that is registered with the result has its queries cancelled on request.
pub fn listen() -> Arc<ConnectionManager> {
    let connections = Arc::new(ConnectionManager::new());
    // Queries work without it, and end at their time limit.
    let Ok(socket) = address(own_id()).and_then(|own| UnixDatagram::bind_addr(&own)) else { return connections };
    let own = Arc::clone(&connections);
    // A thread of its own hears a request even while the query keeps all of the runtime's busy.
    std::thread::spawn(move || {
        let mut secret = [0; LONGEST_SECRET];
        while let Ok(length) = socket.recv(&mut secret) {
            futures::executor::block_on(own.cancel(own_id(), &SecretKey::Bytes(secret[..length].to_vec().into())));
        }
    });
    connections
}

pub struct Forwarder;

#[async_trait]
impl CancelHandler for Forwarder {
    /// The protocol has no answer to it, not even an error.
    async fn on_cancel_request(&self, request: CancelRequest) {
        let send = || {
            let address = address(request.pid)?;
            UnixDatagram::unbound()?.send_to_addr(&request.secret_key.to_bytes(), &address)
        };
        send().ok();
    }
}

fn own_id() -> i32 {
    std::process::id().cast_signed()
}

/// An abstract one, which leaves no file behind.
fn address(process_id: i32) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(format!("poplake-cancel-{process_id}"))
}
