//! Why a verb failed, by whose fault it is.

use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Decide by the variant; the text is for people.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request is at fault: its SQL, a selector, a window or a combination of options.
    #[error("{0}")]
    Usage(String),
    /// A file that was to be read or written is at fault.
    #[error("{path}{}: {cause}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
    File { path: String, line: Option<u64>, cause: String },
    /// A lake or a bucket cannot be reached, read or written. The same request may work later.
    #[error("{0}")]
    Store(String),
    /// The runs cannot answer the request, or a limit is in the way.
    #[error("{0}")]
    Unusable(String),
    #[error("internal error, please report it: {0}")]
    Internal(String),
    /// [`Lake::interrupt`](crate::Lake::interrupt) was called.
    #[error("interrupted")]
    Interrupted,
    /// Whoever reads the output has stopped.
    #[error("the output was closed")]
    ClosedOutput,
}

impl Error {
    pub(crate) fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub(crate) fn unusable(message: impl Display) -> Self {
        Self::Unusable(message.to_string())
    }

    pub(crate) fn file(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::File { path: path.as_ref().display().to_string(), line: None, cause: cause.to_string() }
    }

    /// For `map_err` on an operation on a file.
    pub(crate) fn at(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        move |cause| Self::file(path, cause)
    }

    /// For `map_err` on writing to a stream that has no name.
    pub(crate) fn output(cause: std::io::Error) -> Self {
        match cause.kind() {
            std::io::ErrorKind::BrokenPipe => Self::ClosedOutput,
            _ => Self::unusable(format!("cannot write the output: {cause}")),
        }
    }

    /// Says which input or run was being worked on. A file's error names its file already.
    pub(crate) fn about(self, subject: impl Display) -> Self {
        match self {
            Self::Usage(message) => Self::Usage(format!("{subject}: {message}")),
            Self::Store(message) => Self::Store(format!("{subject}: {message}")),
            Self::Unusable(message) => Self::Unusable(format!("{subject}: {message}")),
            Self::Internal(message) => Self::Internal(format!("{subject}: {message}")),
            Self::File { .. } | Self::Interrupted | Self::ClosedOutput => self,
        }
    }
}

impl From<poplake_query::Error> for Error {
    fn from(error: poplake_query::Error) -> Self {
        match error {
            poplake_query::Error::Lake(cause) => cause.as_ref().into(),
            poplake_query::Error::Internal(message) => Self::Internal(message),
            _ if error.fault() == poplake_query::Fault::Request => Self::usage(error),
            _ => Self::unusable(error),
        }
    }
}

impl From<datafusion::error::DataFusionError> for Error {
    fn from(error: datafusion::error::DataFusionError) -> Self {
        poplake_query::Error::from(error).into()
    }
}

impl From<poplake_model::Error> for Error {
    fn from(error: poplake_model::Error) -> Self {
        match error {
            poplake_model::Error::Input { path, line, cause } => {
                Self::File { path: path.display().to_string(), line, cause: cause.to_string() }
            }
            poplake_model::Error::Storage(message) => Self::Store(message),
            poplake_model::Error::Interrupted => Self::Interrupted,
        }
    }
}

impl From<poplake_lake::Error> for Error {
    fn from(error: poplake_lake::Error) -> Self {
        Self::from(&error)
    }
}

impl From<&poplake_lake::Error> for Error {
    fn from(error: &poplake_lake::Error) -> Self {
        match error {
            poplake_lake::Error::Internal(message) => Self::Internal(message.clone()),
            _ if error.is_fault_of_store() => Self::Store(error.to_string()),
            _ => Self::unusable(error),
        }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(cause: tokio::task::JoinError) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::Internal(cause.to_string())
    }
}
