//! A stored run's loop, phases and causes. The crate `poplake-structure` finds them, and this module feeds it.

mod bursts;
mod own_thread;
mod reading;
mod tables;

pub use bursts::{BurstTable, phase_spans};
pub(crate) use reading::with_trace;
pub use reading::{Request, find, load};
pub use tables::result_tables;
