use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an input could not be ingested.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is at fault.
    #[error("{}{}: {cause}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
    Input { path: PathBuf, line: Option<u64>, cause: Fault },
    /// The rows could not be stored.
    #[error("{0}")]
    Storage(String),
    #[error("interrupted")]
    Interrupted,
}

/// What is wrong with an input.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The file could not be opened or read.
    #[error(transparent)]
    Unreadable(io::Error),
    /// It ends early, and the user has not allowed that.
    #[error("the file is cut off ({evidence}); --allow-partial analyses it this far")]
    CutOff { evidence: String },
    /// Its content cannot be used.
    #[error("{0}")]
    Unusable(String),
}

impl Error {
    pub fn input(path: &Path, cause: impl Display) -> Self {
        Self::Input { path: path.to_owned(), line: None, cause: Fault::Unusable(cause.to_string()) }
    }

    pub fn at_line(path: &Path, line: u64, cause: impl Display) -> Self {
        Self::Input { path: path.to_owned(), line: Some(line), cause: Fault::Unusable(cause.to_string()) }
    }

    pub fn unreadable(path: &Path, cause: io::Error) -> Self {
        Self::Input { path: path.to_owned(), line: None, cause: Fault::Unreadable(cause) }
    }

    pub fn cut_off(path: &Path, line: u64, evidence: impl Display) -> Self {
        let cause = Fault::CutOff { evidence: evidence.to_string() };
        Self::Input { path: path.to_owned(), line: Some(line), cause }
    }

    pub fn scratch(cause: io::Error) -> Self {
        Self::Storage(format!("cannot use a scratch file in {}: {cause}", std::env::temp_dir().display()))
    }
}
