//! One PostgreSQL connection, inside its worker process.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::{DataFusionError, ParamValues};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use datafusion::prelude::SessionContext;
use datafusion::sql::sqlparser::ast::Statement;
use datafusion_postgres::datafusion_pg_catalog::pg_catalog::context::EmptyContextProvider;
use datafusion_postgres::datafusion_pg_catalog::setup_pg_catalog;
use datafusion_postgres::hooks::HookClient;
use datafusion_postgres::hooks::set_show::SetShowHook;
use datafusion_postgres::hooks::transactions::TransactionStatementHook;
use datafusion_postgres::pgwire::api::auth::cleartext::CleartextPasswordAuthStartupHandler;
use datafusion_postgres::pgwire::api::auth::{
    AuthSource, DefaultServerParameterProvider, LoginInfo, Password, StartupHandler,
};
use datafusion_postgres::pgwire::api::query::{ExtendedQueryHandler, SimpleQueryHandler};
use datafusion_postgres::pgwire::api::results::Response;
use datafusion_postgres::pgwire::api::{ClientInfo, NoopHandler, PgWireServerHandlers};
use datafusion_postgres::pgwire::error::{ErrorInfo, PgWireError, PgWireResult};
use datafusion_postgres::pgwire::messages::Message;
use datafusion_postgres::pgwire::messages::response::ErrorResponse;
use datafusion_postgres::pgwire::tokio::process_socket;
use datafusion_postgres::{DfSessionService, QueryHook};
use futures::TryStreamExt;
use poplake_query::engine::read_only;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::serve::limits::Limits;
use crate::verbs::sql::{Database, check_row_count};
use crate::{Error, Result};

/// A query that never yields cannot be cancelled; this long after its limit, the process ends instead.
const LAST_CALL: Duration = Duration::from_secs(2);

pub async fn converse(socket: TcpStream, database: Database, limits: Limits, token: Option<String>) -> Result<()> {
    let planner = Arc::new(Limited { limits, replanned: Mutex::default() });
    let state = SessionStateBuilder::new_from_existing(database.engine.local_session([])?.context.state());
    let context = Arc::new(SessionContext::new_with_state(state.with_query_planner(planner.clone()).build()));
    database.engine.session_in(&context, [])?;
    setup_pg_catalog(&context, "datafusion", EmptyContextProvider).map_err(|cause| *cause)?;
    let hooks: Vec<Arc<dyn QueryHook>> =
        vec![Arc::new(Gate { database, planner }), Arc::new(SetShowHook), Arc::new(TransactionStatementHook)];
    let queries = Arc::new(DfSessionService::new_with_hooks(context, hooks));
    let ended = match token {
        Some(token) => {
            let login =
                CleartextPasswordAuthStartupHandler::new(Token(token), DefaultServerParameterProvider::default());
            process_socket(socket, None, Handlers { queries, login: Arc::new(login) }).await
        }
        None => process_socket(socket, None, Handlers { queries, login: Arc::new(NoopHandler) }).await,
    };
    // A client that hangs up is no failure.
    ended.ok();
    Ok(())
}

/// Ends a connection with a reason that the client shows.
pub async fn dismiss(mut socket: TcpStream, reason: &str) {
    let mut bytes = bytes::BytesMut::new();
    if ErrorResponse::from(ErrorInfo::new("FATAL".into(), "53000".into(), reason.into())).encode(&mut bytes).is_ok() {
        tokio::time::timeout(LAST_CALL, socket.write_all(&bytes)).await.ok();
    }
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
}

#[derive(Debug)]
struct Token(String);

#[async_trait]
impl AuthSource for Token {
    async fn get_password(&self, _: &LoginInfo) -> PgWireResult<Password> {
        Ok(Password::new(None, self.0.clone().into_bytes()))
    }
}

/// Runs each plan to its end under the limits, whichever way it arrived.
#[derive(Debug)]
struct Limited {
    limits: Limits,
    /// Takes the place of the next plan. A prepared statement's own plan names the files of when it was prepared.
    replanned: Mutex<Option<LogicalPlan>>,
}

