//! What the explorer draws: any stretch of a run, in any number of pixels.
//!
//! Rows stream from the lake onto a canvas, which keeps what is a pixel wide and sums the rest. A wide stretch would
//! mean a long scan each time, so it is painted from a sketch instead: a fine canvas of the whole run, made once.

mod explorer;
mod layers;
mod moment;
mod overlays;
mod request;
mod sketches;

pub use explorer::Explorer;
pub use poplake_canvas::to_json;
pub use request::{Colour, Overlay, Request, Sought};
