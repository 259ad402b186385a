//! Gathers everything that `metrics`, `report` and `diff` show about a selection of runs.

mod diff;
mod findings;
mod gather;
mod health;
mod ideal;
mod narrow;
mod options;

pub use diff::diff;
pub use gather::study;
pub use narrow::{narrow, per_iteration};
pub use options::StudyOptions;
