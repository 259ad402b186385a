//! Finds the inputs that an argument stands for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use poplake_lake::is_url;
use poplake_model::{Content, Reader};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::download::download;
use super::formats::{FALLBACK, reader_of};
use crate::{Error, Result, scratch};

/// Links can make a folder contain itself.
const MAX_FOLDER_DEPTH: usize = 8;

/// Where inputs lie, and what the user calls that place. For an upload the two differ.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub location: String,
    pub shown_as: String,
}

impl Origin {
    pub fn new(location: &str) -> Self {
        Self { location: location.to_owned(), shown_as: location.to_owned() }
    }
}

/// A file or folder on this disk that stands for a run.
#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    pub reader: &'static dyn Reader,
    pub bytes: u64,
    place: Arc<Place>,
}

impl Input {
    pub fn new(path: PathBuf, reader: &'static dyn Reader, place: Arc<Place>) -> Self {
        Self { bytes: reader.bytes_to_read(&path), path, reader, place }
    }

    /// What the user would call it.
    pub fn source(&self) -> String {
        self.place.show(&self.path)
    }

    /// Makes an error name this input, or the file of it that is at fault, as the user knows them.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::File { path, line, cause } => Error::File { path: self.place.show(path.as_ref()), line, cause },
            other => other.about(self.source()),
        }
    }
}

/// A local file or folder under the name that the user knows it by.
pub struct Place {
    pub local: PathBuf,
    pub shown_as: String,
    /// Keeps a download or a simulation until its inputs are read.
    pub _scratch: Option<TempDir>,
}

impl Place {
    /// A path at, below or beside this place.
    fn show(&self, path: &Path) -> String {
        let shown_as = Path::new(&self.shown_as);
        let shown = match path.strip_prefix(&self.local) {
            _ if self.local == shown_as => path.to_owned(),
            Ok(below) if below.as_os_str().is_empty() => shown_as.to_owned(),
            Ok(below) => shown_as.join(below),
            Err(_) => match self.local.parent().and_then(|folder| path.strip_prefix(folder).ok()) {
                Some(beside) => shown_as.with_file_name(beside),
                None => path.to_owned(),
            },
        };
        // An upload's folder has no other name than its own.
        let shown = if shown.as_os_str().is_empty() { path.file_name().unwrap_or_default() } else { shown.as_os_str() };
        shown.to_string_lossy().into_owned()
    }
}

pub async fn find(Origin { location, shown_as }: Origin) -> Result<Vec<Input>> {
    let place = Arc::new(if is_url(&location) {
        let folder = scratch::folder()?;
        Place { local: download(&location, folder.path()).await?, shown_as, _scratch: Some(folder) }
    } else {
        Place { local: location.into(), shown_as, _scratch: None }
    });
    let path = &place.local;
    if !path.metadata().map_err(Error::at(place.shown_as.as_ref()))?.is_dir() {
        return Ok(vec![Input::new(path.clone(), reader_of(path).unwrap_or(FALLBACK), Arc::clone(&place))]);
    }
    let mut found = Vec::new();
    search(path, 0, &place, &mut found)?;
    if found.is_empty() {
        return Err(Error::file(place.show(path), "the folder holds no trace, profile or result that poplake reads"));
    }
    Ok(found)
}

fn search(folder: &Path, depth: usize, place: &Arc<Place>, found: &mut Vec<Input>) -> Result<()> {
    let recognise = |path: &Path| Some(Input::new(path.to_owned(), reader_of(path)?, Arc::clone(place)));
    let (subfolders, files): (Vec<_>, Vec<_>) = visible_entries(folder)?.into_iter().partition(|path| path.is_dir());

    let whole = recognise(folder);
    let is_part_of_whole = |path: &Path| whole.as_ref().is_some_and(|whole| whole.reader.includes(folder, path));
    let mut here: Vec<Input> =
        files.iter().filter(|file| !is_part_of_whole(file)).filter_map(|file| recognise(file)).collect();
    // Results that another tool wrote beside traces describe the same runs.
    if here.iter().any(|input| input.reader.content() == Content::Trace) {
        here.retain(|input| input.reader.content() != Content::Summary);
    }
    here.splice(..0, whole.clone());

    let is_taken = |path: &Path| here.iter().any(|input| input.reader.includes(&input.path, path));
    let is_lake = |path: &Path| path.join("_poplake.json").exists();
    let unsearched: Vec<_> = subfolders.iter().filter(|path| !is_taken(path) && !is_lake(path)).collect();
    found.extend(here);
    if depth < MAX_FOLDER_DEPTH {
        unsearched.into_iter().try_for_each(|subfolder| search(subfolder, depth + 1, place, found))?;
    }
    Ok(())
}

fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(Error::at(folder))? {
        let entry = entry.map_err(Error::at(folder))?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
