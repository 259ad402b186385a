//! The output of `history`.

mod listing;

pub use listing::{at, csv, histories, key_fields};
