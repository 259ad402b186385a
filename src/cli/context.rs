//! What every command starts from.

use std::sync::Arc;

use super::flags::Global;
use crate::lake::Interruption;
use crate::{Lake, Result, Settings, output};

pub struct Context {
    pub location: String,
    pub settings: Settings,
    /// Shared by every lake that the command opens.
    interruption: Arc<Interruption>,
}

impl Context {
    pub fn new(global: Global) -> Self {
        let Global { lake, sql_dir, memory_limit, cluster } = global;
        let settings = Settings { memory_limit, sql_dir, cluster, listener: output::listener() };
        Self { location: lake, settings, interruption: Arc::default() }
    }

    /// The lake that `--lake` names.
    pub async fn lake(&self) -> Result<Lake> {
        self.open(&self.location).await
    }

    pub async fn open(&self, location: &str) -> Result<Lake> {
        self.settings.open_with(location, Arc::clone(&self.interruption)).await
    }

    /// An empty lake that goes when it is dropped.
    pub async fn scratch(&self) -> Result<Lake> {
        self.settings.open_scratch(Arc::clone(&self.interruption)).await
    }

    /// The lake for a verb that takes a stored run or a file. A file needs none, so `--lake` is then not touched.
    pub async fn lake_for(&self, target: &str) -> Result<Lake> {
        if crate::verbs::target::is_file(target) { self.scratch().await } else { self.lake().await }
    }

    pub async fn interrupt(&self) {
        self.interruption.request().await;
    }
}
