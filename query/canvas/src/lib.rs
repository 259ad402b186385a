//! Sums stretches of time into the pixels of a timeline.
//!
//! A run's rows are folded into [`Lanes`]. A [`Brush`] paints a [`Layer`] of the run onto a [`Canvas`], which keeps what
//! is a cell wide and sums the rest, and [`tracks`] turns that into what the explorer draws.

mod brush;
mod canvas;
mod cells;
mod lanes;
mod layer;
mod level_names;
mod levels;
mod summary;

pub use brush::Brush;
pub use canvas::{Axis, Canvas};
pub use lanes::{Lanes, Row, row_of};
pub use layer::Layer;
pub use summary::tracks;

/// A picture holds up to a million numbers. Generic code is compiled with its caller, and here it is fully optimised.
pub fn to_json(picture: &poplake_results::timeline::Picture) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(picture)
}
