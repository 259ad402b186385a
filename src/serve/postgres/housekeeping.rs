//! Statements by which clients and pools tidy their session. A read-only one has nothing to save, undo or release.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::common::{DFSchema, ParamValues};
use datafusion::logical_expr::{EmptyRelation, LogicalPlan};
use datafusion::prelude::SessionContext;
use datafusion::sql::sqlparser::ast::Statement;
use datafusion_postgres::QueryHook;
use datafusion_postgres::hooks::HookClient;
use datafusion_postgres::pgwire::api::ClientInfo;
use datafusion_postgres::pgwire::api::results::{Response, Tag};
use datafusion_postgres::pgwire::error::PgWireResult;

pub struct Housekeeping;

fn tag(statement: &Statement) -> Option<Tag> {
    Some(Tag::new(match statement {
        Statement::Savepoint { .. } => "SAVEPOINT",
        Statement::ReleaseSavepoint { .. } => "RELEASE",
        Statement::Rollback { savepoint: Some(_), .. } => "ROLLBACK",
        Statement::Deallocate { name, .. } if name.value.eq_ignore_ascii_case("all") => "DEALLOCATE ALL",
        Statement::Deallocate { .. } => "DEALLOCATE",
        Statement::Close { .. } => "CLOSE CURSOR",
        Statement::UNLISTEN { .. } => "UNLISTEN",
        Statement::Reset(_) => "RESET",
        Statement::Discard { .. } => "DISCARD",
        _ => return None,
    }))
}

#[async_trait]
impl QueryHook for Housekeeping {
    async fn handle_simple_query(
        &self,
        statement: &Statement,
        _: &SessionContext,
        _: &mut dyn HookClient,
    ) -> Option<PgWireResult<Response>> {
        let tag = tag(statement)?;
        if matches!(statement, Statement::Rollback { .. }) {
            // Going back to a savepoint must mend a failed transaction, and only its end does that here.
            return Some(Ok(Response::TransactionEnd(tag)));
        }
        Some(Ok(Response::Execution(tag)))
    }

    async fn handle_extended_parse_query(
        &self,
        statement: &Statement,
        _: &SessionContext,
        _: &(dyn ClientInfo + Send + Sync),
    ) -> Option<PgWireResult<LogicalPlan>> {
        let no_rows = EmptyRelation { produce_one_row: false, schema: Arc::new(DFSchema::empty()) };
        tag(statement).map(|_| Ok(LogicalPlan::EmptyRelation(no_rows)))
    }

    async fn handle_extended_query(
        &self,
        statement: &Statement,
        _: &LogicalPlan,
        _: &ParamValues,
        context: &SessionContext,
        client: &mut dyn HookClient,
    ) -> Option<PgWireResult<Response>> {
        self.handle_simple_query(statement, context, client).await
    }
}
