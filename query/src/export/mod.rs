//! One run as the streams that the exports write. Their SQL is in `sql/export`.

mod clock;
mod records;
mod row;
mod slices;
mod sorted;
mod source;

pub use records::{Records, is_from_paraver};
pub use slices::Slices;
