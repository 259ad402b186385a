//! A run in a lake, as the analysis reads it.

mod columns;
mod in_order;
mod phased;
mod rows;
mod scan;
mod source;
mod split;

pub use phased::follow_phases;
pub use source::StoredTrace;
