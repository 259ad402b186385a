//! The output of `check` and `compare`.

mod badge;
mod comparison;
mod formats;
mod grading;
mod words;

pub use badge::badge;
pub use comparison::comparison;
pub use formats::verdicts;
pub use grading::{Grading, tally, worst_first};
pub use words::{notice, obstacle, summary};
