//! One run as the streams that the exports write. Their SQL is in `sql/export`.

mod clock;
mod records;
mod slices;
mod source;

pub use records::Records;
pub use slices::Slices;
