//! Files that appear whole or not at all.

use std::fs::Permissions;
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use poplake_lake::{Store, is_url};
use poplake_report::File;
use tempfile::TempPath;

use crate::{Error, Result};

/// Writes files into a folder or under a bucket prefix. In a folder, none replaces its predecessor until all are whole.
pub async fn publish(location: &str, files: Vec<File>) -> Result<()> {
    if is_url(location) {
        let store = Store::open(location)?;
        for file in files {
            store.put(&file.name, file.bytes).await?;
        }
        return Ok(());
    }
    let write = |file: &File| {
        let path = Path::new(location).join(&file.name);
        let mut draft = Draft::new(&path)?;
        draft.writer.write_all(&file.bytes).map_err(Error::at(&path))?;
        draft.close()
    };
    files.iter().map(write).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Written::put_in_place)
}

/// The same for a history site, whose pages of applications that have gone are removed.
pub async fn publish_site(location: &str, files: Vec<File>) -> Result<()> {
    let names: Vec<String> = files.iter().map(|file| file.name.clone()).collect();
    publish(location, files).await?;
    let store = Store::open(location)?;
    let present: Vec<String> = store.list("").await?.iter().map(|object| object.location.to_string()).collect();
    for name in poplake_report::outdated_files(&present, &names) {
        store.delete(name).await?;
    }
    Ok(())
}

/// A file that is being written under a temporary name. Dropping it removes it.
pub struct Draft {
    pub writer: BufWriter<std::fs::File>,
    temporary: TempPath,
    path: PathBuf,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
        let file =
            tempfile::Builder::new().prefix(".poplake-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
        let (file, temporary) = file.map_err(Error::at(path))?.into_parts();
        Ok(Self { writer: BufWriter::with_capacity(1 << 16, file), temporary, path: path.to_owned() })
    }

    pub fn close(mut self) -> Result<Written> {
        self.writer.flush().map_err(Error::at(&self.path))?;
        Ok(Written { temporary: self.temporary, path: self.path })
    }

    pub fn finish(self) -> Result<()> {
        self.close()?.put_in_place()
    }
}

/// A whole file that still has its temporary name.
pub struct Written {
    temporary: TempPath,
    path: PathBuf,
}

impl Written {
    pub fn put_in_place(self) -> Result<()> {
        self.temporary.persist(&self.path).map_err(|failed| Error::file(&self.path, failed.error))
    }
}
