//! Takes runs, or parts of them, down to their metrics: one scan, then formulas planned once for all runs.

mod custom;
mod exact_timeline;
mod focused;
mod harvest;
mod marks;
mod measured;
mod measurement;
mod names;
mod placement;
mod reapply;
mod regions;
mod scope;
mod search;
mod store;
mod stretch;
mod tallies;
mod timeline;
mod windows;
mod with_structure;

pub use custom::add_custom_metrics;
pub use exact_timeline::add_exact_timelines;
pub use focused::{Focused, focused_session};
pub use measured::{Measured, Outcomes, ThreadTime};
pub use measurement::{Measurement, measure};
pub use poplake_structure::MOST_BURSTS;
pub use reapply::reapply_replay_formulas;
pub use scope::{Depth, Overhead, Scope, Windows};
pub use search::{EarlySearch, LOOP_MARKER};
pub use store::{load_detail, store_results};
pub use windows::MAX_WINDOWS;
