//! The output of `check`.

mod badge;
mod formats;

pub use badge::badge;
pub use formats::{WORST_FIRST, status_words, tally, verdicts};
