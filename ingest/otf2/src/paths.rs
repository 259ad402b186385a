//! Where the files of an archive lie, and what is mistaken for one.

use std::path::{Path, PathBuf};

pub fn is_anchor(path: &Path) -> bool {
    has_extension(path, "otf2")
}

/// Anchors are nearly all called `traces.otf2`, so a run takes the name of the folder that holds its anchor.
pub fn run_name(anchor: &Path) -> String {
    let folder = folder_of(anchor);
    // `.` and `..` have a name only once they are resolved.
    let named = if folder.file_name().is_some() { Some(folder.to_owned()) } else { folder.canonicalize().ok() };
    let name = named.as_deref().and_then(Path::file_name).or(anchor.file_stem());
    name.unwrap_or_default().to_string_lossy().into_owned()
}

pub fn definitions(anchor: &Path) -> PathBuf {
    anchor.with_extension("def")
}

/// The folder of the locations' files. A form upload loses its folders, and leaves them beside the anchor.
pub fn locations(anchor: &Path) -> PathBuf {
    let usual = anchor.with_extension("");
    let beside = folder_of(anchor);
    if !usual.is_dir() && holds(beside, is_event_file) { beside.to_owned() } else { usual }
}

pub fn belongs_to(anchor: &Path, other: &Path) -> bool {
    other.starts_with(anchor) || other == definitions(anchor) || other.starts_with(anchor.with_extension(""))
}

pub fn event_bytes(anchor: &Path) -> u64 {
    let files = entries(&locations(anchor)).filter(|path| is_event_file(path));
    files.filter_map(|path| path.metadata().ok()).map(|metadata| metadata.len()).sum()
}

/// Why a file or folder that Score-P left behind is no input.
#[derive(Debug, thiserror::Error)]
pub enum NoArchive {
    #[error("this is a Score-P profile (Cube), with no OTF2 trace; run the program with SCOREP_ENABLE_TRACING=true")]
    ProfileOnly,
    #[error("the OTF2 anchor file that belongs with these definitions is missing")]
    NoAnchor,
}

impl NoArchive {
    pub fn of(path: &Path) -> Option<Self> {
        let is_profile = |path: &Path| has_extension(path, "cubex");
        if path.is_dir() {
            let is_experiment = path.join("profile.cubex").is_file();
            (is_experiment && !holds(path, is_anchor)).then_some(Self::ProfileOnly)
        } else if is_profile(path) && !holds(folder_of(path), |other| is_anchor(other) || other.ends_with("traces.def"))
        {
            Some(Self::ProfileOnly)
        } else {
            let is_archive = has_extension(path, "def") && holds(&path.with_extension(""), is_event_file);
            (is_archive && !holds(folder_of(path), is_anchor)).then_some(Self::NoAnchor)
        }
    }
}

fn is_event_file(path: &Path) -> bool {
    has_extension(path, "evt")
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn holds(folder: &Path, fits: impl Fn(&Path) -> bool) -> bool {
    entries(folder).any(|path| fits(&path))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
