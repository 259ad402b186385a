//! Opens a lake, and creates it at the first write.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;

use crate::error::{Error, Result};
use crate::layout::{self, MARKER, SNAPSHOTS};
use crate::record::to_json;
use crate::store::Store;

/// Raised whenever an older poplake could misread the lake.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Marker {
    format_version: u32,
}

#[derive(Clone, Debug)]
pub struct Lake {
    pub store: Store,
    marked: Arc<OnceCell<()>>,
}

impl Lake {
    /// Opens a lake that exists.
    pub async fn open(location: &str) -> Result<Self> {
        let lake = Self::open_or_new(location).await?;
        if lake.exists() { Ok(lake) } else { Err(Error::NoLake { location: location.to_owned() }) }
    }

    /// Opens a lake, which the first write creates if need be.
    pub async fn open_or_new(location: &str) -> Result<Self> {
        let lake = Self { store: Store::open(location)?, marked: Arc::default() };
        lake.read_marker().await?;
        Ok(lake)
    }

    pub fn exists(&self) -> bool {
        self.marked.initialized()
    }

    /// Writes the marker, once the store has shown that it honours create-only puts.
    pub async fn create(&self) -> Result<()> {
        let create = async || {
            self.probe_create_only().await?;
            self.store.create(MARKER, to_json(&Marker { format_version: FORMAT_VERSION })).await.map(drop)
        };
        self.marked.get_or_try_init(create).await.copied()
    }

    async fn read_marker(&self) -> Result<()> {
        let Some(bytes) = self.store.get_if_exists(MARKER).await? else {
            // A missing bucket looks like a missing object, until it is listed.
            return self.store.list(SNAPSHOTS).await.map(drop);
        };
        let marker: Marker = serde_json::from_slice(&bytes).map_err(|cause| self.store.damaged(MARKER, cause))?;
        if marker.format_version > FORMAT_VERSION {
            let location = self.store.location.clone();
            return Err(Error::NewerFormat { location, version: marker.format_version, supported: FORMAT_VERSION });
        }
        self.marked.get_or_init(async || ()).await;
        Ok(())
    }

    async fn probe_create_only(&self) -> Result<()> {
        let probe = layout::new_draft();
        self.store.create(&probe, Vec::new()).await?;
        let overwrote = self.store.create(&probe, Vec::new()).await?;
        self.store.delete(&probe).await?;
        if overwrote {
            let cause = "the store ignores create-only puts (If-None-Match), so writers could overwrite each other";
            return Err(Error::Setup { location: self.store.location.clone(), cause: cause.to_owned() });
        }
        Ok(())
    }
}
