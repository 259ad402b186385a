//! What every command starts from.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use poplake_lake::{Entry, Lake};
use poplake_query::engine::Engine;
use poplake_query::library::Library;
use poplake_query::select::link_replays;
use tempfile::TempDir;

use crate::cli::Global;
use crate::failure::{Result, at};
use crate::output::warn;

#[derive(Clone)]
pub struct Context {
    pub global: Global,
    pub interrupted: Arc<AtomicBool>,
    /// Held for reading by whatever has staged files to clean up.
    pub writing: Arc<tokio::sync::RwLock<()>>,
}

impl Context {
    pub fn new(global: Global) -> Self {
        Self { global, interrupted: Arc::default(), writing: Arc::default() }
    }

    /// The lake, which must exist, and its runs.
    pub async fn open(&self) -> Result<(Engine, Vec<Entry>)> {
        let engine = self.engine(Lake::open(&self.global.lake).await?)?;
        let runs = runs_of(&engine.lake).await?;
        Ok((engine, runs))
    }

    pub async fn open_or_new(&self) -> Result<Engine> {
        self.engine(Lake::open_or_new(&self.global.lake).await?)
    }

    /// A lake that lasts as long as the returned folder.
    pub async fn scratch(&self) -> Result<(Engine, TempDir)> {
        let folder = scratch_folder()?;
        Ok((self.engine(Lake::open_or_new(&folder.path().to_string_lossy()).await?)?, folder))
    }

    pub fn engine(&self, lake: Lake) -> Result<Engine> {
        Ok(Engine::new(lake, self.library()?, self.global.memory_limit.map(|bytes| bytes as usize))?)
    }

    pub fn library(&self) -> Result<Arc<Library>> {
        Ok(self.global.sql_dir.as_deref().map_or_else(|| Ok(Library::builtin()), Library::with_folder)?)
    }

    /// Sends the engine's queries to the cluster, if one is named.
    pub async fn connect(&self, engine: Engine) -> Result<Engine> {
        match &self.global.cluster {
            None => Ok(engine),
            #[cfg(feature = "cluster")]
            Some(address) => crate::cluster::connect(engine, address).await,
            #[cfg(not(feature = "cluster"))]
            Some(_) => Err(crate::failure::Failure::usage("this poplake was built without the `cluster` feature")),
        }
    }
}

/// In history order, with simulations linked.
pub async fn runs_of(lake: &Lake) -> Result<Vec<Entry>> {
    let mut catalog = lake.catalog().await?;
    catalog.unreadable.iter().for_each(|complaint| warn(format!("{complaint}; that run is left out")));
    link_replays(&mut catalog.runs);
    Ok(catalog.runs)
}

pub fn scratch_folder() -> Result<TempDir> {
    tempfile::Builder::new().prefix("poplake-").tempdir().map_err(at(&std::env::temp_dir()))
}
