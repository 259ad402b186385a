//! What all queries on one lake share.

use std::sync::Arc;

use datafusion::catalog::MemoryCatalogProviderList;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::prelude::SessionContext;
use poplake_lake::{Entry, Lake};
use poplake_model::MemoryBudget;

use super::memory::{Pool, fitting_config, merge_fan_in};
use super::optimizer::lean_context;
use super::resolver::{Measuring, Purpose};
use super::session::Session;
use super::stores::{LAKE_URL, NamedFiles, Stores};
use crate::Result;
use crate::library::Library;

/// Less than this is not worth spreading over cores; the views of a roll-up run side by side anyway.
const PARALLEL_BYTES: u64 = 2 << 20;

#[derive(Clone)]
pub struct Engine {
    pub lake: Lake,
    pub library: Arc<Library>,
    pub runtime: Arc<RuntimeEnv>,
    /// In bytes, for all of this engine's queries together.
    pub memory_limit: Option<usize>,
    /// What of that the replays' arrays may take.
    pub budget: MemoryBudget,
    /// A context whose plans run on a cluster.
    pub cluster: Option<SessionContext>,
}

impl Engine {
    pub fn new(lake: Lake, library: Arc<Library>, memory_limit: Option<usize>) -> Result<Self> {
        let mut runtime = RuntimeEnvBuilder::new().with_object_store_registry(Arc::new(Stores::default()));
        if let Some(limit) = memory_limit {
            runtime =
                runtime.with_memory_pool(Arc::new(Pool::new(limit))).with_max_spill_merge_fan_in(merge_fan_in(limit));
        }
        let budget = memory_limit.map(MemoryBudget::new).unwrap_or_default();
        let engine = Self { lake, library, runtime: runtime.build_arc()?, memory_limit, budget, cluster: None };
        engine.register(LAKE_URL, &engine.lake)?;
        Ok(engine)
    }

    pub(crate) fn register(&self, url: &str, lake: &Lake) -> Result<()> {
        let files = Arc::new(NamedFiles(lake.store.clone()));
        self.runtime.register_object_store(ObjectStoreUrl::parse(url)?.as_ref(), files);
        Ok(())
    }

    /// A session over these runs, on the cluster if there is one.
    pub fn session(&self, runs: impl Into<Arc<[Entry]>>) -> Result<Session> {
        match &self.cluster {
            Some(cluster) => {
                Session::new(fork(cluster), self.lake.clone(), self.library.clone(), runs.into(), Purpose::Cluster)
            }
            None => self.local_session(runs),
        }
    }

    /// The same, always in this process.
    pub fn local_session(&self, runs: impl Into<Arc<[Entry]>>) -> Result<Session> {
        let state = SessionStateBuilder::new()
            .with_config(fitting_config(&self.runtime).with_information_schema(true))
            .with_runtime_env(Arc::clone(&self.runtime))
            .with_default_features()
            .with_physical_optimizer_rules(poplake_overlap::rules());
        self.session_in(&SessionContext::new_with_state(state.build()), runs)
    }

    /// Makes an existing local context see these runs in place of whatever it saw.
    pub fn session_in(&self, context: &SessionContext, runs: impl Into<Arc<[Entry]>>) -> Result<Session> {
        Session::new(context.clone(), self.lake.clone(), self.library.clone(), runs.into(), Purpose::Local)
    }

    /// A session for the library's own views, which computes each `@stored` one once.
    pub(crate) fn roll_up_session(&self, runs: Arc<[Entry]>, measuring: Measuring) -> Result<Session> {
        let bytes: u64 = runs.iter().flat_map(Entry::files).map(|file| file.bytes).sum();
        let context = lean_context(Arc::clone(&self.runtime), bytes >= PARALLEL_BYTES);
        Session::new(context, self.lake.clone(), self.library.clone(), runs, Purpose::RollUp(measuring))
    }
}

/// A context with the same planner and settings, and a catalog of its own.
fn fork(context: &SessionContext) -> SessionContext {
    let state = context.state();
    let config = state.config().clone().with_create_default_catalog_and_schema(true);
    let session_id = state.session_id().to_owned();
    let forked = SessionStateBuilder::new_from_existing(state)
        .with_session_id(session_id)
        .with_catalog_list(Arc::new(MemoryCatalogProviderList::new()))
        .with_config(config);
    SessionContext::new_with_state(forked.build())
}
