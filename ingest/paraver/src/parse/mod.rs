//! Turns lines into records. A pure function of its bytes, so any chunk can be parsed on any core.
//!
//! Lines of plain digits take the fast route. Whatever that declines is parsed again by the general one.

mod fast;
mod general;
mod lanes;
mod parsed;
mod scan;

#[cfg(test)]
pub use lanes::Portable;
pub use parsed::Parsed;
pub use scan::PADDING;
