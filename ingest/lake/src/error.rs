pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Messages are one line, name the place, and hold no secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The store cannot be reached, read or written.
    #[error("{0}")]
    Unusable(String),
    #[error("{0} is damaged: {1}")]
    Damaged(String, String),
    #[error("internal error, please report it: {0}")]
    Internal(String),
}

impl From<parquet::errors::ParquetError> for Error {
    fn from(cause: parquet::errors::ParquetError) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<arrow::error::ArrowError> for Error {
    fn from(cause: arrow::error::ArrowError) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<Error> for poplake_model::Error {
    fn from(error: Error) -> Self {
        Self::Storage(error.to_string())
    }
}
