//! Exit statuses.

use std::process::ExitCode;

use crate::output::say;
use crate::{Error, Result};

/// How a command ended that had no error left to report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done,
    /// `check` has printed one.
    Regression,
    /// Some inputs or runs failed. That has been said, and the others are done.
    Incomplete,
}

impl Exit {
    pub fn after(failures: &[Error]) -> Self {
        if failures.is_empty() { Self::Done } else { Self::Incomplete }
    }
}

/// Also prints the error, if there is one.
pub fn code(outcome: Result<Exit>) -> ExitCode {
    let status = match outcome {
        Ok(Exit::Done) | Err(Error::ClosedOutput) => 0,
        Ok(Exit::Regression) => 1,
        Ok(Exit::Incomplete) => 3,
        Err(error) => {
            say(format!("error: {error}"));
            match error {
                Error::Usage(_) => 2,
                Error::Interrupted => 130,
                _ => 3,
            }
        }
    };
    ExitCode::from(status)
}
