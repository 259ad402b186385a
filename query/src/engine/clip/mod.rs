//! Clips a table's rows to a window or a region, and cuts them at the edges of time bins.
//!
//! In SQL this would be an interval join, which DataFusion does in quadratic time. Here it is a search per row.

mod cuts;
mod cutter;
mod table;
mod track;

pub use cuts::{Cut, Cuts, Mode, Regions, Spans};
pub use table::Clipped;
