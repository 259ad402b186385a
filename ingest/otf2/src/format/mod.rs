//! The bytes of an archive, with no word on what they mean to poplake.
//!
//! ```text
//! NAME.otf2     anchor         versions and chunk sizes
//! NAME.def      definitions    strings, locations, regions, communicators, ...
//! NAME/ID.def   local          one location's id mappings and clock offsets
//! NAME/ID.evt   events         one location's records, in time order
//! ```
//!
//! All but the anchor are series of `records`, which are made of `fields`.

pub mod anchor;
pub mod codes;
pub mod definitions;
pub mod event_file;
pub mod events;
pub mod fields;
pub mod local;
pub mod records;
