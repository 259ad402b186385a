//! An opened lake: what every verb starts from.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use poplake_lake::Entry;
use poplake_query::engine::Engine;
use poplake_query::library::Library;
use poplake_query::select::{Condition, Selector, link_replays};
use tempfile::TempDir;
use tokio::sync::{RwLock, RwLockReadGuard};

use crate::{Error, Event, Listener, Result, Select, Size, scratch};

/// Opens a folder, or an `s3://`, `gs://` or `az://` URL, with the default [`Settings`].
pub async fn open(location: &str) -> Result<Lake> {
    Settings::default().open(location).await
}

/// How one lake is worked on. Other lakes of the process may have others.
#[derive(Clone, Default)]
pub struct Settings {
    /// Memory for sorting, the replay and queries, beyond which they spill to TMPDIR or fail.
    pub memory_limit: Option<Size>,
    /// A folder of `.sql` files with further views and metrics.
    pub sql_dir: Option<PathBuf>,
    /// A Ballista scheduler, as `df://HOST:PORT`, for `sql` and `recompute`.
    pub cluster: Option<String>,
    pub listener: Listener,
}

impl Settings {
    /// Creates nothing yet: the first ingest makes a lake that does not exist.
    pub async fn open(&self, location: &str) -> Result<Lake> {
        self.open_with(location, Arc::default()).await
    }

    pub(crate) async fn open_with(&self, location: &str, interruption: Arc<Interruption>) -> Result<Lake> {
        let storage = poplake_lake::Lake::open_or_new(location).await?;
        let memory_limit = self.memory_limit.map(|Size(bytes)| bytes as usize);
        let engine = Engine::new(storage, self.library()?, memory_limit)?;
        Ok(Lake { engine, settings: self.clone(), interruption, finds_structure: true, _scratch: None })
    }

    /// An empty lake that lasts as long as its clones do.
    pub(crate) async fn open_scratch(&self, interruption: Arc<Interruption>) -> Result<Lake> {
        let folder = scratch::folder()?;
        let lake = self.open_with(&folder.path().to_string_lossy(), interruption).await?;
        Ok(Lake { _scratch: Some(Arc::new(folder)), ..lake })
    }

    pub(crate) fn library(&self) -> Result<Arc<Library>> {
        match &self.sql_dir {
            Some(folder) => Ok(Library::with_folder(folder)?),
            None => Ok(Library::builtin()),
        }
    }
}

/// Runs, their tables and their results. Clones are cheap, and share one memory limit.
#[derive(Clone)]
pub struct Lake {
    pub(crate) engine: Engine,
    pub(crate) settings: Settings,
    pub(crate) interruption: Arc<Interruption>,
    /// Whether an ingest looks for loops, phases and causes.
    pub(crate) finds_structure: bool,
    _scratch: Option<Arc<TempDir>>,
}

impl Lake {
    /// Makes ingests on this lake and its clones stop, now and from now on. Returns once each of their runs is either
    /// committed or gone, for which they must still be polled.
    pub async fn interrupt(&self) {
        self.interruption.request().await;
    }

    /// The same lake, telling its events to another listener.
    pub fn with_listener(&self, listener: Listener) -> Lake {
        Lake { settings: Settings { listener, ..self.settings.clone() }, ..self.clone() }
    }

    pub(crate) async fn open_scratch(&self) -> Result<Lake> {
        let scratch = self.settings.open_scratch(Arc::clone(&self.interruption)).await?;
        Ok(Lake { finds_structure: self.finds_structure, ..scratch })
    }

    /// For runs that are read only to be replayed, and are not kept.
    pub(crate) fn without_structure(&self) -> Lake {
        Lake { finds_structure: false, ..self.clone() }
    }

    /// The files, for verbs that make no sense on a lake that does not exist.
    pub(crate) async fn existing(&self) -> Result<&poplake_lake::Lake> {
        let storage = &self.engine.lake;
        if !storage.exists() {
            // Another process may have made it since.
            poplake_lake::Lake::open(&storage.store.location).await?;
        }
        Ok(storage)
    }

    /// Every run, in history order, with simulations linked.
    pub(crate) async fn catalog(&self) -> Result<Vec<Entry>> {
        let mut catalog = self.existing().await?.catalog().await?;
        catalog.unreadable.iter().for_each(|unreadable| self.warn(unreadable));
        link_replays(&mut catalog.runs);
        Ok(catalog.runs)
    }

    /// For verbs that only read: a key that no run has is worth a warning.
    pub(crate) fn selector(&self, select: &Select, catalog: &[Entry]) -> Selector {
        self.warn_of_unknown_keys(&select.conditions, catalog);
        select.selector()
    }

    pub(crate) fn warn_of_unknown_keys(&self, conditions: &[Condition], catalog: &[Entry]) {
        for unknown in conditions.iter().filter_map(|condition| condition.check_key(catalog).err()) {
            self.warn(unknown);
        }
    }

    /// The engine, with its queries sent to the cluster if one is named.
    pub(crate) async fn engine_on_cluster(&self) -> Result<Engine> {
        match &self.settings.cluster {
            None => Ok(self.engine.clone()),
            #[cfg(feature = "cluster")]
            Some(address) => crate::cluster::connect(self.engine.clone(), address).await,
            #[cfg(not(feature = "cluster"))]
            Some(_) => Err(Error::usage("this poplake was built without the `cluster` feature")),
        }
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.settings.listener.tell(Event::Warning(&message.to_string()));
    }

    /// For results that have no place for a note of their own.
    pub(crate) fn warn_if_partial(&self, entry: &Entry) {
        if entry.manifest.facts.partial {
            self.warn(format!("{} is partial: its input was cut off", entry.manifest.name));
        }
    }

    /// Notes the failure of one input or run among several.
    pub(crate) fn fail(&self, error: Error, failures: &mut Vec<Error>) {
        if error != Error::Interrupted {
            self.settings.listener.tell(Event::Failure(&error));
        }
        failures.push(error);
    }
}

/// Lets a request to stop wait for whatever has staged files to commit or remove them.
#[derive(Default)]
pub(crate) struct Interruption {
    /// Readers look at it between chunks.
    pub flag: Arc<AtomicBool>,
    writers: RwLock<()>,
}

impl Interruption {
    pub async fn request(&self) {
        self.flag.store(true, Relaxed);
        drop(self.writers.write().await);
    }

    pub fn is_requested(&self) -> bool {
        self.flag.load(Relaxed)
    }

    /// Completes once a stop is requested.
    pub async fn requested(&self) {
        while !self.is_requested() {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
    }

    /// To be held while files are staged.
    pub async fn defer(&self) -> RwLockReadGuard<'_, ()> {
        self.writers.read().await
    }
}
