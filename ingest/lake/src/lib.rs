//! The Parquet lake: schemas, layout and commits.
//!
//! ```text
//! _poplake.json                        the format version
//! <table>/run=<id>/<attempt>-<n>.parquet
//! _summaries/run=<id>/<attempt>-0.json.zst
//! _manifests/<content hash>-<generation>.json   one create-only put of this commits a run
//! _edits/<content hash>-<generation>/<time>-<random>.json
//! _snapshots/<objects>-<random>.zst    a cache of manifests and edits, which names what it folded
//! _claims/<attempt>                    decides between a committing writer and `gc`
//! ```
//!
//! Nothing is ever overwritten. A run goes [`Staging`] (data files), then [`Lake::commit`] (claim, manifest).

mod catalog;
mod commit;
mod copy;
mod credentials;
mod encode;
mod error;
mod gc;
mod manifest;
pub mod schema;
mod staging;
mod store;
mod upload;
mod verify;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use catalog::Catalog;
pub use commit::Outcome;
pub use error::{Error, Result};
pub use gc::Garbage;
pub use manifest::{DataFile, Edit, Entry, Manifest, Results, SUMMARY};
pub use staging::Staging;
pub use store::{Store, is_url};
pub use verify::Problem;

/// Raised whenever an older poplake could misread the lake.
pub const FORMAT_VERSION: u32 = 1;
const MARKER: &str = "_poplake.json";

#[derive(Serialize, Deserialize)]
struct Marker {
    format_version: u32,
}

#[derive(Clone, Debug)]
pub struct Lake {
    pub store: Store,
    marked: Arc<tokio::sync::OnceCell<()>>,
}

impl Lake {
    /// Opens a lake that exists.
    pub async fn open(location: &str) -> Result<Self> {
        let lake = Self::open_or_new(location).await?;
        if lake.exists() {
            Ok(lake)
        } else {
            Err(Error::Unusable(format!("there is no lake at {location}; `poplake ingest` makes one")))
        }
    }

    /// Opens a lake, which the first write creates if need be.
    pub async fn open_or_new(location: &str) -> Result<Self> {
        let lake = Self { store: Store::open(location)?, marked: Arc::default() };
        lake.store.promptly(lake.read_marker()).await?;
        Ok(lake)
    }

    pub fn exists(&self) -> bool {
        self.marked.initialized()
    }

    async fn read_marker(&self) -> Result<()> {
        let Some(bytes) = self.store.get_if_exists(MARKER).await? else {
            // A missing bucket looks like a missing object, until it is listed.
            return self.store.list(catalog::SNAPSHOTS).await.map(drop);
        };
        let marker: Marker = serde_json::from_slice(&bytes).map_err(|cause| self.store.damaged(MARKER, cause))?;
        if marker.format_version > FORMAT_VERSION {
            return Err(Error::Unusable(format!(
                "{} has format version {}, and this poplake reads up to {FORMAT_VERSION}; install a newer one",
                self.store.location, marker.format_version
            )));
        }
        self.marked.get_or_init(async || ()).await;
        Ok(())
    }

    /// Writes the marker, once the store has shown that it honours create-only puts.
    pub async fn create(&self) -> Result<()> {
        let create = async || {
            let probe = format!("{}/probe-{}", store::TEMPORARY, manifest::random_id());
            self.store.create(&probe, Vec::new()).await?;
            let overwrote = self.store.create(&probe, Vec::new()).await?;
            self.store.delete(&probe).await?;
            if overwrote {
                let cause = "the store ignores create-only puts (If-None-Match), so writers could overwrite each other";
                return Err(Error::Unusable(format!("{}: {cause}", self.store.location)));
            }
            self.store.create(MARKER, manifest::to_json(&Marker { format_version: FORMAT_VERSION })).await.map(drop)
        };
        self.marked.get_or_try_init(create).await.copied()
    }
}
