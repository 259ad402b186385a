//! Opens the files of an archive.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use poplake_model::input::{self, Fingerprint};
use poplake_model::{Error, Result};

use crate::format::anchor::Anchor;
use crate::format::definitions::Definitions;
use crate::format::event_file::EventFile;
use crate::format::events::EVENT_FRAMINGS;
use crate::format::local::{LocalDefinitions, Mappings};
use crate::format::records::{DEFINITION_FRAMINGS, Records, WINDOW_BYTES};
use crate::paths;

/// The library allows no more than a chunk.
const MAX_ANCHOR_BYTES: u64 = 16 << 20;

pub struct Archive {
    pub anchor_path: PathBuf,
    pub anchor: Anchor,
    pub definitions: Definitions,
    /// Of the anchor and the global definitions.
    pub content_hash: String,
    location_folder: PathBuf,
}

impl Archive {
    pub fn open(anchor_path: &Path) -> Result<Self> {
        let mut anchor_bytes = Vec::new();
        let mut anchor_file = input::open(anchor_path, &Arc::default())?.take(MAX_ANCHOR_BYTES);
        anchor_file.read_to_end(&mut anchor_bytes).map_err(|cause| Error::unreadable(anchor_path, cause))?;
        let anchor = Anchor::parse(&anchor_bytes).map_err(|refusal| Error::input(anchor_path, refusal))?;

        let path = paths::definitions(anchor_path);
        let mut records = open_definitions(&path, &anchor)?
            .ok_or_else(|| Error::input(&path, "the archive's file of definitions is missing"))?;
        let definitions = Definitions::read(&mut records)?;
        check_whole(&records)?;
        if definitions.ticks_per_second == 0 {
            return Err(Error::input(&path, "the definitions do not say how fast the clock ticks"));
        }

        let mut fingerprint = Fingerprint::default();
        fingerprint.add(&anchor_bytes);
        fingerprint.add(records.content_hash().as_bytes());
        Ok(Self {
            anchor_path: anchor_path.to_owned(),
            anchor,
            definitions,
            content_hash: fingerprint.finish(),
            location_folder: paths::locations(anchor_path),
        })
    }

    /// With their content hash, or `None` if the location has no such file.
    pub fn local_definitions(&self, location: u64) -> Result<Option<(LocalDefinitions, String)>> {
        let path = self.local_definitions_path(location);
        let Some(mut records) = open_definitions(&path, &self.anchor)? else { return Ok(None) };
        let local = LocalDefinitions::read(&mut records)?;
        check_whole(&records)?;
        Ok(Some((local, records.content_hash())))
    }

    /// `None` if the location has no such file.
    pub fn events(&self, location: u64, mappings: Mappings, window_bytes: usize) -> Result<Option<EventFile>> {
        let path = self.events_path(location);
        let records = Records::open(&path, self.anchor.event_chunk_bytes, &EVENT_FRAMINGS, window_bytes);
        Ok(unless_missing(&path, records)?.map(|records| EventFile::new(records, mappings)))
    }

    pub fn events_path(&self, location: u64) -> PathBuf {
        self.location_folder.join(format!("{location}.evt"))
    }

    fn local_definitions_path(&self, location: u64) -> PathBuf {
        self.location_folder.join(format!("{location}.def"))
    }
}

fn open_definitions(path: &Path, anchor: &Anchor) -> Result<Option<Records>> {
    unless_missing(path, Records::open(path, anchor.definition_chunk_bytes, &DEFINITION_FRAMINGS, WINDOW_BYTES))
}

fn unless_missing(path: &Path, opened: std::io::Result<Records>) -> Result<Option<Records>> {
    match opened {
        Ok(records) => Ok(Some(records)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::unreadable(path, cause)),
    }
}

/// Events cannot be understood with a part of their definitions, so `--allow-partial` does not apply.
fn check_whole(records: &Records) -> Result<()> {
    if records.is_cut_off() {
        return Err(Error::input(records.path(), format!("the file is cut off ({})", records.cut_off_evidence())));
    }
    Ok(())
}
