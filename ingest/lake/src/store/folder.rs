//! What a lake in a folder needs beyond object_store: durable writes, and listings that no odd name can stop.
//!
//! Files and folders are made with the default modes, so that the umask and a setgid bit decide who shares them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use object_store::ObjectMeta;
use walkdir::{DirEntry, WalkDir};

use crate::layout;

/// Every method blocks.
#[derive(Clone)]
pub struct Folder(Arc<Path>);

impl Folder {
    /// The folder need not exist yet.
    pub fn new(path: &Path) -> io::Result<Self> {
        let root = resolve(path)?;
        if root.exists() && !root.is_dir() {
            return Err(io::Error::other("not a folder"));
        }
        Ok(Self(root.into()))
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn read(&self, key: &str) -> io::Result<Option<Bytes>> {
        unless_absent(fs::read(self.0.join(key)).map(Bytes::from))
    }

    /// The files below a prefix, in any order. Hidden folders belong to other programs, and may be closed to us.
    pub fn list(&self, prefix: &str) -> io::Result<Vec<ObjectMeta>> {
        let is_hidden_folder =
            |entry: &DirEntry| entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().starts_with(b".");
        let walk = WalkDir::new(self.0.join(prefix)).min_depth(1).follow_links(true);
        let mut objects = Vec::new();
        for entry in walk.into_iter().filter_entry(|entry| !is_hidden_folder(entry)) {
            if entry.as_ref().is_err_and(|error| error.depth() > 0 && error.path().is_some_and(Path::is_symlink)) {
                // A link that dangles or leads in a circle.
                continue;
            }
            // Another process may delete a file at any moment.
            let described = entry.map_err(io::Error::from).and_then(|entry| self.describe(&entry));
            objects.extend(unless_absent(described)?.flatten());
        }
        Ok(objects)
    }

    /// Writes a file unless it exists, and returns whether it did.
    pub fn create(&self, key: &str, bytes: &[u8]) -> io::Result<bool> {
        // The content must be on the disk before its name is, or a crash could leave an empty manifest.
        let draft = self.0.join(layout::new_draft());
        let linked = write_durably(&draft, bytes).and_then(|()| link(&draft, &self.0.join(key)));
        // Whether the file exists is settled by now; `gc` takes a draft that stays.
        fs::remove_file(&draft).ok();
        let created = linked?;
        if created {
            self.sync(key)?;
        }
        Ok(created)
    }

    pub fn delete(&self, key: &str, with_empty_folder: bool) -> io::Result<()> {
        let path = self.0.join(key);
        unless_absent(fs::remove_file(&path))?;
        if with_empty_folder && let Some(folder) = path.parent() {
            // This fails, as it should, while the folder holds other files.
            fs::remove_dir(folder).ok();
        }
        Ok(())
    }

    /// Flushes a file, and its folders up to the root.
    pub fn sync(&self, key: &str) -> io::Result<()> {
        Path::new(key).ancestors().try_for_each(|path| File::open(self.0.join(path))?.sync_all())
    }

    /// `None` for a folder, and for a file whose name cannot be a key.
    fn describe(&self, entry: &DirEntry) -> io::Result<Option<ObjectMeta>> {
        let relative = entry.path().strip_prefix(&self.0).ok().and_then(Path::to_str);
        let key = relative.and_then(|relative| object_store::path::Path::parse(relative).ok());
        let Some(location) = key.filter(|_| entry.file_type().is_file()) else { return Ok(None) };
        let metadata = entry.metadata()?;
        let last_modified = metadata.modified()?.into();
        Ok(Some(ObjectMeta { location, last_modified, size: metadata.len(), e_tag: None, version: None }))
    }
}

/// object_store writes a file as `<name>#<number>`, and renames it when it is whole.
pub fn is_unfinished(key: &str) -> bool {
    key.rsplit_once('#').is_some_and(|(_, number)| number.parse::<u64>().is_ok())
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    create_parent(path)?;
    let mut file = File::create_new(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// Unlike a rename, a link never replaces a file. Returns whether the name was free.
fn link(draft: &Path, target: &Path) -> io::Result<bool> {
    create_parent(target)?;
    match fs::hard_link(draft, target) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
        linked => linked.map(|()| true),
    }
}

pub fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn unless_absent<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The absolute path, with links resolved as far as it exists.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    match (absolute.canonicalize(), absolute.parent().zip(absolute.file_name())) {
        (Err(_), Some((parent, name))) => Ok(resolve(parent)?.join(name)),
        (resolved, _) => resolved,
    }
}
