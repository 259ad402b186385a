//! The files that say what a trace's numbers mean.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use poplake_model::{Error, Footprint, ReadOptions, Result, input};

use crate::event_map::EventMap;
use crate::labels::Labels;
use crate::row_file::RowFile;

pub const EXTENSIONS: [&str; 2] = [".pcf", ".row"];

#[derive(Default)]
pub struct Companions {
    pub labels: Labels,
    /// Of the labels.
    pub footprint: Footprint,
    pub rows: RowFile,
    pub event_map: EventMap,
    /// Of the files that exist, for [`poplake_model::Run::settings`].
    pub digests: BTreeMap<String, String>,
}

impl Companions {
    pub fn read(trace: &Path, name: &str, options: &ReadOptions) -> Result<Self> {
        let [labels, rows] = EXTENSIONS;
        let mut found = Self::default();
        if let Some(path) = sibling(trace, name, labels) {
            let text = found.read_text(labels, &path)?;
            found.footprint = Footprint::of_names(input::lines(&text).count(), text.len());
            options.check_room(trace, found.footprint)?;
            found.labels = Labels::parse(&text);
        }
        if let Some(path) = sibling(trace, name, rows) {
            found.rows = RowFile::parse(&found.read_text(rows, &path)?);
        }
        if let Some(path) = &options.event_map {
            let text = found.read_text("event map", path)?;
            found.event_map = EventMap::parse(&text).map_err(|bad| Error::at_line(path, bad.line, bad.cause))?;
        }
        Ok(found)
    }

    fn read_text(&mut self, role: &str, path: &Path) -> Result<String> {
        let text = input::read_text(path)?;
        self.digests.insert(role.to_owned(), input::digest(&text));
        Ok(text)
    }
}

fn sibling(trace: &Path, name: &str, extension: &str) -> Option<PathBuf> {
    let spellings =
        [extension.to_owned(), extension.to_uppercase(), format!("{extension}.gz"), format!("{extension}.zst")];
    spellings.iter().map(|extension| trace.with_file_name(format!("{name}{extension}"))).find(|path| path.exists())
}
