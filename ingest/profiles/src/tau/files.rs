//! Finds a folder's profiles.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use poplake_model::{Result, input};

use super::profile::SIGNATURE;
use crate::folder;

const METRIC_FOLDER: &str = "MULTI__";

/// The numbers in a profile's name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    /// The MPI rank, or -1 for a process that never calls `MPI_Init`.
    pub node: i32,
    pub context: u32,
    pub thread: u32,
}

/// The profiles of one metric.
pub type Files = BTreeMap<Id, PathBuf>;

/// A run of several metrics has a folder for each; a run of one has its files in the folder itself.
pub struct Found {
    pub in_metric_folders: Vec<Files>,
    pub in_folder_itself: Files,
}

pub fn find(folder: &Path) -> Result<Found> {
    let entries = folder::list(folder)?;
    let mut in_metric_folders = Vec::new();
    for (_, path) in entries.iter().filter(|(name, path)| name.starts_with(METRIC_FOLDER) && path.is_dir()) {
        in_metric_folders.push(profiles_among(folder::list(path)?));
    }
    in_metric_folders.retain(|files| !files.is_empty());
    Ok(Found { in_metric_folders, in_folder_itself: profiles_among(entries) })
}

pub fn recognises(path: &Path) -> bool {
    if !path.is_dir() {
        return id(path).is_some() && begins_like_profile(path);
    }
    find(path).is_ok_and(|found| {
        let mut paths = found.in_metric_folders.iter().chain([&found.in_folder_itself]).flat_map(Files::values);
        paths.any(|path| begins_like_profile(path))
    })
}

/// Other subfolders, such as the `spawn-1` of spawned processes, hold other runs.
pub fn includes(input: &Path, other: &Path) -> bool {
    let folder = input.parent().filter(|_| id(input).is_some()).unwrap_or(input);
    let entry = other.strip_prefix(folder).ok().and_then(|below| below.iter().next());
    entry.is_some_and(|name| id(name.as_ref()).is_some() || name.to_string_lossy().starts_with(METRIC_FOLDER))
}

fn begins_like_profile(path: &Path) -> bool {
    input::peek(path, 256).is_ok_and(|start| start.trim().is_empty() || start.contains(SIGNATURE))
}

fn id(path: &Path) -> Option<Id> {
    let name = input::stem(path, "")?.to_ascii_lowercase();
    let mut numbers = name.strip_prefix("profile.")?.splitn(3, '.');
    Some(Id {
        node: numbers.next()?.parse().ok()?,
        context: numbers.next()?.parse().ok()?,
        thread: numbers.next()?.parse().ok()?,
    })
}

fn profiles_among(entries: BTreeMap<String, PathBuf>) -> Files {
    let mut files: Files = entries.into_values().filter_map(|path| Some((id(&path)?, path))).collect();
    // Beside ranks, node -1 is a launcher or a script.
    if files.keys().any(|id| id.node >= 0) {
        files.retain(|id, _| id.node >= 0);
    }
    files
}
