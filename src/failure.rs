//! How a command fails, and with which exit status.

use std::fmt::Display;
use std::process::ExitCode;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// `check` has printed a regression.
    Regression,
    Usage(String),
    /// An input or the lake could not be used. The text is empty if all has been said.
    Unusable(String),
    Interrupted,
    /// Whoever reads the output has stopped, which is no fault.
    ClosedPipe,
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub fn unusable(message: impl Display) -> Self {
        Self::Unusable(message.to_string())
    }

    pub fn report(self) -> ExitCode {
        let status = match self {
            Self::ClosedPipe => 0,
            Self::Regression => 1,
            Self::Usage(_) => 2,
            Self::Unusable(_) => 3,
            Self::Interrupted => 130,
        };
        if !self.to_string().is_empty() {
            crate::output::say(format!("error: {self}"));
        }
        ExitCode::from(status)
    }
}

impl Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Usage(message) | Self::Unusable(message) => out.write_str(message),
            Self::Interrupted => out.write_str("interrupted"),
            Self::Regression | Self::ClosedPipe => Ok(()),
        }
    }
}

impl From<poplake_query::Error> for Failure {
    fn from(error: poplake_query::Error) -> Self {
        match error {
            poplake_query::Error::Usage(message) => Self::Usage(message),
            other => Self::unusable(other),
        }
    }
}

impl From<datafusion::error::DataFusionError> for Failure {
    fn from(error: datafusion::error::DataFusionError) -> Self {
        poplake_query::Error::from(error).into()
    }
}

impl From<poplake_model::Error> for Failure {
    fn from(error: poplake_model::Error) -> Self {
        match error {
            poplake_model::Error::Interrupted => Self::Interrupted,
            other => Self::unusable(other),
        }
    }
}

/// Only output is written without naming its file first.
impl From<std::io::Error> for Failure {
    fn from(cause: std::io::Error) -> Self {
        match cause.kind() {
            std::io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::unusable(format!("cannot write the output: {cause}")),
        }
    }
}

macro_rules! unusable {
    ($($source:ty),*) => {$(
        impl From<$source> for Failure {
            fn from(cause: $source) -> Self {
                Self::unusable(cause)
            }
        }
    )*};
}
unusable!(
    poplake_lake::Error,
    tokio::task::JoinError,
    serde_json::Error,
    arrow::error::ArrowError,
    parquet::errors::ParquetError
);

/// Names the file that an operation failed on.
pub fn at(path: &std::path::Path) -> impl Fn(std::io::Error) -> Failure + '_ {
    move |cause| Failure::unusable(format!("{}: {cause}", path.display()))
}
