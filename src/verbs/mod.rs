//! What can be done with a lake: the methods of [`Lake`](crate::Lake), by topic.
//!
//! A verb takes typed options and returns data. It never prints, and knows of no door.

mod backfill;
mod diff;
pub mod edit;
pub mod export;
pub mod history;
pub mod ingest;
pub mod legacy;
pub mod parts;
pub mod replay;
mod runs;
pub mod sql;
pub mod study;
pub mod target;
pub mod timeline;
pub mod upkeep;
