//! What the lake records about a run: its manifest, and the edits made since.

mod entry;
mod manifest;
mod reading;

pub use entry::Entry;
pub use manifest::{Acceptance, Arrival, DataFile, Edit, EditRecord, Manifest, Results, to_json};
pub use reading::{Difference, Reading};
