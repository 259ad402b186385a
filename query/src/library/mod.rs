//! The SQL library: views, and what their comments say about them.

pub(crate) mod codes;
mod collection;
mod definitions;
mod parse;
mod view;

pub use collection::{DEFINITIONS_VERSION, Library};
pub(crate) use definitions::{CUSTOM_GROUP, series_definitions};
pub use view::{Need, View};
