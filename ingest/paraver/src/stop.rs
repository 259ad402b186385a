//! Why a pass over a trace stops early.

use poplake_flatten::TooDeep;
use poplake_model::Error;

#[derive(Debug)]
pub enum Stop {
    /// A task's records step back in time.
    Unsorted,
    /// The trace is at fault.
    Refused(String),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<TooDeep> for Stop {
    fn from(cause: TooDeep) -> Self {
        Self::Refused(cause.to_string())
    }
}

impl From<std::io::Error> for Stop {
    fn from(cause: std::io::Error) -> Self {
        Self::Failed(Error::scratch(cause))
    }
}
