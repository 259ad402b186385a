//! The list of readers.

use std::path::Path;

use poplake_model::Reader;

/// The first that recognises an input reads it.
const READERS: &[&dyn Reader] = &[
    &poplake_paraver::Paraver,
    &poplake_otf2::Otf2,
    &poplake_projections::Projections,
    &poplake_profiles::Profiles,
    &poplake_summaries::Summaries,
];

/// It says best what is wrong with a file that nobody recognises.
pub const FALLBACK: &dyn Reader = READERS[0];

pub fn reader_of(path: &Path) -> Option<&'static dyn Reader> {
    READERS.iter().copied().find(|reader| reader.recognises(path))
}

/// The same by the path alone, for a file that is not on this disk.
pub fn reader_by_name(path: &Path) -> Option<&'static dyn Reader> {
    READERS.iter().copied().find(|reader| reader.run_name(path).is_some())
}

pub fn run_name(path: &Path) -> Option<String> {
    reader_by_name(path)?.run_name(path)
}

pub fn is_named_as_input(path: &Path) -> bool {
    reader_by_name(path).is_some()
}
