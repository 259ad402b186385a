//! Queries over a fixed set of runs.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::catalog::TableProvider;
use datafusion::error::DataFusionError;
use datafusion::prelude::{DataFrame, SessionContext};
use futures::TryStreamExt;
use poplake_lake::{Entry, Lake};
use serde::de::DeserializeOwned;

use super::resolver::{Purpose, Resolver};
use super::rows;
use super::stores::read_only;
use crate::library::{Library, codes};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Session {
    pub context: SessionContext,
    resolver: Arc<Resolver>,
    is_on_cluster: bool,
}

impl Session {
    pub(super) fn new(
        context: SessionContext,
        lake: Lake,
        library: Arc<Library>,
        runs: Arc<[Entry]>,
        purpose: Purpose,
    ) -> Result<Self> {
        let is_on_cluster = matches!(purpose, Purpose::Cluster);
        let resolver = Resolver::install(&context, lake, library, runs, purpose)?;
        Ok(Self { context, resolver, is_on_cluster })
    }

    /// Plans a query that can change nothing and reach no file outside the lake.
    pub async fn query(&self, sql: &str) -> Result<DataFrame> {
        Ok(self.context.sql_with_options(&codes::fill_in(sql), read_only()).await?)
    }

    /// The error for a failure while one of its queries runs.
    pub fn failure(&self, error: DataFusionError) -> Error {
        if self.is_on_cluster { Error::Cluster(error.find_root().strip_backtrace()) } else { error.into() }
    }

    pub async fn batches(&self, sql: &str) -> Result<Vec<RecordBatch>> {
        self.query(sql).await?.collect().await.map_err(|error| self.failure(error))
    }

    /// Matches columns to fields by name.
    pub async fn rows<T: DeserializeOwned>(&self, sql: &str) -> Result<Vec<T>> {
        rows::decode(&self.batches(sql).await?)
    }

    /// Streams a query's result through `take`.
    pub async fn for_each_batch<E: From<Error>>(
        &self,
        sql: &str,
        mut take: impl FnMut(&RecordBatch) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut batches = self.query(sql).await?.execute_stream().await.map_err(|error| self.failure(error))?;
        while let Some(batch) = batches.try_next().await.map_err(|error| self.failure(error))? {
            take(&batch)?;
        }
        Ok(())
    }

    /// A view's rows, in its own order. One that no run needs is not even planned.
    pub(crate) async fn view(&self, name: &str) -> Result<Vec<RecordBatch>> {
        self.resolver.evaluate(name).await
    }

    pub(crate) async fn table(&self, name: &str) -> Result<Arc<dyn TableProvider>> {
        Ok(self.context.table_provider(name).await?)
    }

    /// Puts a view in the place of another.
    pub(crate) async fn substitute(&self, name: &str, view: &str) -> Result<()> {
        self.provide(name, self.table(view).await?);
        Ok(())
    }

    /// Puts a table in the place of whatever has its name.
    pub(crate) fn provide(&self, name: &str, table: Arc<dyn TableProvider>) {
        self.resolver.provide(name, table);
    }
}
