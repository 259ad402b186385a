use std::path::Path;

use poplake_model::ReadOptions;

use crate::files::PeFile;
use crate::sts::Sts;

/// A run's files, in the order of its threads.
pub struct Source<'a> {
    pub path: &'a Path,
    pub sts: &'a Sts,
    pub files: &'a [PeFile],
    pub options: &'a ReadOptions,
}
