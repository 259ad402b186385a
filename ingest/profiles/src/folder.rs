//! Listing and naming folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use poplake_model::{Error, Result};

/// The entries by name.
pub fn list(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let named = |entry: std::fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| entry.map(named)).collect());
    entries.map_err(|cause| Error::unreadable(folder, cause))
}

/// The folder's own name, even if it was given as `.`.
pub fn name(folder: &Path) -> String {
    let resolved = folder.canonicalize().unwrap_or_default();
    folder.file_name().or(resolved.file_name()).unwrap_or(folder.as_os_str()).to_string_lossy().into_owned()
}
