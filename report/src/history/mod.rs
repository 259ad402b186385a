//! The output of `history`.

mod listing;
mod points;

pub use listing::{csv, histories, key_fields};
pub use points::{acceptances, at, date};
