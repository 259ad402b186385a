//! Each command's own flags, and how it prints.

#[cfg(feature = "cluster")]
pub mod cluster;
pub mod diff;
pub mod history;
pub mod ingest;
pub mod parts;
pub mod reference;
pub mod replay;
pub mod runs;
pub mod sql;
pub mod study;
pub mod upkeep;
pub mod view;
