//! One PostgreSQL connection, inside its worker process.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::SessionContext;
use datafusion_postgres::datafusion_pg_catalog::pg_catalog::context::EmptyContextProvider;
use datafusion_postgres::datafusion_pg_catalog::setup_pg_catalog;
use datafusion_postgres::hooks::set_show::SetShowHook;
use datafusion_postgres::hooks::transactions::TransactionStatementHook;
use datafusion_postgres::pgwire::api::auth::cleartext::CleartextPasswordAuthStartupHandler;
use datafusion_postgres::pgwire::api::auth::noop::NoopStartupHandler;
use datafusion_postgres::pgwire::api::auth::{
    AuthSource, DefaultServerParameterProvider, LoginInfo, Password, StartupHandler,
};
use datafusion_postgres::pgwire::api::cancel::CancelHandler;
use datafusion_postgres::pgwire::api::query::{ExtendedQueryHandler, SimpleQueryHandler};
use datafusion_postgres::pgwire::api::{ConnectionManager, PgWireServerHandlers, PidSecretKeyGenerator};
use datafusion_postgres::pgwire::error::{ErrorInfo, PgWireResult};
use datafusion_postgres::pgwire::messages::Message;
use datafusion_postgres::pgwire::messages::response::ErrorResponse;
use datafusion_postgres::pgwire::tokio::process_socket;
use datafusion_postgres::{DfSessionService, QueryHook};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::cancel::{self, Forwarder, OwnKey};
use super::functions;
use super::housekeeping::Housekeeping;
use super::planner::Limited;
use super::queries::Queries;
use crate::Result;
use crate::serve::limits::Limits;
use crate::verbs::sql::Database;

/// How long a client that is turned away may take to hear why.
const FAREWELL: Duration = Duration::from_secs(2);

pub async fn converse(socket: TcpStream, database: Database, limits: Limits, token: Option<String>) -> Result<()> {
    let queries = Arc::new(session(database, limits)?);
    let connections = cancel::listen();
    let ended = match token {
        Some(token) => {
            let login =
                CleartextPasswordAuthStartupHandler::new(Token(token), DefaultServerParameterProvider::default())
                    .with_pid_secret_key_generator(Arc::new(OwnKey))
                    .with_connection_manager(connections);
            process_socket(socket, None, Handlers { queries, login: Arc::new(login) }).await
        }
        None => process_socket(socket, None, Handlers { queries, login: Arc::new(OpenDoor(connections)) }).await,
    };
    // A client that hangs up is no failure.
    ended.ok();
    Ok(())
}

/// Ends a connection with a reason that the client shows.
pub async fn dismiss(mut socket: TcpStream, reason: &str) {
    let mut bytes = bytes::BytesMut::new();
    if ErrorResponse::from(ErrorInfo::new("FATAL".into(), "53000".into(), reason.into())).encode(&mut bytes).is_ok() {
        tokio::time::timeout(FAREWELL, socket.write_all(&bytes)).await.ok();
    }
}

fn session(database: Database, limits: Limits) -> Result<DfSessionService> {
    let planner = Arc::new(Limited::new(limits));
    let state = SessionStateBuilder::new_from_existing(database.engine.local_session([])?.context.state());
    let context = Arc::new(SessionContext::new_with_state(state.with_query_planner(planner.clone()).build()));
    database.engine.session_in(&context, [])?;
    setup_pg_catalog(&context, "datafusion", EmptyContextProvider).map_err(|cause| *cause)?;
    functions::register(&context);
    let hooks: Vec<Arc<dyn QueryHook>> = vec![
        Arc::new(Housekeeping),
        Arc::new(Queries { database, planner }),
        Arc::new(SetShowHook),
        Arc::new(TransactionStatementHook),
    ];
    Ok(DfSessionService::new_with_hooks(context, hooks))
}

struct Handlers<L> {
    queries: Arc<DfSessionService>,
    login: Arc<L>,
}

impl<L: StartupHandler + 'static> PgWireServerHandlers for Handlers<L> {
    fn simple_query_handler(&self) -> Arc<impl SimpleQueryHandler> {
        Arc::clone(&self.queries)
    }

    fn extended_query_handler(&self) -> Arc<impl ExtendedQueryHandler> {
        Arc::clone(&self.queries)
    }

    fn startup_handler(&self) -> Arc<impl StartupHandler> {
        Arc::clone(&self.login)
    }

    fn cancel_handler(&self) -> Arc<impl CancelHandler> {
        Arc::new(Forwarder)
    }
}

/// The login of a service without a token.
struct OpenDoor(Arc<ConnectionManager>);

impl NoopStartupHandler for OpenDoor {
    fn connection_manager(&self) -> Option<Arc<ConnectionManager>> {
        Some(Arc::clone(&self.0))
    }

    fn pid_secret_key_generator(&self) -> &dyn PidSecretKeyGenerator {
        &OwnKey
    }
}

#[derive(Debug)]
struct Token(String);

#[async_trait]
impl AuthSource for Token {
    async fn get_password(&self, _: &LoginInfo) -> PgWireResult<Password> {
        Ok(Password::new(None, self.0.clone().into_bytes()))
    }
}
