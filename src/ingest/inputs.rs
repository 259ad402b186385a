//! Finds the inputs that an argument stands for, and what format each is in.

use std::path::{Path, PathBuf};

use poplake_lake::is_url;
use tempfile::TempDir;

use super::download::download;
use crate::context::scratch_folder;
use crate::failure::{Failure, Result, at};

/// Links can make a folder contain itself.
const MAX_FOLDER_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Paraver,
    Projections,
    Profile,
    Summary,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub path: PathBuf,
    /// What the user would call it.
    pub source: String,
    pub format: Format,
    pub bytes: u64,
}

/// An object-store URL is downloaded into a folder that `downloads` keeps.
pub async fn discover(argument: &str, downloads: &mut Vec<TempDir>) -> Result<Vec<Input>> {
    let mut path = PathBuf::from(argument);
    if is_url(argument) {
        let folder = scratch_folder()?;
        path = download(argument, folder.path()).await?;
        downloads.push(folder);
    }
    let mut found = Vec::new();
    if path.metadata().map_err(at(Path::new(argument)))?.is_dir() {
        search(&path, 0, &mut found)?;
    } else {
        // The Paraver reader says best what is wrong with a file that nobody recognises.
        found.push((path.clone(), format_of(&path).unwrap_or(Format::Paraver)));
    }
    if found.is_empty() {
        return Err(Failure::unusable(format!(
            "{argument}: the folder holds no trace, profile or result that poplake reads"
        )));
    }
    let input = |(found, format): (PathBuf, Format)| {
        let inside = found.strip_prefix(&path).unwrap_or(&found).to_string_lossy();
        let source = if inside.is_empty() {
            argument.to_owned()
        } else {
            format!("{}/{inside}", argument.trim_end_matches('/'))
        };
        let source = if is_url(argument) { source } else { found.to_string_lossy().into_owned() };
        // The size of a Projections run is not that of its .sts, so it is read alone.
        let bytes = if format == Format::Projections {
            u64::from(u32::MAX)
        } else {
            found.metadata().map_or(0, |metadata| metadata.len())
        };
        Input { path: found, source, format, bytes }
    };
    Ok(found.into_iter().map(input).collect())
}

fn format_of(path: &Path) -> Option<Format> {
    type Recogniser = fn(&Path) -> bool;
    let recognisers: [(Recogniser, Format); 5] = [
        (|path| poplake_paraver::has_trace_name(path) && !path.is_dir(), Format::Paraver),
        (poplake_paraver::recognises, Format::Paraver),
        (poplake_projections::recognises, Format::Projections),
        (poplake_profiles::recognises, Format::Profile),
        (poplake_summaries::recognises, Format::Summary),
    ];
    recognisers.into_iter().find(|(recognises, _)| recognises(path)).map(|(_, format)| format)
}

fn search(folder: &Path, depth: usize, found: &mut Vec<(PathBuf, Format)>) -> Result<()> {
    if let Some(format) = format_of(folder) {
        found.push((folder.to_owned(), format));
        return Ok(());
    }
    let entries = std::fs::read_dir(folder).map_err(at(folder))?.map(|entry| Ok(entry?.path()));
    let mut paths: Vec<PathBuf> = entries.collect::<std::io::Result<_>>().map_err(at(folder))?;
    paths.retain(|path| !path.file_name().unwrap_or_default().to_string_lossy().starts_with('.'));
    paths.sort();
    let (folders, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_dir());
    let mut here: Vec<_> = files.into_iter().filter_map(|path| format_of(&path).map(|format| (path, format))).collect();
    // Results that another tool wrote beside the traces describe the same runs.
    if here.iter().any(|(_, format)| *format == Format::Paraver) {
        here.retain(|(_, format)| *format != Format::Summary);
    }
    found.extend(here);
    let is_lake = |folder: &&PathBuf| folder.join("_poplake.json").exists();
    folders
        .iter()
        .filter(|folder| !is_lake(folder) && depth < MAX_FOLDER_DEPTH)
        .try_for_each(|folder| search(folder, depth + 1, found))
}
