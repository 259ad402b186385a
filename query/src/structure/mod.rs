//! A stored run's loop, phases and causes. The crate `poplake-structure` finds them, and this module feeds it.

mod bursts;
mod gains;
mod own_thread;
mod reading;
mod tables;

pub use bursts::{BurstTable, phase_spans};
pub use gains::{replay_growth, replay_trials};
pub use reading::{Request, find, load};
pub use tables::result_tables;