#[async_trait]
impl QueryPlanner for Limited {
    async fn create_physical_plan(
        &self,
        plan: &LogicalPlan,
        state: &dyn Session,
    ) -> Result<Arc<dyn ExecutionPlan>, DataFusionError> {
        let replanned = self.replanned.lock().unwrap_or_else(PoisonError::into_inner).take();
        let plan = replanned.as_ref().unwrap_or(plan);
        read_only().verify_plan(plan)?;
        let (_running, ended) = std::sync::mpsc::channel::<()>();
        let deadline = self.limits.query_timeout.duration().saturating_add(LAST_CALL);
        std::thread::spawn(move || {
            if ended.recv_timeout(deadline) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                std::process::exit(3);
            }
        });
        let run = async {
            let mut stream = execute_stream(
                DefaultPhysicalPlanner::default().create_physical_plan(plan, state).await?,
                state.task_ctx(),
            )?;
            let (mut batches, mut rows) = (Vec::new(), 0);
            while let Some(batch) = stream.try_next().await? {
                rows += batch.num_rows();
                check_row_count(rows, self.limits.max_rows)?;
                batches.push(batch);
            }
            Ok(MemorySourceConfig::try_new_exec(&[batches], stream.schema(), None)?)
        };
        Ok(self.limits.within_time(run).await.map_err(|failure| DataFusionError::Execution(failure.to_string()))?)
    }
}

/// Sees every statement first: refuses what is no query, and brings the tables up to date for what is.
struct Gate {
    database: Database,
    planner: Arc<Limited>,
}

impl Gate {
    /// Returns whether the statement reads tables.
    async fn admit(&self, statement: &Statement, context: &SessionContext) -> Result<bool> {
        match statement {
            Statement::Query(_) => {}
            Statement::Explain { statement, .. } if matches!(**statement, Statement::Query(_)) => {}
            // Clients set up their session this way; the engine's own settings would lift its limits.
            Statement::Set(_) if !statement.to_string().to_lowercase().contains("datafusion") => return Ok(false),
            Statement::ShowVariable { .. }
            | Statement::ShowTables { .. }
            | Statement::ShowColumns { .. }
            | Statement::Deallocate { .. } => return Ok(false),
            Statement::StartTransaction { .. } | Statement::Commit { .. } | Statement::Rollback { .. } => {
                return Ok(false);
            }
            _ => return Err(Error::usage("the lake is read-only here: only queries are allowed")),
        }
        self.database.engine.session_in(context, self.database.runs().await?)?;
        Ok(true)
    }
}

fn refusal<T>(outcome: Result<impl Sized>) -> Option<PgWireResult<T>> {
    outcome.err().map(|failure| {
        Err(PgWireError::UserError(Box::new(ErrorInfo::new("ERROR".into(), "42501".into(), failure.to_string()))))
    })
}

#[async_trait]
impl QueryHook for Gate {
    async fn handle_simple_query(
        &self,
        statement: &Statement,
        context: &SessionContext,
        _: &mut dyn HookClient,
    ) -> Option<PgWireResult<Response>> {
        self.planner.replanned.lock().unwrap_or_else(PoisonError::into_inner).take();
        refusal(self.admit(statement, context).await)
    }

    async fn handle_extended_parse_query(
        &self,
        statement: &Statement,
        context: &SessionContext,
        _: &(dyn ClientInfo + Send + Sync),
    ) -> Option<PgWireResult<LogicalPlan>> {
        refusal(self.admit(statement, context).await)
    }

    async fn handle_extended_query(
        &self,
        statement: &Statement,
        _: &LogicalPlan,
        values: &ParamValues,
        context: &SessionContext,
        _: &mut dyn HookClient,
    ) -> Option<PgWireResult<Response>> {
        let replan = async {
            let mut fresh = None;
            if self.admit(statement, context).await? {
                let plan = context
                    .state()
                    .create_logical_plan(&statement.to_string())
                    .await?
                    .replace_params_with_values(values)?;
                fresh = Some(context.state().optimize(&plan)?);
            }
            *self.planner.replanned.lock().unwrap_or_else(PoisonError::into_inner) = fresh;
            Ok(())
        };
        refusal(replan.await)
    }
}
