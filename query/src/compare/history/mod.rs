//! Runs over time: one history per app, machine, configuration and branch, and one point per night.

mod decks;
mod grouping;
mod night;
mod trends;

pub use decks::unlike_repeats;
pub use grouping::{Grouped, benchmarks, check_labels, group};
pub use night::{Night, PER_RUN_LABELS, counts, place};
pub use trends::{FOLLOWED, histories, table_rows};
