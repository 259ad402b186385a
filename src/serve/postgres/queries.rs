//! Refuses what is no query, and brings the tables up to date for what is.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::common::ParamValues;
use datafusion::logical_expr::LogicalPlan;
use datafusion::prelude::SessionContext;
use datafusion::sql::sqlparser::ast::{CopyTarget, Statement};
use datafusion_postgres::QueryHook;
use datafusion_postgres::arrow_pg::datatypes::df::encode_dataframe;
use datafusion_postgres::hooks::HookClient;
use datafusion_postgres::pgwire::api::ClientInfo;
use datafusion_postgres::pgwire::api::portal::Format;
use datafusion_postgres::pgwire::api::results::Response;
use datafusion_postgres::pgwire::error::{ErrorInfo, PgWireError, PgWireResult};

use super::copy::copy_out;
use super::dialect;
use super::planner::Limited;
use crate::verbs::sql::Database;
use crate::{Error, Result};

const INSUFFICIENT_PRIVILEGE: &str = "42501";

pub struct Queries {
    pub database: Database,
    pub planner: Arc<Limited>,
}

impl Queries {
    /// Returns whether the statement reads tables.
    async fn admit(&self, statement: &Statement, context: &SessionContext) -> Result<bool> {
        match statement {
            Statement::Query(_) | Statement::Copy { to: true, target: CopyTarget::Stdout, .. } => {}
            Statement::Explain { statement, .. } if matches!(**statement, Statement::Query(_)) => {}
            // Clients set up their session this way; the engine's own settings would lift its limits.
            Statement::Set(_) if !statement.to_string().to_lowercase().contains("datafusion") => return Ok(false),
            Statement::ShowVariable { .. }
            | Statement::ShowTables { .. }
            | Statement::ShowColumns { .. }
            | Statement::StartTransaction { .. }
            | Statement::Commit { .. }
            | Statement::Rollback { .. } => return Ok(false),
            _ => return Err(Error::usage("the lake is read-only here: only queries are allowed")),
        }
        self.database.engine.session_in(context, self.database.runs().await?)?;
        Ok(true)
    }

    async fn plan_afresh(
        &self,
        statement: &Statement,
        values: &ParamValues,
        context: &SessionContext,
    ) -> Result<Option<LogicalPlan>> {
        if !self.admit(statement, context).await? {
            return Ok(None);
        }
        let plan = context.state().create_logical_plan(&statement.to_string()).await?;
        Ok(Some(context.state().optimize(&plan.replace_params_with_values(values)?)?))
    }
}

async fn rows(statement: &Statement, context: &SessionContext) -> PgWireResult<Response> {
    let frame = context.sql(&statement.to_string()).await.map_err(|cause| PgWireError::ApiError(cause.into()))?;
    Ok(Response::Query(encode_dataframe(frame, &Format::UnifiedText, None).await?))
}

fn refusal(failure: Error) -> PgWireError {
    PgWireError::UserError(Box::new(ErrorInfo::new("ERROR".into(), INSUFFICIENT_PRIVILEGE.into(), failure.to_string())))
}

#[async_trait]
impl QueryHook for Queries {
    async fn handle_simple_query(
        &self,
        statement: &Statement,
        context: &SessionContext,
        _: &mut dyn HookClient,
    ) -> Option<PgWireResult<Response>> {
        *self.planner.next_plan() = None;
        let answer = match (self.admit(statement, context).await, statement) {
            (Err(failure), _) => Err(failure),
            (Ok(_), Statement::Copy { source, options, legacy_options, .. }) => {
                copy_out(source, options, legacy_options, context).await
            }
            (Ok(_), _) => return Some(rows(&dialect::simplified(statement)?, context).await),
        };
        Some(answer.map_err(refusal))
    }

    async fn handle_extended_parse_query(
        &self,
        statement: &Statement,
        context: &SessionContext,
        _: &(dyn ClientInfo + Send + Sync),
    ) -> Option<PgWireResult<LogicalPlan>> {
        self.admit(statement, context).await.err().map(|failure| Err(refusal(failure)))
    }

    async fn handle_extended_query(
        &self,
        statement: &Statement,
        _: &LogicalPlan,
        values: &ParamValues,
        context: &SessionContext,
        _: &mut dyn HookClient,
    ) -> Option<PgWireResult<Response>> {
        let fresh = self.plan_afresh(statement, values, context).await;
        fresh.map(|plan| *self.planner.next_plan() = plan).err().map(|failure| Err(refusal(failure)))
    }
}
