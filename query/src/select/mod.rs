//! Choosing runs, and what their manifests say about them.

mod condition;
mod facts;
mod links;
mod selector;

pub use condition::{Condition, UnknownKey};
pub(crate) use facts::{FOCUSED_ITERATIONS, PARTIAL};
pub use facts::{configuration, has_table, iteration_count, note, quantity, summary, timestamp, value};
pub use links::link_replays;
pub use selector::{Selector, answers_to, one};
