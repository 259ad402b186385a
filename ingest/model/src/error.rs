use std::fmt::Display;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an input could not be ingested.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is at fault.
    #[error("{}{}: {cause}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
    Input { path: PathBuf, line: Option<u64>, cause: String },
    /// The rows could not be stored.
    #[error("{0}")]
    Storage(String),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn input(path: &Path, cause: impl Display) -> Self {
        Self::Input { path: path.to_owned(), line: None, cause: cause.to_string() }
    }

    pub fn at_line(path: &Path, line: u64, cause: impl Display) -> Self {
        Self::Input { path: path.to_owned(), line: Some(line), cause: cause.to_string() }
    }

    /// The input ends early, and the user has not allowed that.
    pub fn cut_off(path: &Path, line: u64, evidence: impl Display) -> Self {
        Self::at_line(path, line, format!("the file is cut off ({evidence}); --allow-partial analyses it this far"))
    }
}
