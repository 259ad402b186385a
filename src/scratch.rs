//! Temporary folders, all under TMPDIR and of one prefix.

use tempfile::TempDir;

use crate::{Error, Result};

pub fn folder() -> Result<TempDir> {
    tempfile::Builder::new().prefix("poplake-").tempdir().map_err(Error::at(&std::env::temp_dir()))
}
