use datafusion::error::DataFusionError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The request is at fault: its SQL, window, region or run name.
    #[error("{0}")]
    Usage(String),
    /// The lake, or a limit of the machine, is at fault.
    #[error("{0}")]
    Unusable(String),
    #[error("internal error, please report it: {0}")]
    Internal(String),
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        use DataFusionError::*;
        let root = error.find_root();
        // Our own error has passed through a view, and is worded already.
        if let External(cause) = root
            && let Some(own) = cause.downcast_ref::<Self>()
        {
            return own.clone();
        }
        let text = root.strip_backtrace();
        match root {
            ResourcesExhausted(_) => Self::Unusable(format!(
                "the query needs more memory than it may use; raise --memory-limit, or select fewer runs or a shorter time ({})",
                text.lines().next().unwrap_or_default()
            )),
            ParquetError(_) | ObjectStore(_) => unreadable(&text),
            // The lake is read through its store, so the only plain files are those that a query spills to.
            IoError(_) => cannot_spill(&text),
            ArrowError(cause, _) if matches!(**cause, arrow::error::ArrowError::IoError(..)) => cannot_spill(&text),
            // A cluster passes errors on as text.
            ArrowError(..) | External(_) | Execution(_)
                if text.contains("Parquet") || text.contains("Object Store") =>
            {
                unreadable(&text)
            }
            Internal(_) => Self::Internal(text),
            External(cause) => Self::Unusable(cause.to_string()),
            Execution(_) if text.contains("Job ") => Self::Unusable(format!("the cluster failed: {text}")),
            _ => Self::Usage(text),
        }
    }
}

fn unreadable(cause: &str) -> Error {
    let cause = cause.lines().next().unwrap_or_default();
    Error::Unusable(format!("a file of the lake cannot be read ({cause}); `poplake verify` names the run"))
}

fn cannot_spill(cause: &str) -> Error {
    let cause = cause.rsplit("error: ").next().unwrap_or(cause);
    let folder = std::env::temp_dir();
    Error::Unusable(format!(
        "cannot keep the query's scratch files in {} ({cause}); name another folder in TMPDIR, or raise --memory-limit",
        folder.display()
    ))
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}

impl From<poplake_lake::Error> for Error {
    fn from(error: poplake_lake::Error) -> Self {
        Self::Unusable(error.to_string())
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
internal!(arrow::error::ArrowError, polars::error::PolarsError, serde_json::Error, tokio::task::JoinError);
