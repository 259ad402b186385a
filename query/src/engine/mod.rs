//! One database over the lake's files, its catalog and the SQL library.
//!
//! Tables and views are planned when a query first names them, so opening a session costs nothing per run.

mod catalog_tables;
pub(crate) mod clip;
mod files;
mod resolver;
pub mod rows;
mod stores;

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::catalog::TableProvider;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::context::SQLOptions;
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::object_store::{ObjectStoreRegistry, ObjectStoreUrl};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};
use poplake_lake::schema::{self, Table};
use poplake_lake::{Entry, Lake};
use serde::de::DeserializeOwned;

use crate::Result;
use crate::library::Library;
pub use catalog_tables::run_row;
pub(crate) use files::LakeTable;
pub(crate) use resolver::{Measuring, Resolver};

/// Every lake has this address inside DataFusion, so no character of its real one needs escaping.
pub const LAKE_URL: &str = "poplake://lake";

/// Every table that is not a view.
pub fn table_docs() -> impl Iterator<Item = &'static Table> {
    schema::TABLES.into_iter().chain(catalog_tables::DERIVED)
}

/// What a user's SQL may do.
pub fn read_only() -> SQLOptions {
    SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false)
}

/// What all queries of one process share.
#[derive(Clone)]
pub struct Engine {
    pub lake: Lake,
    pub library: Arc<Library>,
    pub runtime: Arc<RuntimeEnv>,
    /// A context whose plans run on a cluster.
    pub cluster: Option<SessionContext>,
}

impl Engine {
    pub fn new(lake: Lake, library: Arc<Library>, memory_limit: Option<usize>) -> Result<Self> {
        let mut runtime = RuntimeEnvBuilder::new().with_object_store_registry(Arc::new(stores::Stores::default()));
        if let Some(limit) = memory_limit {
            runtime = runtime.with_memory_pool(Arc::new(FairSpillPool::new(limit)));
        }
        let engine = Self { lake, library, runtime: runtime.build_arc()?, cluster: None };
        engine.register(LAKE_URL, &engine.lake)?;
        Ok(engine)
    }

    pub(crate) fn register(&self, url: &str, lake: &Lake) -> Result<()> {
        let stores: &dyn ObjectStoreRegistry = self.runtime.object_store_registry.as_ref();
        stores.register_store(ObjectStoreUrl::parse(url)?.as_ref(), Arc::new(stores::NamedFiles(lake.store.clone())));
        Ok(())
    }

    /// A session over these runs, on the cluster if there is one.
    pub fn session(&self, runs: impl Into<Arc<[Entry]>>) -> Result<Session> {
        let config = SessionConfig::new().with_information_schema(true);
        let context = self.cluster.as_ref().map_or_else(|| self.context(config), fork);
        Session::new(context, Resolver::new(self.library.clone(), runs.into(), self.cluster.is_some(), None))
    }

    /// The same, always in this process.
    pub fn local_session(&self, runs: impl Into<Arc<[Entry]>>) -> Result<Session> {
        Self { cluster: None, ..self.clone() }.session(runs)
    }

    /// Makes an existing local context see these runs in place of whatever it saw.
    pub fn session_in(&self, context: &SessionContext, runs: impl Into<Arc<[Entry]>>) -> Result<Session> {
        Session::new(context.clone(), Resolver::new(self.library.clone(), runs.into(), false, None))
    }

    fn context(&self, config: SessionConfig) -> SessionContext {
        SessionContext::new_with_config_rt(config, Arc::clone(&self.runtime))
    }
}

/// A context with the same planner and settings, and a catalog of its own.
fn fork(context: &SessionContext) -> SessionContext {
    let state = context.state();
    let builder = SessionStateBuilder::new_from_existing(state.clone()).with_session_id(state.session_id().to_owned());
    let catalogs = Arc::new(datafusion::catalog::MemoryCatalogProviderList::new());
    let config = state.config().clone().with_create_default_catalog_and_schema(true);
    SessionContext::new_with_state(builder.with_catalog_list(catalogs).with_config(config).build())
}

#[derive(Clone)]
pub struct Session {
    pub context: SessionContext,
    resolver: Arc<Resolver>,
}

impl Session {
    pub(crate) fn new(context: SessionContext, resolver: Resolver) -> Result<Self> {
        let resolver = Arc::new(resolver.planning_with(&context));
        let defaults = context.copied_config().options().catalog.clone();
        let catalog = context
            .catalog(&defaults.default_catalog)
            .ok_or_else(|| crate::Error::Internal("no default catalog".into()))?;
        catalog.register_schema(&defaults.default_schema, resolver.clone())?;
        Ok(Self { context, resolver })
    }

    /// Plans a query that can change nothing and reach no file outside the lake.
    pub async fn query(&self, sql: &str) -> Result<DataFrame> {
        Ok(self.context.sql_with_options(sql, read_only()).await?)
    }

    pub async fn batches(&self, sql: &str) -> Result<Vec<RecordBatch>> {
        Ok(self.query(sql).await?.collect().await?)
    }

    pub async fn rows<T: DeserializeOwned>(&self, sql: &str) -> Result<Vec<T>> {
        rows::decode(&self.batches(sql).await?)
    }

    pub(crate) async fn view(&self, name: &str) -> Result<Vec<RecordBatch>> {
        self.resolver.evaluate(name).await
    }

    /// Puts a table in the place of whatever has its name.
    pub(crate) fn provide(&self, name: &str, table: Arc<dyn TableProvider>) {
        self.resolver.provide(name, table);
    }
}
