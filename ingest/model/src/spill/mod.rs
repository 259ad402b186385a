//! Arrays that move to scratch files beyond a memory limit.
//!
//! The replay reads its arrays nearly in order, but hops between tasks. So they stay addressable, in mapped files,
//! and their pages are handed back to the system whenever the process nears the limit.

pub mod array;
pub mod budget;
mod scratch;
