//! What can go wrong, and whose fault it is.

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Messages are one line, name the place, and hold no secret.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The location, the credentials or the kind of store will not do.
    #[error("{location}: {cause}")]
    Setup { location: String, cause: String },
    #[error("there is no lake at {location}; `poplake ingest` makes one")]
    NoLake { location: String },
    #[error("{location} has format version {version}, and this poplake reads up to {supported}; install a newer one")]
    NewerFormat { location: String, version: u32, supported: u32 },
    /// A request failed, which says nothing about the object.
    #[error("cannot {action} {place}: {reason}")]
    Store { action: &'static str, place: String, reason: String },
    #[error("`gc` removed this run's files before it was committed; try again, and give `gc` a longer --grace")]
    Collected,
    /// The store answered that it has no such object.
    #[error("{place} is damaged: it is missing")]
    Missing { place: String },
    #[error("{place} is damaged: {cause}")]
    Damaged { place: String, cause: String },
    #[error("internal error, please report it: {0}")]
    Internal(String),
}

/// Who has to act. It is never the input that was being ingested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The user, who named or configured the lake.
    Setup,
    /// The store or the way to it. The same request may succeed later.
    Store,
    /// What is stored is not what was written.
    Damage,
    Bug,
}

impl Error {
    pub fn fault(&self) -> Fault {
        match self {
            Self::Setup { .. } | Self::NoLake { .. } | Self::NewerFormat { .. } => Fault::Setup,
            Self::Store { .. } | Self::Collected => Fault::Store,
            Self::Missing { .. } | Self::Damaged { .. } => Fault::Damage,
            Self::Internal(_) => Fault::Bug,
        }
    }

    /// Whether it is worth trying again later.
    pub fn is_fault_of_store(&self) -> bool {
        self.fault() == Fault::Store
    }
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

impl From<tokio::task::JoinError> for Error {
    fn from(cause: tokio::task::JoinError) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<Error> for poplake_model::Error {
    fn from(error: Error) -> Self {
        Self::Storage(error.to_string())
    }
}
