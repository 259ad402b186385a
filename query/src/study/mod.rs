//! Gathers everything that `metrics`, `report` and `diff` show about a selection of runs.

mod diff;
mod findings;
mod gather;
mod health;
mod ideal;
mod main_loop;
mod narrow;
mod options;
mod run_result;

pub use diff::diff;
pub use gather::study;
pub use narrow::{narrow, per_iteration};
pub use options::StudyOptions;
