//! The Parquet lake: schemas, layout and commits. A private part of poplake, whose interface is not promised.
//!
//! ```text
//! Lake::stage ──► Staging ──► Lake::commit ──► Entry ──► Lake::edit, Lake::replace
//!                 data files  claim, manifest, copy      one edit each, and its copy
//! ```
//!
//! No data file, manifest or edit is ever changed. `layout` has the names of all objects.

mod audit;
pub mod batch;
mod catalog;
mod claim;
mod commit;
mod copy;
mod encode;
mod error;
mod gc;
mod lake;
mod layout;
mod random;
mod read;
mod record;
mod records;
mod scan;
pub mod schema;
mod snapshot;
mod staging;
mod store;
#[cfg(test)]
mod tests;
mod verify;

pub use catalog::{Catalog, Unreadable};
pub use commit::Outcome;
pub use error::{Error, Fault, Result};
pub use gc::{Garbage, Reason, Sweep};
pub use lake::{FORMAT_VERSION, Lake};
pub use layout::SUMMARY;
pub use record::{Acceptance, Arrival, DataFile, Difference, Edit, Entry, Manifest, Reading, Results};
pub use scan::{Batches, StoredGroup};
pub use staging::Staging;
pub use store::{Store, is_url};
pub use verify::{Problem, Remedy};
