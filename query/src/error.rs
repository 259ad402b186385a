//! What can go wrong, and whose fault it is.

use std::error::Error as StdError;
use std::sync::Arc;

use arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use datafusion::object_store;
use datafusion::parquet::errors::ParquetError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The request is at fault: its SQL, window, region or run name.
    #[error("{0}")]
    Usage(String),
    /// A view of the library cannot be planned, or gives what it must not.
    #[error("{file}, view {view}: {cause}")]
    View { file: String, view: String, cause: String },
    /// A run or a file cannot give what was asked for.
    #[error("{0}")]
    Unusable(String),
    #[error(transparent)]
    Lake(Arc<poplake_lake::Error>),
    #[error("a file of the lake cannot be read ({0}); `poplake verify` names the run")]
    Unreadable(String),
    #[error(
        "the query needs more memory than it may use; raise --memory-limit, or select fewer runs or a shorter time ({0})"
    )]
    OutOfMemory(String),
    #[error(
        "cannot keep the query's scratch files in {folder} ({0}); name another folder in TMPDIR, or raise --memory-limit",
        folder = std::env::temp_dir().display()
    )]
    Scratch(String),
    /// A cluster passes its errors on as text, so their kind is unknown.
    #[error("the cluster failed: {0}; if it could not read a file of the lake, `poplake verify` names the run")]
    Cluster(String),
    #[error("internal error, please report it: {0}")]
    Internal(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The caller must ask differently.
    Request,
    /// The lake, a file or a limit of the machine is in the way.
    Resource,
    Bug,
}

impl Error {
    pub(crate) fn damaged_summary(entry: &poplake_lake::Entry, cause: serde_json::Error) -> Self {
        Self::Unusable(format!("the summary of run {} is damaged: {cause}", entry.manifest.run_id))
    }

    pub fn fault(&self) -> Fault {
        match self {
            Self::Usage(_) | Self::View { .. } => Fault::Request,
            Self::Internal(_) => Fault::Bug,
            _ => Fault::Resource,
        }
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        // Our own error has passed through a view, and is worded already.
        if let Some(own) = cause_of_type::<Self>(&error) {
            return own.clone();
        }
        let root = error.find_root();
        let text = root.strip_backtrace();
        if is_about_a_stored_file(root) {
            return Self::Unreadable(first_line(&text));
        }
        // The lake is read through its store, so the only plain files are those that a query spills to.
        if let Some(cause) = cause_of_type::<std::io::Error>(root) {
            return Self::Scratch(cause.to_string());
        }
        match root {
            DataFusionError::ResourcesExhausted(_) => Self::OutOfMemory(first_line(&text)),
            DataFusionError::Internal(_) => Self::Internal(text),
            DataFusionError::External(cause) => Self::Unusable(cause.to_string()),
            _ => Self::Usage(text),
        }
    }
}

fn is_about_a_stored_file(error: &DataFusionError) -> bool {
    match error {
        DataFusionError::ParquetError(_) | DataFusionError::ObjectStore(_) => true,
        DataFusionError::ArrowError(cause, _) if matches!(**cause, ArrowError::ParquetError(_)) => true,
        _ => cause_of_type::<ParquetError>(error).is_some() || cause_of_type::<object_store::Error>(error).is_some(),
    }
}

fn cause_of_type<T: StdError + 'static>(error: &DataFusionError) -> Option<&T> {
    std::iter::successors(error.source(), |&cause| cause.source()).find_map(|cause| cause.downcast_ref())
}

fn first_line(text: &str) -> String {
    text.lines().next().unwrap_or_default().to_owned()
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}

impl From<poplake_lake::Error> for Error {
    fn from(error: poplake_lake::Error) -> Self {
        Self::Lake(Arc::new(error))
    }
}

macro_rules! internal {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(cause: $source) -> Self {
                Self::Internal(cause.to_string())
            }
        }
    )*};
}
internal!(ArrowError, polars::error::PolarsError, serde_arrow::Error, serde_json::Error, tokio::task::JoinError);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_classed_by_its_type_whatever_it_says() {
        let users_text = DataFusionError::Execution("Job 7 cannot cast 'Parquet' in the Object Store".into());
        assert!(matches!(users_text.into(), Error::Usage(_)));

        let damaged = ArrowError::ExternalError(Box::new(ParquetError::General("bad page".into())));
        assert!(matches!(DataFusionError::from(damaged).into(), Error::Unreadable(_)));

        let full_disk = DataFusionError::IoError(std::io::Error::other("no space")).context("spilling");
        assert!(matches!(full_disk.into(), Error::Scratch(cause) if cause == "no space"));

        let own = DataFusionError::from(Error::OutOfMemory("a join".into())).context("planning");
        assert!(matches!(own.into(), Error::OutOfMemory(_)));
    }
}
