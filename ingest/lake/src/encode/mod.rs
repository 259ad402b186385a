//! Turns rows into Parquet.

mod bits;
mod cell;
mod chunk;
mod columns;
mod compress;
mod keys;
mod numbers;
mod small;
mod tables;
#[cfg(test)]
mod tests;

pub use columns::RowGroup;
pub use compress::{pack, unpack};
pub use small::small_file;
pub use tables::row_group;
