//! How long to wait for a store. A transfer may take any time while it moves, and an outage is sat out.
//!
//! object_store's own timeout covers a whole request, and it repeats only requests that it knows to be idempotent.
//! All of ours can be repeated: a create-only put that finds its own object is told apart by reading it back.

mod client;
mod limits;
mod stall;
#[cfg(test)]
mod tests;

pub use client::{Connector, resumption};
pub use limits::Patience;
