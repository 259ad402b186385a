//! A run in a lake, as the analysis reads it.

mod columns;
mod in_order;
mod rows;
mod scan;
mod source;

pub use source::StoredTrace;
